// A picture with its overlays. They are SVG in percentages, so lines and labels stay sharp at any size.
import { el, percent } from "../base/dom.js";

// An empty box must still show.
const THINNEST = 0.004;

// Python has decided where each box goes, what colour it has and what is wrong with it.
function boxShape({ corners: [top, left, bottom, right], faults, name, colour }, labelled) {
  const frame = {
    x: percent(left),
    y: percent(top),
    width: percent(Math.max(right - left, THINNEST)),
    height: percent(Math.max(bottom - top, THINNEST)),
  };
  const text = faults.length ? `${name} ⚠ ${faults.join(", ")}` : name;
  const atRight = left > 0.7;
  const place = {
    x: atRight ? percent(right) : frame.x,
    y: frame.y,
    dx: atRight ? -4 : 4,
    dy: top > 0.93 ? -4 : 13,
    "text-anchor": atRight ? "end" : "start",
  };
  return el(
    faults.length ? "g.box.invalid" : "g.box",
    { style: colour && `--colour:${colour}` },
    el("rect.halo", frame),
    el("rect.edge", frame),
    text && el(labelled ? "text" : "text.quiet", place, text),
  );
}

export class Figure {
  constructor(name) {
    this.image = el("img", { alt: name, draggable: "false" });
    this.mask = el("img.mask", { alt: "", hidden: true, draggable: "false" });
    this.outlines = el("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
    this.overlay = el("svg.overlay");
    this.sheet = el("div.sheet", {}, this.image, this.mask, this.outlines, this.overlay);
    this.node = el("div.figure", {}, this.sheet);
  }

  // Beyond `mostLabels`, names would hide the picture, so each shows when its box is pointed at.
  show(card, mostLabels = 12) {
    this.card = card;
    if (card.src && card.src !== this.source) {
      this.source = card.src;
      this.image.src = card.src;
    }
    this.node.style.setProperty("--aspect", card.width / card.height);
    this.node.classList.toggle("small", Math.max(card.width, card.height) <= 128);
    this.mask.hidden = !card.mask;
    if (card.mask) this.mask.src = card.mask;
    const boxes = card.boxes ?? [];
    const faulty = boxes.filter((entry) => entry.faults.length);
    const labelled = boxes.length <= mostLabels ? boxes : faulty.length <= mostLabels / 4 ? faulty : [];
    this.overlay.replaceChildren(
      ...boxes.map((entry) => boxShape(entry, labelled.includes(entry))),
      ...(card.points ?? []).map(([y, x]) => el("circle.point", { cx: percent(x), cy: percent(y), r: 3 })),
    );
    return this;
  }

  // Each is a list of [y, x] corners.
  outline(shapes, kind = () => "") {
    this.outlines.replaceChildren(
      ...shapes.flatMap((corners, number) => {
        const points = corners.map(([y, x]) => `${x},${y}`).join(" ");
        const shade = shapes.length === 1 && el("path.shade", { d: `M0,0H1V1H0Z M${points}Z` });
        return [shade, el(`polygon.window.${kind(number)}`, { points })].filter(Boolean);
      }),
    );
  }
}
