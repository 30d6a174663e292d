// A picture with its overlays. They are SVG in percentages, so lines and labels stay sharp at any size.
function colourOf({ label, name }) {
  return PALETTE[Math.abs(label ?? [...name].reduce((sum, letter) => sum + letter.codePointAt(0), 0)) % PALETTE.length];
}

// Where to draw a box, and what is wrong with it. An invalid box is never hidden.
function placed({ box }, card) {
  if (box.includes(null)) return { corners: [0, 0, 1, 1], fault: "NaN" };
  const inPixels = Math.max(...box) > 2.5;
  const [a, b, c, d] = inPixels ? box.map((side, n) => side / (n % 2 ? card.width : card.height)) : box;
  const fault = inPixels ? "in pixels" : a > c || b > d ? "inverted" : a === c || b === d ? "empty" : Math.min(a, b) < -0.002 || Math.max(c, d) > 1.002 ? "out of range" : "";
  return { corners: [Math.min(a, c), Math.min(b, d), Math.max(a, c), Math.max(b, d)].map((side) => Math.min(1, Math.max(0, side))), fault };
}

function boxShape(entry, card, labelled) {
  const { corners: [top, left, bottom, right], fault } = placed(entry, card);
  const frame = { x: percent(left), y: percent(top), width: percent(Math.max(right - left, 0.004)), height: percent(Math.max(bottom - top, 0.004)) };
  const text = fault ? `${entry.name} ⚠ ${fault}` : entry.name;
  const atRight = left > 0.7;
  return el(fault ? "g.box.invalid" : "g.box", { style: `--colour:${fault ? "#ff7a33" : colourOf(entry)}` },
    el("rect.halo", frame), el("rect.edge", frame),
    text && el(labelled ? "text" : "text.quiet", { x: atRight ? percent(right) : frame.x, y: frame.y, dx: atRight ? -4 : 4, dy: top > 0.93 ? -4 : 13, "text-anchor": atRight ? "end" : "start" }, text));
}

class Figure {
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
    if (card.src && card.src !== this.source) this.image.src = this.source = card.src;
    this.node.style.setProperty("--aspect", card.width / card.height);
    this.node.classList.toggle("small", Math.max(card.width, card.height) <= 128);
    this.mask.hidden = !card.mask;
    if (card.mask) this.mask.src = card.mask;
    const boxes = card.boxes ?? [];
    const faulty = boxes.filter((entry) => placed(entry, card).fault);
    const labelled = boxes.length <= mostLabels ? boxes : faulty.length <= mostLabels / 4 ? faulty : [];
    this.overlay.replaceChildren(
      ...boxes.map((entry) => boxShape(entry, card, labelled.includes(entry))),
      ...(card.points ?? []).map(([y, x]) => el("circle.point", { cx: percent(x), cy: percent(y), r: 3 })));
    return this;
  }

  // Each is a list of [y, x] corners.
  outline(shapes, kind = () => "") {
    this.outlines.replaceChildren(...shapes.flatMap((corners, number) => {
      const points = corners.map(([y, x]) => `${x},${y}`).join(" ");
      const shade = shapes.length === 1 && el("path.shade", { d: `M0,0H1V1H0Z M${points}Z` });
      return [shade, el(`polygon.window.${kind(number)}`, { points })].filter(Boolean);
    }));
  }
}
