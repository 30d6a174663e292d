// Finding cards by what was typed. Python has listed each card's names, in every spelling and as bare letters.
const LEAST_LIKENESS = 0.55;

const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const pairsOf = (text) => new Set([...text.slice(1)].map((letter, n) => text[n] + letter));

// Dice's coefficient, for a word with a slip in it.
function likeness(first, second) {
  const [ours, theirs] = [pairsOf(first), pairsOf(second)];
  return (2 * [...ours].filter((pair) => theirs.has(pair)).length) / (ours.size + theirs.size || 1);
}

// 0 for a card that does not match, and more for a better match.
function score({ names, note, group }, typed) {
  const whole = letters(typed);
  const words = typed.split(/[\s_]+/).map(letters);
  const holdsEvery = (text) => words.every((word) => text.includes(word));
  if (names.includes(whole)) return 6;
  if (names[0].startsWith(whole)) return 5;
  if (holdsEvery(names[0])) return 4;
  if (names.some(holdsEvery)) return 3;
  if (holdsEvery(`${names.join(" ")} ${note} ${group}`.toLowerCase().replaceAll("colour", "colour color"))) return 2;
  const best = Math.max(...names.map((name) => likeness(name, whole)));
  return best >= LEAST_LIKENESS ? best : 0;
}

// Returns the numbers of those that match, the best first. Near misses count only if nothing else does.
export function matching(cards, typed) {
  const scores = cards.map((card) => (letters(typed) ? score(card, typed) : 2));
  const least = scores.some((each) => each >= 2) ? 2 : LEAST_LIKENESS;
  return [...cards.keys()].filter((n) => scores[n] >= least).sort((a, b) => scores[b] - scores[a]);
}
