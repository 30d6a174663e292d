// Where Streamlit's dialogs would not do as the keyboard or the mouse asks.
import { whileShown } from "../base/mount.js";

const DIALOG = "[data-testid=stDialog]";
const holdsControls = (node) => node.shadowRoot?.querySelector("button, input");

export function mendDialogs(root) {
  // A dialog hears Escape only while it has the focus, which a redrawn control can take away or lose.
  const close = ({ key, target }) => {
    if (key !== "Escape" || target.closest?.(`${DIALOG}, [data-st-overlay-root]`)) return;
    document.querySelector(`${DIALOG} button[aria-label=Close]`)?.click();
  };
  whileShown(root, window, "keydown", close, true);

  // Its own handling of Tab, on the document, does not see into components. The browser's does, but does not go round.
  const leaveTabToTheBrowser = (event) => {
    const dialog = event.key === "Tab" && event.target.closest(DIALOG);
    if (dialog && [...dialog.querySelectorAll("*")].some(holdsControls)) event.stopPropagation();
  };
  whileShown(root, document.documentElement, "keydown", leaveTabToTheBrowser);

  // The second half of a double click on the button that opened it would close it again.
  const stayOpen = (event) => {
    const { detail, target } = event;
    if (detail > 1 && target.closest?.(DIALOG) && !target.closest("[role=dialog]")) event.stopPropagation();
  };
  whileShown(root, window, "click", stayOpen, true);
}
