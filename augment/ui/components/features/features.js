// A record's features. A click on one's name opens it, and Python then sends all its values.
import { button, el, icon } from "../base/dom.js";
import { mount } from "../base/mount.js";

export default mount((root, send) => {
  let drawn;

  function rowsOf({ key, type, preview, full }) {
    const onclick = () => send("toggle", { key });
    const name = el(
      "button.name",
      { type: "button", "aria-expanded": String(Boolean(full)), onclick },
      icon("on"),
      el(
        "span",
        {},
        key.split(/(?<=\/)/).flatMap((part) => [part, el("wbr")]),
      ),
    );
    const row = el("tr", {}, el("td", {}, name), el("td.faint", {}, type), el("td", {}, preview));
    if (!full) return [row];
    const download = button("down", "Download", "All of this feature, as a file.", () => send("download", { key }));
    const contents = [
      full.pictures.map((src) => el("img", { src, alt: key })),
      full.text && el("pre", { tabindex: 0 }, full.text),
      el("div.row", {}, download, el("span.faint", {}, full.note)),
    ];
    return [row, el("tr", {}, el("td.full", { colspan: 3 }, ...contents))];
  }

  return ({ features }) => {
    const contents = JSON.stringify(features);
    if (contents === drawn) return;
    drawn = contents;
    const focused = root.querySelector("button.name:focus")?.textContent;
    const header = el(
      "tr",
      {},
      ["Feature", "Type", "Values"].map((text) => el("th", {}, text)),
    );
    root.replaceChildren(el("table.facts", { "aria-label": "Features" }, header, features.flatMap(rowsOf)));
    [...root.querySelectorAll("button.name")].find((each) => each.textContent === focused)?.focus();
  };
});
