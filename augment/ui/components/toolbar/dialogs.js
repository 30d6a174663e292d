// Streamlit's dialog hears Escape only while it has the focus, which a redrawn control can take away or lose.
import { whileShown } from "../base/mount.js";

export function closeDialogsOnEscape(root) {
  const close = ({ key, target }) => {
    if (key !== "Escape" || target.closest?.("[data-testid=stDialog], [data-st-overlay-root]")) return;
    document.querySelector("[data-testid=stDialog] button[aria-label=Close]")?.click();
  };
  whileShown(root, window, "keydown", close, true);
}
