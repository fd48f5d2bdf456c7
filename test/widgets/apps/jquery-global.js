import jQuery from "jquery";

// jQuery UI looks for jQuery on the window as it loads.
window.jQuery = jQuery;

export const $ = jQuery;
