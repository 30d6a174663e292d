// Two buttons that enlarge figures, which can then be scrolled.
import { button, clamp } from "../base/dom.js";

const MOST_ZOOM = 32;

export function zoomButtons(figures) {
  let zoom = 1;
  const out = button("minus", "", "Zoom out", () => set(zoom / 2), { disabled: true });
  const closer = button("plus", "", "Zoom in", () => set(zoom * 2));

  function set(next) {
    zoom = clamp(next, 1, MOST_ZOOM);
    out.disabled = zoom === 1;
    closer.disabled = zoom === MOST_ZOOM;
    for (const { node } of figures) {
      const across = (node.scrollLeft + node.clientWidth / 2) / node.scrollWidth;
      const down = (node.scrollTop + node.clientHeight / 2) / node.scrollHeight;
      node.style.setProperty("--zoom", zoom);
      node.classList.toggle("zoomed", zoom > 1);
      node.scrollTo(across * node.scrollWidth - node.clientWidth / 2, down * node.scrollHeight - node.clientHeight / 2);
    }
  }
  return [out, closer];
}
