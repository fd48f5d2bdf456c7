/** Adds markup to the page, and returns its first element. */
export function add(html) {
  const holder = document.body.appendChild(document.createElement("div"));
  holder.innerHTML = html;
  return holder.firstElementChild;
}

/** Adds a Save button that tells the server the library's own state. */
export function offerSave(state) {
  add("<button>Save</button>").addEventListener("click", () => hit("state", state()));
}
