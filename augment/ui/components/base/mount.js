// The life of a component on the page.
import { el } from "./dom.js";

// Streamlit calls a component again for each new `data`. `build(root, send)` runs once, and returns what to do then.
// `send(kind, fields)` tells Python what the visitor did, and runs the page.
export function mount(build) {
  return ({ parentElement, data, setTriggerValue }) => {
    let root = parentElement.querySelector(".root");
    if (!root) {
      root = parentElement.appendChild(el("div.root", { onkeydown: keepLetters }));
      root.update = build(root, (kind, fields) => root.trigger("event", { kind, ...fields }));
    }
    root.trigger = setTriggerValue;
    root.update(data);
  };
}

// Streamlit takes a bare R or C for a command.
function keepLetters(event) {
  if (event.key.length === 1 && !event.ctrlKey && !event.metaKey) event.stopPropagation();
}

// Listens for as long as `root` is in the page.
export function whileShown(root, target, type, listener) {
  const relay = (event) => (root.isConnected ? listener(event) : target.removeEventListener(type, relay));
  target.addEventListener(type, relay);
}
