// The life of a component on the page.

import { el } from "./dom.js";
import { afterHeadStart } from "./head_start.js";

// Streamlit drops a trigger if a second run begins before the first has read it. So a component's latest events are
// its state, which comes with every run, and Python acts on those that it has not heard.
const EVENTS_KEPT = 24;
let eventCount = 0;
// The workspace that this page was drawn from.
let tab;
// How many of the server's changes of page have arrived here.
let turns = 0;

// Streamlit calls a component again for each new `data`. `build(root, send)` runs once, and returns what to do then.
// `send(kind, fields)` tells Python what the visitor did, and runs the page.
export function mount(build) {
  return ({ parentElement, data, setStateValue }) => {
    tab ??= data.tab;
    // The server has restarted or forgotten this page. The address has all that is needed to begin again.
    if (data.tab !== tab) {
      location.reload();
      return;
    }
    turns = Math.max(turns, data.turns);
    let root = parentElement.querySelector(".root");
    if (!root) {
      root = parentElement.appendChild(el("div.root", { onkeydown: keepLetters }));
      root.update = build(root, sender(root));
    }
    root.setState = setStateValue;
    root.update(data);
  };
}

function sender(root) {
  let events = [];
  const send = (kind, fields) => {
    eventCount += 1;
    events = [...events, { ...structuredClone(fields), kind, tab, turns, order: eventCount }].slice(-EVENTS_KEPT);
    root.setState("events", events);
  };
  return (kind, fields) =>
    kind === "refresh" ? afterHeadStart(() => root.isConnected && send(kind)) : send(kind, fields);
}

// Streamlit takes a bare R or C for a command.
function keepLetters(event) {
  if (event.key.length === 1 && !event.ctrlKey && !event.metaKey) event.stopPropagation();
}

// Listens for as long as `root` is in the page.
export function whileShown(root, target, type, listener, capture = false) {
  const relay = (event) => (root.isConnected ? listener(event) : target.removeEventListener(type, relay, capture));
  target.addEventListener(type, relay, capture);
}
