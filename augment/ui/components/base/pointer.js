// Leaving a field for a button sends its value at the press, and the answer can come before the release. A message
// that appeared then would move the button from under the pointer, and the click would be lost.
let pressed = false;
const waiting = new Set();

addEventListener(
  "pointerdown",
  (event) => {
    // A list of options takes the release for itself.
    pressed = !event.composedPath()[0].matches?.("select");
  },
  true,
);
for (const type of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(type, () =>
    setTimeout(() => {
      pressed = false;
      for (const change of waiting) change();
      waiting.clear();
    }),
  );
}

export function afterAnyClick(change) {
  if (pressed) waiting.add(change);
  else change();
}
