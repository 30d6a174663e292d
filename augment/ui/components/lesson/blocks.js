// Each kind of block in a lesson. Its function gets the block, and the element that showed it before.
import { el, percent } from "../base/dom.js";
import { Figure } from "../figure/figure.js";

const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? el("code", {}, part) : part));

export const DRAW = {
  text: ({ text }) => el("p", {}, withCode(text)),
  table: ({ rows }) =>
    el(
      "table",
      {},
      rows.map((row, n) =>
        el(
          "tr",
          {},
          row.map((cell) => el(n ? "td" : "th", {}, withCode(cell))),
        ),
      ),
    ),
  tokens: ({ title, items }) =>
    el(
      "div.tokens",
      {},
      el("span.faint", {}, title),
      el(
        "span",
        {},
        items.map(([text, colour]) => el(colour ? "b" : "b.broken", { style: colour && `background:${colour}` }, text)),
      ),
    ),
  curve({ across, up, values: shares }) {
    const [x, y] = [(n) => 50 + (430 * n) / Math.max(shares.length - 1, 1), (share) => 130 - 120 * share];
    return el(
      "svg.curve",
      { viewBox: "0 0 500 165", role: "img", "aria-label": `${up} by ${across}` },
      [0, 0.5, 1].flatMap((share) => [
        el("line", { x1: 50, x2: 480, y1: y(share), y2: y(share) }),
        el("text", { x: 46, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
      ]),
      el("path", { d: `M${shares.map((share, n) => `${x(n)},${y(share)}`).join("L")}h0.1` }),
      el("text", { x: 50, y: 146 }, "1"),
      el("text", { x: 480, y: 146, "text-anchor": "end" }, String(shares.length)),
      el("text", { x: 265, y: 158, "text-anchor": "middle" }, across),
      el("text", { transform: "translate(10 70) rotate(-90)", "text-anchor": "middle" }, up),
    );
  },
  // Pictures keep their elements, so that they do not blink while a slider moves.
  panels({ panels }, old) {
    const node =
      old?.figures?.length === panels.length
        ? old
        : el("div.panels", { style: `--count:${Math.max(panels.length, 3)}` });
    node.figures ??= panels.map(({ title }) => {
      const figure = new Figure(title);
      figure.title = el("b");
      figure.note = el("div.faint");
      node.append(el("div", {}, el("div.frame", {}, figure.node), figure.title, figure.note));
      return figure;
    });
    panels.forEach((panel, n) => {
      const figure = node.figures[n].show(panel);
      figure.outline(panel.outlines);
      figure.image.alt = panel.title;
      figure.title.textContent = panel.title;
      figure.note.textContent = panel.note;
    });
    return node;
  },
};
