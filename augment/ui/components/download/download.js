// Saves the file that Python offers. It shows nothing.
import { el } from "../base/dom.js";

// The offer may be drawn again before the server knows that it was taken.
const saved = new Set();

export default function save({ data: { link, name } }) {
  if (!saved.has(link)) el("a", { href: link, download: name }).click();
  saved.add(link);
}
