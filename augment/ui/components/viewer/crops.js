// Many crops of the original, each cut from the one picture by CSS.
import { el, percent } from "../base/dom.js";

export class Crops {
  node = el("div.crops");

  constructor(original) {
    this.original = original;
  }

  show(shown) {
    const { original } = this;
    const { src, width: fullWidth, height: fullHeight } = original.card;
    const corners = shown.map(({ window: [top, left, height, width] }) => [
      [top, left],
      [top, left + width],
      [top + height, left + width],
      [top + height, left],
    ]);
    const outlineAll = () => original.outline(corners, (n) => (shown[n].fellBack ? "fallen" : "thin"));
    outlineAll();
    shown.forEach(({ window: [top, left, height, width], fellBack, lost }, n) => {
      const tile = this.node.children[n] ?? this.node.appendChild(newTile(n));
      const sheet = tile.querySelector(".sheet");
      const image = sheet.firstChild;
      if (tile.source !== src) {
        tile.source = src;
        image.src = src;
      }
      tile.firstChild.classList.toggle("small", original.node.classList.contains("small"));
      sheet.style.setProperty("--aspect", (width * fullWidth) / (height * fullHeight));
      Object.assign(image.style, {
        inset: `${percent(-top / height)} auto auto ${percent(-left / width)}`,
        width: percent(1 / width),
        height: percent(1 / height),
      });
      Object.assign(tile.lastChild, {
        hidden: !fellBack && !lost,
        textContent: fellBack ? "fell back" : `${lost} lost`,
        className: fellBack ? "flag" : "flag mild",
      });
      tile.onpointerenter = () => original.outline([corners[n]]);
      tile.onpointerleave = outlineAll;
    });
  }
}

function newTile(number) {
  const figure = el("div.figure", {}, el("div.sheet", {}, el("img", { alt: `Crop ${number}` })));
  return el("div.crop", {}, figure, el("span.flag"));
}
