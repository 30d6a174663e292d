// A bar that follows long work, and runs the page when that ends.
import { button, el } from "../base/dom.js";
import { follower } from "../base/follow.js";
import { mount } from "../base/mount.js";

export default mount((root, send) => {
  let data;
  const words = el("div", { role: "status" });
  const bar = el("progress");
  const cancel = button(null, "Cancel", "Stop this job.", () => send("cancel"));
  root.append(el("div.row", {}, el("div.grow", {}, words, bar), cancel));

  function show({ done, total: told }) {
    const total = told ?? data.total;
    const [some, all] = [done, total].map((count) => count?.toLocaleString("en"));
    words.textContent = data.unit
      ? `${data.title}: ${done ? `${some}${total ? ` of ${all}` : ""} ${data.unit}` : "starting"}`
      : data.title;
    if (done && total) bar.value = done / total;
    else bar.removeAttribute("value");
  }
  const follow = follower(root, send, show);

  return (next) => {
    const isNew = next.link !== data?.link;
    data = next;
    cancel.hidden = !data.unit;
    if (isNew) show({});
    follow(data.link);
  };
});
