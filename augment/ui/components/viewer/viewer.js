// The original beside the result, or beside many crops of it.
import { button, el, short } from "../base/dom.js";
import { numberField } from "../base/field.js";
import { mount } from "../base/mount.js";
import { announcePainted, live } from "../base/socket.js";
import { Figure } from "../figure/figure.js";
import { Legend } from "../figure/legend.js";
import { zoomButtons } from "../figure/zoom.js";
import { BoxEditor } from "./box_editor.js";
import { Crops } from "./crops.js";
import { Mix } from "./mix.js";

export default mount((root, send) => {
  let data;
  let frames = 0;
  let serial = 0;
  const original = new Figure("Original");
  const result = new Figure("Result");
  const legend = new Legend();
  const editor = new BoxEditor(original, (before, boxes) =>
    send("edit", { before, boxes, address: data.address, record: data.original.id, serial: ++serial }),
  );
  // Quick pictures go to a canvas over the exact one, which spares the browser a URL for each.
  const quick = el("canvas", { hidden: true, role: "img", "aria-label": "Result while dragging" });
  const before = el("img.before", { alt: "Before the colour steps", hidden: true, draggable: "false" });
  const wipe = el("input.wipe", {
    type: "range",
    hidden: true,
    min: 0,
    max: 100,
    value: 50,
    "aria-label": "Wipe position",
    oninput: () => result.sheet.style.setProperty("--wipe", `${wipe.value}%`),
  });
  result.image.after(quick, before);
  result.sheet.append(wipe);
  const crops = new Crops(original);
  const mix = new Mix();
  const waiting = el("div.waiting.faint", { role: "status" });
  const captions = [el("span.faint.cut.grow"), el("span.faint.cut.grow")];
  const heading = el("b");
  const hint = el("span.faint.cut.grow");
  const messages = el("div.messages");
  const wipeButton = button(null, "Wipe", "Compare with the same crop before its colour steps.", () =>
    send("wipe", { on: !data.before }),
  );
  const addBox = button("plus", "Box", "Add a box, and type its corners.", () => {
    editor.add([0.25, 0.25, 0.75, 0.75]);
    editor.change({});
    editor.name.select();
  });
  const restore = button("reset", "Stored boxes", "Discard your edits to this record's boxes.", () => send("restore"));
  const copyHelp = "Each copy of a record gets other random values. In training, it is the epoch.";
  const copy = numberField("Copy", copyHelp, (text) => send("copy", { text }));
  const earlier = button("back", "", "Previous copy", () => send("next copy", { by: -1 }));
  const later = button("on", "", "Next copy", () => send("next copy", { by: 1 }));
  const copies = el("div.row.copies", { title: copyHelp }, el("span.faint.word", {}, "copy"), earlier, copy, later);
  const stages = [
    el("div.stage.across", {}, original.node, mix.partners),
    el("div.stage.down", {}, result.node, mix.bar, crops.node, waiting),
  ];
  root.append(
    el(
      "div.pair",
      {},
      el("div.row.caption", {}, el("b", {}, "Original"), captions[0], zoomButtons([original, result])),
      el("div.row.caption", {}, heading, copies, captions[1], wipeButton),
      stages,
    ),
    el("div.row.tools", {}, addBox, editor.form, hint, restore),
    legend.node,
    messages,
  );
  editor.onselect = (entry) => {
    hint.hidden = Boolean(entry);
  };

  const size = (card) =>
    [`${card.width}×${card.height}`, card.channels !== 3 && `${card.channels} ch`, card.title, card.shown]
      .filter(Boolean)
      .join(" · ");
  const rest = () => {
    hint.textContent = data.editable ? "Drag on the original to draw a box. Click one to move, name or delete it." : "";
  };

  for (const [figure, picture] of [
    [original, "original"],
    [result, "result"],
  ]) {
    figure.sheet.addEventListener("pointermove", (event) => {
      if (!data.result || event.buttons) return;
      const { top, left, height, width } = figure.sheet.getBoundingClientRect();
      const [y, x] = [
        ((event.clientY - top) / height) * figure.card.height,
        ((event.clientX - left) / width) * figure.card.width,
      ].map(Math.floor);
      live.ask(data.scene, "pixel", { picture, y, x });
    });
    figure.sheet.addEventListener("pointerleave", () => {
      live.drop("pixel");
      rest();
    });
  }
  live.onAnswer(root, "pixel", ({ kind, values, y, x }) => {
    if (kind === "error") return;
    const numbers = values.map((value) => (value === null ? "NaN" : short(value)));
    hint.textContent = `x ${x}, y ${y}:  ${numbers.join(",  ")}`;
  });

  const errorMessage = (text) => (text ? el("div.message.error", { role: "status" }, text) : "");

  function showCrops({ shown, facts, advice }) {
    crops.show(shown, data.original);
    captions[1].textContent = `The first ${shown.length} copies`;
    const summary = el(advice ? "div.message" : "div.facts", { role: "status" }, `${facts} ${advice}`);
    messages.replaceChildren(summary, errorMessage(data.original.faults));
  }

  // Warnings are at their steps, and are not said twice.
  function showMessage({ error, copy: field, original: { faults } }) {
    const refused = field?.problem ? el("div.message.error", { role: "alert" }, field.problem) : "";
    const stale = result.node.hidden ? "" : " The picture is from before that change.";
    messages.replaceChildren(refused, errorMessage(error ? error + stale : faults));
  }

  function showResult({ result: card, outline, mix: mixed }) {
    mix.show(mixed);
    result.show(card);
    captions[1].textContent = size(card);
    original.outline(outline ? [outline.vertices] : [], { name: outline?.name });
  }

  live.onAnswer(root, "crops", (answer) => answer.kind === "crops" && data.crops && showCrops(answer.crops));

  live.onAnswer(root, "frame", (answer) => live.holdFor(paintFrame(answer)));

  async function paintFrame(answer) {
    if (answer.kind === "error" || data.crops) return;
    const frame = ++frames;
    const bitmap = await createImageBitmap(new Blob([answer.picture]));
    if (frame < quick.frame) return;
    if (quick.width !== bitmap.width || quick.height !== bitmap.height)
      Object.assign(quick, { width: bitmap.width, height: bitmap.height });
    Object.assign(quick, { hidden: false, frame }).getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
    result.node.hidden = false;
    result.node.classList.remove("stale");
    showResult(answer);
    announcePainted(answer);
  }

  live.onAnswer(root, "release", (answer) => {
    if (answer.kind === "error" || answer.serial !== live.serial || answer.record !== data.original.id) return;
    const serials = { ...data.serials, steps: answer.serial };
    update({ ...data, error: null, result: null, before: null, ...answer.shown, serials });
  });

  function update(next) {
    const sameRecord = data?.original.id === next.original.id;
    // An edit of the steps is answered over the socket, and a run that began before it knows nothing of it.
    if (sameRecord && (next.serials.steps < live.serial || next.revision < data.revision)) return;
    data = next;
    editor.enabled = data.editable;
    // An answer to an earlier edit must not undo a later one.
    if (!sameRecord) serial = data.serials.boxes;
    if (data.serials.boxes >= serial) editor.load(data.original, data.classes, sameRecord);
    root.classList.toggle("tall", Boolean(data.crops));
    captions[0].textContent = size(data.original);
    captions[0].title = captions[0].textContent;
    heading.textContent = data.crops ? "Crops" : "Result";
    addBox.hidden = !data.editable;
    restore.hidden = !data.edited;
    crops.node.hidden = !data.crops;
    wipeButton.hidden = !data.result;
    // After an error the last good picture stays, as long as it is of this record.
    result.node.hidden = !data.result && !(data.error && sameRecord && result.card);
    result.node.classList.toggle("stale", Boolean(data.error));
    waiting.textContent = result.node.hidden && !data.crops && !data.waiting ? "There is no result." : "";
    copies.hidden = !data.copy;
    if (data.copy) copy.show(data.copy);
    earlier.disabled = data.copy?.text === "0";
    legend.show([data.original, data.result ?? {}]);
    before.hidden = !data.before;
    wipe.hidden = !data.before;
    wipeButton.ariaPressed = String(Boolean(data.before));
    if (data.before) before.src = data.before.src;
    rest();
    showMessage(data);
    if (!data.result) mix.show(null);
    if (data.crops) showCrops(data.crops);
    else if (data.result) showExactResult();
    else original.outline([]);
  }

  // The last quick picture covers it until it is decoded, so that nothing blinks.
  async function showExactResult() {
    const frame = ++frames;
    quick.frame = frame;
    showResult(data);
    await result.image.decode().catch(() => {});
    if (quick.frame === frame) quick.hidden = true;
  }

  return update;
});
