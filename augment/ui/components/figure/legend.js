// What the colours on pictures stand for, with a switch for each kind of annotation and one opacity for all.
// The choices are variables on the whole page, so every picture follows them without being drawn again.
import { el } from "../base/dom.js";
import { keep, recall } from "../base/kept.js";

export const KINDS = { boxes: "boxes", polygons: "polygons", oriented: "oriented boxes", points: "keypoints" };
const look = { opacity: 0.4, hidden: [], ...recall("look", {}) };
const changes = new EventTarget();

const variableOf = (name) => `--augscope-${[...name].map((letter) => letter.codePointAt(0)).join("-")}`;
// The style of whatever the switch of this name hides.
export const switchedBy = (name) => `display:var(${variableOf(name)},inline)`;

function setLook(next) {
  const { style } = document.documentElement;
  for (const name of look.hidden) style.removeProperty(variableOf(name));
  Object.assign(look, next);
  for (const name of look.hidden) style.setProperty(variableOf(name), "none");
  style.setProperty("--augscope-opacity", look.opacity);
  keep("look", look);
  changes.dispatchEvent(new Event("change"));
}
setLook({});

// Each kind that the cards have, with its colours by name.
function kindsOf(cards) {
  const boxes = cards.flatMap((card) => card.boxes ?? []);
  const kinds = new Map();
  if (boxes.length) kinds.set(KINDS.boxes, new Map(boxes.map(({ name, colour }) => [name, colour])));
  if (boxes.some((box) => box.polygons?.length)) kinds.set(KINDS.polygons, new Map());
  if (boxes.some((box) => box.oriented)) kinds.set(KINDS.oriented, new Map());
  if ([...cards, ...boxes].some((each) => each.points?.length)) kinds.set(KINDS.points, new Map());
  for (const { name, legend, isRamp } of cards.flatMap((card) => card.maps ?? [])) {
    // Each picture has its own ramp, so that of the first stands for them all.
    if (!isRamp || !kinds.has(name)) kinds.set(name, new Map([...(kinds.get(name) ?? []), ...legend]));
  }
  return kinds;
}

export class Legend {
  node = el("div.row.legend", { role: "group", "aria-label": "Legend", hidden: true });

  constructor() {
    const follow = () => (this.node.isConnected ? this.#showLook() : changes.removeEventListener("change", follow));
    changes.addEventListener("change", follow);
  }

  show(cards) {
    const kinds = kindsOf(cards);
    const fills = cards.some((card) => card.maps?.length) || kinds.has(KINDS.polygons);
    const contents = JSON.stringify([...kinds].map(([name, colours]) => [name, [...colours]]));
    this.node.hidden = !kinds.size;
    if (contents === this.contents) return;
    this.contents = contents;
    this.node.replaceChildren(fills ? opacitySlider() : "", ...[...kinds].flatMap(entriesOf));
    this.#showLook();
  }

  #showLook() {
    for (const input of this.node.querySelectorAll("input")) {
      if (input.type === "range") input.value = 100 * look.opacity;
      else input.checked = !look.hidden.includes(input.name);
    }
  }
}

function opacitySlider() {
  const oninput = ({ target }) => setLook({ opacity: target.valueAsNumber / 100 });
  return el("label.row.kind", {}, "Opacity", el("input", { type: "range", step: 5, oninput }));
}

function entriesOf([name, colours]) {
  const onchange = ({ target }) =>
    setLook({ hidden: target.checked ? look.hidden.filter((other) => other !== name) : [...look.hidden, name] });
  const named = [...colours].filter(([text]) => text);
  named.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return [
    el("label.row.kind", { title: `Show or hide: ${name}` }, el("input", { type: "checkbox", name, onchange }), name),
    ...named.map(([text, colour]) => el("span.row.entry", {}, swatch(colour), text)),
  ];
}

export const swatch = (colour) => el("i.swatch", { style: `background:${colour}` });
