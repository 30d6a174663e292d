// While the server is away, the page takes no input, which would be lost. When it is back, `onReturn` is called:
// Streamlit would leave the old page standing, although a restarted server knows nothing of it.
const STATE = "data-test-connection-state";

export function watchConnection(root, onReturn) {
  const app = document.querySelector(`[${STATE}]`);
  const observer = new MutationObserver(() => {
    const isAway = app.getAttribute(STATE) !== "CONNECTED";
    const main = document.querySelector("[data-testid=stMain]");
    if (main) main.inert = isAway;
    if (!root.isConnected) observer.disconnect();
    else if (!isAway) onReturn();
  });
  if (app) observer.observe(app, { attributeFilter: [STATE] });
}
