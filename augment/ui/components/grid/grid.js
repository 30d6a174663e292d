// Cards as tiles, a list, a table, or one alone.
// Options: `layout`, `size` and `height` in pixels, `columns`, `wrap` for long titles, `search` (its prompt),
// `labels` (the most names on one picture), and `legend`, which is false where one nearby serves.
import { el } from "../base/dom.js";
import { mount } from "../base/mount.js";
import { releaseKeys } from "../base/type_ahead.js";
import { Figure } from "../figure/figure.js";
import { Legend } from "../figure/legend.js";
import { histogram } from "./histogram.js";
import { matching } from "./search.js";

export default mount((root, send) => {
  let data, drawn;
  const area = el("div");
  const search = el("input.search", { type: "search", hidden: true, oninput: () => draw() });
  const pickFirst = () => area.querySelector("button")?.click();
  search.addEventListener("keydown", (event) => event.key === "Enter" && pickFirst());
  const legend = new Legend();
  root.append(search, area, legend.node);

  function tile(card, number) {
    const flag = card.flag && el(card.mild ? "span.flag.mild" : "span.flag", {}, card.flag);
    const picture = card.src
      ? new Figure(card.title || "Picture").show(card, data.labels ?? 3).node
      : card.problem && el("div.problem", {}, card.problem);
    const parts = [
      picture && el("div.picture", {}, picture, flag),
      el(
        "div.words",
        {},
        el(
          "div.row",
          {},
          !picture && flag,
          el(data.wrap ? "span.title.whole" : "span.cut.title", { title: card.title }, card.title),
        ),
        card.note && el("div.faint.note", { title: card.note }, card.note),
      ),
      card.plot && el("img.plot", { src: card.plot, alt: `${card.title}. ${card.note}` }),
      card.histogram && histogram(card.histogram),
      card.code &&
        el(
          "code",
          {},
          card.code.split(/(?<=[.(])(?!\d)/).flatMap((part) => [part, el("wbr")]),
        ),
    ];
    if (!data.pickable) return el("div.card", {}, parts);
    return el(
      "button.card",
      {
        type: "button",
        "aria-current": String(Boolean(card.selected)),
        "data-number": number,
        onclick: () => send("pick", { number }),
      },
      parts,
    );
  }

  function table() {
    const keys = [...new Set(data.cards.flatMap((card) => Object.keys(card.cells ?? {})))];
    return el(
      "table",
      {},
      el(
        "tr",
        {},
        ["", ...keys].map((key) => el("th", {}, key)),
      ),
      data.cards.map((card, number) =>
        el(
          "tr",
          { "aria-current": String(Boolean(card.selected)), onclick: () => send("pick", { number }) },
          el("td", {}, el("button", { type: "button", "data-number": number }, card.title.trim())),
          card.problem
            ? el("td", { colspan: keys.length || 1 }, card.problem)
            : keys.map((key) => el("td.cut", {}, card.cells[key] ?? "")),
        ),
      ),
    );
  }

  function draw() {
    const focused = area.querySelector(":focus")?.dataset.number;
    const shown = matching(data.cards, search.value).map((number) => [data.cards[number], number]);
    legend.show(data.legend === false ? [] : data.cards);
    area.className = `area ${data.layout ?? "tiles"}${data.columns ? " fixed" : ""}`;
    area.style.cssText = `--size:max(${data.size ?? 120}px, ${data.columns || data.size > 200 ? 0 : (data.size ?? 120) / 14}vw);--columns:${data.columns ?? "auto-fill"};max-height:${data.height ? `min(${data.height}px, 68vh)` : "none"}`;
    area.replaceChildren(
      ...(data.layout === "table"
        ? [table()]
        : shown
            .flatMap(([card, number], place) => [
              !search.value && card.group && card.group !== shown[place - 1]?.[0].group && el("h3", {}, card.group),
              tile(card, number),
            ])
            .filter(Boolean)),
    );
    if (!shown.length && search.value)
      area.append(el("p.faint", {}, "There is no such step. Clear the search to see them all."));
    area.querySelector(`[data-number="${focused}"]`)?.focus();
    // On a phone, a strip scrolls sideways.
    const current = area.querySelector('[aria-current="true"]');
    if (current) area.scrollLeft = current.offsetLeft - (area.clientWidth - current.offsetWidth) / 2;
  }

  function startSearch() {
    const { text, entered } = releaseKeys();
    search.focus();
    if (!text) return;
    search.value = text;
    draw();
    if (entered) pickFirst();
  }

  return (next) => {
    if (!data && next.search) setTimeout(startSearch, 50);
    data = next;
    Object.assign(search, { hidden: !data.search, placeholder: data.search, ariaLabel: data.search });
    const contents = JSON.stringify(data);
    if (contents !== drawn) draw();
    drawn = contents;
  };
});
