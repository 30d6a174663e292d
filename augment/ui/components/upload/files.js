// Sending files to the server, whether they were dropped or chosen. Python is then told the upload's name.
import { el, isTyping } from "../base/dom.js";
import { whileShown } from "../base/mount.js";

// Python refuses less than this, and says so.
const MOST_PASTED = 5_000_000;
const isHidden = (name) => name.startsWith(".");

function post(query, body, onprogress = null) {
  return new Promise((done) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = onprogress;
    request.onloadend = () =>
      done(request.response ?? { error: "The upload failed. Check that the server runs, and try again." });
    request.open("POST", `/augscope/upload${query}`);
    request.send(body);
  });
}

// Each of `files` is a path and a File. `show` hears how far it has come, in words. server/uploads.py has the format.
export async function upload(files, send, show) {
  const listing = `${JSON.stringify(files.map(([path, file]) => [path, file.size]))}\n`;
  const onprogress = ({ loaded, total }) => show(`Uploading: ${Math.floor((100 * loaded) / total)}%`);
  show("Uploading");
  // A browser reads no answer until it has sent everything, so the limits are tried first.
  const tried = await post("?check", listing);
  const answer = tried.error
    ? tried
    : await post("", new Blob([listing, ...files.map(([, file]) => file)]), onprogress);
  show("");
  send("uploaded", answer);
}

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath, await new Promise((done, fail) => entry.file(done, fail))]];
  const reader = entry.createReader();
  const found = [];
  // A folder is listed a hundred entries at a time.
  for (;;) {
    const batch = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (!batch.length) return found.flat();
    found.push(...(await Promise.all(batch.filter(({ name }) => !isHidden(name)).map(filesIn))));
  }
}

async function dropped({ items }) {
  const each = [...items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? filesIn(entry) : [[file.name, file]];
    });
  return (await Promise.all(each)).flat();
}

export function acceptDrops(root, send) {
  // As a popover, it lies over dialogs too.
  const veil = root.appendChild(el("div.veil", { popover: "manual", role: "status" }));
  const show = (text) => {
    veil.textContent = text;
    veil.togglePopover(Boolean(text));
  };
  const isOurs = ({ dataTransfer, target }) =>
    dataTransfer?.types.includes("Files") && !target.closest?.("[data-testid=stFileUploader]");
  whileShown(root, window, "dragover", (event) => {
    show(isOurs(event) ? "Drop pictures, records, a folder, a zip or a pipeline to open it" : "");
    if (isOurs(event)) event.preventDefault();
  });
  whileShown(root, window, "dragleave", ({ relatedTarget }) => relatedTarget || show(""));
  whileShown(root, window, "drop", async (event) => {
    show("");
    if (!isOurs(event)) return;
    event.preventDefault();
    const files = await dropped(event.dataTransfer).catch(() => []);
    if (files.length) upload(files, send, show);
    else send("uploaded", { error: "What was dropped is empty or cannot be read. Type its path in Open." });
  });
}

// Text that is pasted outside any field is taken for a pipeline, and files for a drop.
export function acceptPastes(root, send) {
  whileShown(root, window, "paste", (event) => {
    if (isTyping(event)) return;
    const files = [...event.clipboardData.files].map((file) => [file.name, file]);
    const text = event.clipboardData.getData("text");
    if (text.trim()) send("pasted", { text: text.slice(0, MOST_PASTED) });
    else if (files.length) upload(files, send, () => {});
  });
}
