/** Runs before a case's markup. It tells the server of each effect, and gives the case's scripts their few functions. */
const BEFORE = `<title>Case</title><body><script>
  var sent = Promise.resolve(), roots = [], intended;
  const all = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  const $ = (selector, nth = 0) => all(selector)[nth];

  function report(kind, node, value) {
    const effect = { kind, value, onIntended: node === intended };
    sent = sent.then(() => hit("effect", effect));
  }

  function watch(root) {
    roots.push(root);
    const on = (type, selector, handle) => root.addEventListener(type, (event) => {
      const node = event.target.closest?.(selector);
      if (node) handle(event, node);
    });
    on("click", "button, a, input[type=submit], [role=button], [role=menuitem], [role=tab]", (event, node) => {
      event.preventDefault();
      report("click", node);
    });
    on("keydown", "input, textarea", (event, node) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      report("enter", node);
    });
    on("input", "[type=checkbox]", (event, node) => report("tick", node));
    on("input", "input:not([type=checkbox]), textarea", (event, node) => report("fill", node, node.value));
    on("change", "select", (event, node) => report("select", node, node.value));
  }
  watch(document);

  // Rewrites the first occurrence of a text, in the document or any shadow root.
  function swap(from, to) {
    for (const root of roots) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      for (let node; (node = walker.nextNode()); ) {
        if (node.parentNode.localName === "script" || !node.data.includes(from)) continue;
        node.data = node.data.replace(from, () => to);
        return;
      }
    }
    throw new Error("The page does not say " + from);
  }

  function component(tag, mode, html) {
    customElements.define(tag, class extends HTMLElement {
      connectedCallback() {
        const root = this.attachShadow({ mode });
        root.innerHTML = html.replace(/{(\\w+)}/g, (_, name) => this.getAttribute(name));
        for (const [, name] of html.matchAll(/{(\\w+)}/g)) this.removeAttribute(name);
        this.style.display = "block";
        watch(root);
      }
    });
  }

  // Calls step(1), step(2) and so on for as long as the page lives. A change waits for some with ticks(count).
  let ticked = () => {};
  function keepChanging(step) {
    let count = 0;
    setInterval(() => { step(++count); ticked(); }, 100);
  }
  const ticks = (count) => new Promise((done) => { ticked = () => --count || done(); });
</script>`;

const after = (nth: number) => `<script>
  intended = $("[it]", ${nth});
  for (const marked of all("[it]")) marked.removeAttribute("it");
</script>`;

/** A case's whole page. */
export const pageOf = (html: string, nth = 0) => BEFORE + html + after(nth);
