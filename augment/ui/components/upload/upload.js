// Choosing files or a folder, which open as soon as they have arrived.
import { button, el } from "../base/dom.js";
import { mount } from "../base/mount.js";
import { upload } from "./files.js";

export default mount((root, send) => {
  const HINT = "Or drop them anywhere, on any page.";
  const words = el("span.faint", { role: "status" }, HINT);
  const show = (text) => {
    words.textContent = text || HINT;
  };

  function chooser(label, help, more) {
    const input = el("input", { type: "file", hidden: true, ...more });
    input.onchange = () => {
      const files = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
      if (files.length) upload(files, send, show);
      input.value = "";
    };
    return [button("up", label, help, () => input.click()), input];
  }
  root.append(
    el(
      "div.row.choosers",
      {},
      chooser("Upload files", "Pictures, TFRecord files, annotations or a zip.", { multiple: true }),
      chooser("Upload a folder", "Everything in it, as one dataset.", { webkitdirectory: true }),
      words,
    ),
  );
  return () => {};
});
