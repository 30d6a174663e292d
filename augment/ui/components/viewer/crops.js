// Many crops of the original. Each is the whole figure, with its annotations, behind a window.
import { el, percent } from "../base/dom.js";
import { Figure } from "../figure/figure.js";

export class Crops {
  node = el("div.crops");
  tiles = [];

  constructor(original) {
    this.original = original;
  }

  show(shown, card) {
    const { original } = this;
    const corners = shown.map(({ window: [top, left, height, width] }) => [
      [top, left],
      [top, left + width],
      [top + height, left + width],
      [top + height, left],
    ]);
    const outlineAll = () => original.outline(corners, { kind: (n) => (shown[n].fellBack ? "fallen" : "thin") });
    outlineAll();
    shown.forEach(({ window: [top, left, height, width], fellBack, lost, used, fill }, n) => {
      this.tiles[n] ??= this.#newTile(n);
      const { tile, window, figure, flag } = this.tiles[n];
      if (figure.card !== card) figure.show(card, 0);
      window.style.setProperty("--aspect", (width * card.width) / (height * card.height));
      window.style.background = `rgb(${fill.map(percent).join(" ")})`;
      Object.assign(figure.node.style, {
        clipPath: `inset(${[used[0], 1 - used[3], 1 - used[2], used[1]].map(percent).join(" ")})`,
        inset: `${percent(-top / height)} auto auto ${percent(-left / width)}`,
        width: percent(1 / width),
        height: percent(1 / height),
      });
      Object.assign(flag, {
        hidden: !fellBack && !lost,
        textContent: fellBack ? "fell back" : `${lost} lost`,
        className: fellBack ? "flag" : "flag mild",
      });
      tile.onpointerenter = () => original.outline([corners[n]], { name: `Crop of copy ${n}` });
      tile.onpointerleave = outlineAll;
    });
  }

  #newTile(number) {
    const [figure, flag] = [new Figure(`Crop ${number}`), el("span.flag")];
    const window = el("div.sheet", {}, figure.node);
    const tile = this.node.appendChild(el("div.crop", {}, el("div.figure", {}, window), flag));
    return { tile, window, figure, flag };
  }
}
