// Streamlit drops a click on one of its own buttons, or the closing of a dialog, if another run is asked for before
// the click's run has begun. So a run that the visitor did not ask for gives such a click a head start.
// It is counted in ticks and not by the clock, since a busy page sends the click late, and ticks late too.
const TICKS_OF_HEAD_START = 10;
const MILLISECONDS_OF_A_TICK = 50;
const waiting = [];
let ticksLeft = 0;

function notice({ target }) {
  // What happens in a component has its shadow host for a target, and is never dropped.
  if (target.shadowRoot) return;
  if (!ticksLeft) setTimeout(tick, MILLISECONDS_OF_A_TICK);
  ticksLeft = TICKS_OF_HEAD_START;
}

function tick() {
  ticksLeft -= 1;
  if (ticksLeft) setTimeout(tick, MILLISECONDS_OF_A_TICK);
  else for (const action of waiting.splice(0)) action();
}

addEventListener("click", notice, true);
addEventListener("keydown", (event) => ["Enter", "Escape", " "].includes(event.key) && notice(event), true);

export function afterHeadStart(action) {
  if (ticksLeft) waiting.push(action);
  else action();
}
