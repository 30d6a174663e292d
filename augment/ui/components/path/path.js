// A path, which is sent together with the wish to open it.
import { el } from "../base/dom.js";
import { mount } from "../base/mount.js";
import { releaseKeys } from "../base/type_ahead.js";

export default mount((root, send) => {
  const HINT = "An image, a folder, a zip, a TFRecord file, a glob, name@N, an annotation file or a URL.";
  const input = el("input.grow", {
    type: "text",
    "aria-label": "Path",
    title: HINT,
    placeholder: "data/train-*.tfrecord",
    spellcheck: "false",
    autocapitalize: "off",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    send("open", { path: input.value });
  };
  const open = el("button.primary", { type: "submit", title: "Open this path." }, "Open");
  root.append(el("form.row", { onsubmit }, el("label.row.grow", {}, "Path", input), open), el("div.faint", {}, HINT));

  function begin(lastPath) {
    const { text, entered } = releaseKeys();
    input.value = text || lastPath;
    input.focus();
    if (!text) input.select();
    if (entered) open.click();
  }

  let begun = false;
  return ({ path }) => {
    if (!begun) begin(path);
    begun = true;
  };
});
