// Asks the server how long work is getting on, for as long as `root` is in the page.
const MILLISECONDS_BETWEEN_ASKING = 150;

// Returns a function that takes the link to follow, or null for none. `hear` gets every answer.
export function follower(root, send, hear = () => {}) {
  let link;
  async function ask(asked) {
    if (asked !== link || !root.isConnected) return;
    const answer = await fetch(asked)
      .then((response) => response.json())
      .catch(() => null);
    if (answer && asked === link) hear(answer);
    if (answer?.running === false) send("refresh");
    else setTimeout(() => ask(asked), MILLISECONDS_BETWEEN_ASKING);
  }
  return (next) => {
    if (next === link) return;
    link = next;
    if (link) ask(link);
  };
}
