// Places where Streamlit would act without what has just been typed or clicked.
import { whileShown } from "../base/mount.js";

const MILLISECONDS_TO_FOLLOW_CODE = 4000;

export function catchLateValues(root) {
  // Escape closes a dialog before its field has sent what it holds.
  const sendBeforeClosing = ({ key, target }) => key === "Escape" && target.matches?.("textarea") && target.blur();
  whileShown(root, window, "keydown", sendBeforeClosing, true);

  // A block of code copies itself at once, and the value reaches it a moment later. It is then copied again.
  const copyAgain = ({ target }) => {
    const block = target.closest?.("[data-testid=stCode] button") && target.closest("[data-testid=stCode]");
    if (!block) return;
    const text = () => block.querySelector("code").textContent;
    let copied = text();
    const observer = new MutationObserver(() => {
      if (text() === copied) return;
      copied = text();
      navigator.clipboard?.writeText(copied).catch(() => {});
    });
    observer.observe(block, { subtree: true, childList: true, characterData: true });
    const stop = () => observer.disconnect();
    setTimeout(stop, MILLISECONDS_TO_FOLLOW_CODE);
    addEventListener("pointerdown", stop, { once: true, capture: true });
  };
  whileShown(root, window, "click", copyAgain, true);

  // In every run, a tab is disabled from when its row arrives until it does itself. A click then is made again.
  const clickAgain = ({ target, button }) => {
    const tab = target.closest?.("[role=tab][aria-disabled=true]");
    if (!tab || button !== 0) return;
    const observer = new MutationObserver(() => {
      if (tab.ariaDisabled === "true") return;
      observer.disconnect();
      tab.click();
    });
    observer.observe(tab, { attributeFilter: ["aria-disabled"] });
    addEventListener("pointerdown", () => observer.disconnect(), { once: true, capture: true });
  };
  whileShown(root, window, "pointerdown", clickAgain, true);
}
