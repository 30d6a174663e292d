// Streamlit drops a click on one of its own buttons, or the closing of a dialog, if another run is asked for before
// the click's run has begun. So a run that the visitor did not ask for gives such a click a head start.
const MILLISECONDS_OF_HEAD_START = 500;
let lastClick = -Infinity;

function notice({ target }) {
  // What happens in a component has its shadow host for a target, and is never dropped.
  if (!target.shadowRoot) lastClick = performance.now();
}

addEventListener("click", notice, true);
addEventListener("keydown", (event) => ["Enter", "Escape", " "].includes(event.key) && notice(event), true);

export function afterHeadStart(action) {
  const wait = lastClick + MILLISECONDS_OF_HEAD_START - performance.now();
  if (wait > 0) setTimeout(() => afterHeadStart(action), wait);
  else action();
}
