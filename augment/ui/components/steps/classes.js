// The fields that limit a step to some classes, keep it from some, or make some change places.
import { el } from "../base/dom.js";

const names = (text) =>
  text
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
const asNames = { read: names, write: (list) => list.join(", "), example: "cat, dog" };
const FIELDS = {
  only_classes: {
    ...asNames,
    label: "only for",
    help: "The step runs only on a record that has one of these classes.",
  },
  except_classes: { ...asNames, label: "never for", help: "The step skips a record that has one of these classes." },
  swap_classes: {
    read: (text) => names(text).map((pair) => pair.split(/\s*[/↔]\s*/)),
    write: (pairs) => pairs.map((pair) => pair.join(" / ")).join(", "),
    example: "left / right, 6 / 9",
    label: "swap",
    help: "Pairs of classes that change places whenever the step runs, as in left / right, 6 / 9.",
  },
};

// `edit(key)` gives the function that hears a new value.
export function classFields(op, step, edit) {
  const keys = Object.keys(FIELDS).filter((key) => key !== "swap_classes" || op.swaps);
  const fields = keys.map((key) => {
    const { read, write, label, help, example } = FIELDS[key];
    const input = el("input.grow", {
      type: "text",
      value: write(step[key] ?? []),
      placeholder: `such as ${example}`,
      title: help,
      "aria-label": `${op.title} ${label} classes`,
      onchange: () => edit(key)(read(input.value), true),
    });
    input.setAttribute("list", "classes");
    return el("div.control", { "data-parameter": key }, el("label.row", {}, el("span.name", {}, label), input));
  });
  const open = keys.some((key) => step[key]?.length);
  return el("details.classes", { open }, el("summary.faint", {}, "Classes"), fields);
}
