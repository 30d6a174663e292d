// What went into a mixed result: the partners, each with the part of it that was used, and the label as a bar.
import { el } from "../base/dom.js";
import { Figure } from "../figure/figure.js";

const MOST_IN_A_COLUMN = 4;

export class Mix {
  partners = el("div.partners", { hidden: true, role: "group", "aria-label": "Partners" });
  bar = el("div.shares", { hidden: true, role: "img" });
  tiles = [];

  show(mix) {
    const { partners = [], label = [] } = mix ?? {};
    this.partners.hidden = !partners.length;
    const columns = Math.ceil(partners.length / MOST_IN_A_COLUMN);
    this.partners.style.cssText = `--columns:${columns};--rows:${Math.ceil(partners.length / columns)}`;
    // They keep their elements, so that they do not blink while a slider moves.
    for (const { node } of this.tiles.splice(partners.length)) node.remove();
    partners.forEach((card, number) => {
      this.tiles[number] ??= this.#newTile(number);
      const { node, figure, title } = this.tiles[number];
      figure.show(card).outline(card.used);
      figure.image.hidden = !card.src;
      node.classList.toggle("unused", !card.used.length);
      title.textContent = card.used.length ? card.title : `${card.title}, unused`;
      node.title = title.textContent;
    });
    const words = label.map(({ name, share }) => `${name} ${Math.round(100 * share)}%`);
    this.bar.hidden = !label.length;
    this.bar.title = `The mixed label: ${words.join(", ")}`;
    this.bar.ariaLabel = this.bar.title;
    this.bar.replaceChildren(
      el(
        "div.bar",
        {},
        label.map(({ share, colour }) => el("span", { style: `flex:${share};background:${colour}` })),
      ),
      el(
        "div.row",
        {},
        label.map(({ colour }, n) => el("span.cut", { style: `--colour:${colour}` }, words[n])),
      ),
    );
  }

  #newTile(number) {
    const [figure, title] = [new Figure(`Partner ${number + 1}`), el("div.faint.cut")];
    const node = this.partners.appendChild(el("div.partner", {}, figure.node, title));
    return { node, figure, title };
  }
}
