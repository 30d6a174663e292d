// Keeps what is typed or pasted while a field is still on its way from the server, so that it gets the whole word.
const MILLISECONDS_TO_WAIT = 10000;
let held = null;

export function holdKeys() {
  stop();
  const listening = new AbortController();
  held = { text: "", entered: false, listening, timer: setTimeout(stop, MILLISECONDS_TO_WAIT) };
  const options = { capture: true, signal: listening.signal };
  window.addEventListener("keydown", hold, options);
  window.addEventListener("paste", holdPaste, options);
  window.addEventListener("pointerdown", stop, options);
}

// Gives the text, and whether Enter ended it.
export function releaseKeys() {
  const { text = "", entered = false } = held ?? {};
  stop();
  return { text, entered };
}

function hold(event) {
  const { key } = event;
  if (key === "Escape") return stop();
  if (event.ctrlKey || event.metaKey || (key.length > 1 && key !== "Enter" && key !== "Backspace")) return;
  event.preventDefault();
  event.stopPropagation();
  if (held.entered) return;
  if (key === "Enter") held.entered = held.text.trim() !== "";
  else held.text = key === "Backspace" ? held.text.slice(0, -1) : held.text + key;
}

function holdPaste(event) {
  const text = event.clipboardData.getData("text");
  if (!text) return;
  event.preventDefault();
  event.stopPropagation();
  if (!held.entered) held.text += text;
}

function stop() {
  held?.listening.abort();
  clearTimeout(held?.timer);
  held = null;
}
