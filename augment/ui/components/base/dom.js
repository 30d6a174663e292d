// Building elements. Text is only ever set as text, so names from a dataset cannot become markup.
const SVG_TAGS = new Set(["svg", "g", "rect", "text", "polygon", "path", "circle", "line"]);

// `name` is a tag with its classes, such as "div.row". Children that are false or null are left out.
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const ICONS = {
  back: "M15 5l-7 7 7 7",
  on: "M9 5l7 7-7 7",
  up: "M5 15l7-7 7 7",
  down: "M5 9l7 7 7-7",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 010 10h-3",
  redo: "M15 5l5 5-5 5M20 10H10a5 5 0 000 10h3",
  reset: "M4 5v5h5M4.6 10A8 8 0 114 13",
  range: "M7 8l-4 4 4 4M17 8l4 4-4 4M3 12h18",
  folder: "M3 6h6l2 2h10v11H3z",
  dice: "M4 4h16v16H4zM8.5 8.5h.01M15.5 15.5h.01M12 12h.01",
  link: "M10 14l4-4M9 9l3-3a4.2 4.2 0 016 6l-3 3M15 15l-3 3a4.2 4.2 0 01-6-6l3-3",
};

export const icon = (name) =>
  el("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, el("path", { d: ICONS[name] }));

// With no text, the help is also the button's name for screen readers.
export function button(picture, text, help, onclick, more = {}) {
  return el(
    text ? "button" : "button.bare",
    { type: "button", title: help, "aria-label": text ? null : help, onclick, ...more },
    picture && icon(picture),
    text,
  );
}

export const isTyping = (event) =>
  event.composedPath()[0].matches?.("textarea, input:not([type=range], [type=checkbox])");

export const percent = (share) => `${100 * share}%`;
export const short = (number) => String(Number(number.toPrecision(4)));
// Without the dust that sums of binary fractions leave.
export const exact = (number) => String(Number(number.toPrecision(12)));
export const clamp = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));
