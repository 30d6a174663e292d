// One record's picture, and a table of its objects. Pointing at either lights up the other, and a click keeps it lit.
import { el } from "../base/dom.js";
import { mount } from "../base/mount.js";
import { Figure } from "../figure/figure.js";
import { Legend, swatch } from "../figure/legend.js";
import { zoomButtons } from "../figure/zoom.js";

export default mount((root) => {
  let drawn, chosen;
  let rows = [];
  const figure = new Figure("Record");
  const legend = new Legend();
  const [title, note] = [el("b.cut.grow"), el("div.faint.note")];
  const objects = el("div.objects");
  root.append(
    el("div.row", {}, title, zoomButtons([figure])),
    el("div.stage.single", {}, figure.node),
    note,
    legend.node,
    objects,
  );

  figure.onlight = (row, isLit) => {
    if (row === chosen && !isLit) figure.light(row, true);
    else rows[row]?.classList.toggle("lit", isLit);
  };

  function choose(row) {
    const before = chosen;
    chosen = row === chosen ? null : row;
    figure.light(before, false);
    figure.light(row, chosen !== null);
    for (const [n, each] of rows.entries()) each.ariaSelected = String(n === chosen);
  }

  function newRow(cells, box, row) {
    const chooseAndShow = () => {
      choose(row);
      if (figure.node.classList.contains("zoomed"))
        figure.objects[row].box.scrollIntoView({ block: "nearest", inline: "center" });
    };
    figure.objects[row].box.onclick = () => {
      choose(row);
      objects.scrollTop = rows[row].offsetTop - objects.clientHeight / 2;
    };
    return el(
      "tr",
      {
        tabindex: 0,
        onpointerenter: () => figure.light(row, true),
        onpointerleave: () => figure.light(row, false),
        onclick: chooseAndShow,
        onkeydown: ({ key }) => key === "Enter" && chooseAndShow(),
      },
      el("td", {}, swatch(box.colour), ` ${row}`),
      cells.map((cell) => el("td", {}, cell)),
    );
  }

  return ({ card, table }) => {
    const contents = JSON.stringify([card.id, card.boxes, card.title]);
    if (contents === drawn) return;
    [drawn, chosen] = [contents, null];
    figure.show(card);
    legend.show([card]);
    Object.assign(title, { textContent: card.title, title: card.title });
    note.textContent = card.note;
    rows = table.rows.map((cells, row) => newRow(cells, card.boxes[row], row));
    const header = el(
      "tr",
      {},
      ["", ...table.header].map((text) => el("th", {}, text)),
    );
    objects.hidden = !rows.length;
    objects.replaceChildren(el("table.facts", { "aria-label": "Objects" }, header, rows));
  };
});
