// Keeps the tab's link in the address bar, so that a reload finds it there.
let query = null;

// Streamlit empties the query at every change of page. Putting it back afterwards would leave a moment without it.
for (const method of ["pushState", "replaceState"]) {
  const original = history[method].bind(history);
  history[method] = (state, title, url) =>
    original(state, title, query === null ? url : `${new URL(url ?? "", location.href).pathname}?${query}`);
}
// Back and Forward change the page, and leave what is being worked on as it is.
addEventListener("popstate", () => query === null || keepAddress(query));

// Replaced and not pushed, so that Back leaves the page and does not replay every slider.
export function keepAddress(next) {
  query = next;
  if (location.search !== `?${query}`) history.replaceState(history.state, "", location.pathname);
}
