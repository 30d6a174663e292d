// Channels differ in dash as well as colour. What lies outside 0..1 is shaded.
import { el, short } from "../base/dom.js";

export function histogram({ low, high, counts }) {
  const tallest = Math.sqrt(Math.max(1, ...counts.flat()));
  const at = (value) => (value - low) / (high - low);
  const looks =
    counts.length === 3
      ? [
          ["#d55e00", "none", "red"],
          ["#009e73", "5 2", "green"],
          ["#2b8fd6", "1.5 2", "blue"],
        ]
      : counts.map(() => ["currentColor", "none", "grey"]);
  const curves = counts.map((bins, channel) =>
    el("path", {
      d: `M${bins.map((count, bin) => `${(bin + 0.5) / bins.length},${1 - (0.95 * Math.sqrt(count)) / tallest}`).join("L")}`,
      stroke: looks[channel][0],
      "stroke-dasharray": looks[channel][1],
    }),
  );
  const outside = [
    [0, at(0)],
    [at(1), 1 - at(1)],
  ].map(([x, width]) => el("rect", { x, y: 0, width, height: 1 }));
  return el(
    "div.histogram",
    { title: "How many pixels have each value, on a square-root scale. Shaded values are outside 0..1." },
    el(
      "svg",
      {
        viewBox: "0 0 1 1",
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `Histogram from ${short(low)} to ${short(high)}`,
      },
      outside,
      curves,
    ),
    el(
      "div.row.faint.axis",
      {},
      el("span", {}, low.toFixed(2)),
      el(
        "span.channels",
        {},
        looks.map(([colour, , name]) => el("span", { style: `color:${colour}` }, ` ${name} `)),
      ),
      el("span", {}, high.toFixed(2)),
    ),
  );
}
