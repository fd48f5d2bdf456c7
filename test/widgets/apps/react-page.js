import { createElement } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { add } from "./page.js";

// For pages that bring their own few lines of React. `set(changes)` draws the page again with a changed state.
window.h = createElement;
window.react = (state, render) => {
  const root = createRoot(add("<div></div>"));
  window.set = (changes) => flushSync(() => root.render(render(Object.assign(state, changes))));
  window.set({});
};
