// The original beside the result, or beside many crops of it.
export default mount((root, send) => {
  let data, zoom = 1, frames = 0, serial = 0;
  const original = new Figure("Original");
  const result = new Figure("Result");
  const editor = new BoxEditor(original, (boxes) => send({ boxes, serial: ++serial }));
  // Quick pictures go to a canvas over the exact one, which spares the browser a URL for each.
  const quick = el("canvas", { hidden: true, role: "img", "aria-label": "Result while dragging" });
  const before = el("img.before", { alt: "Before the colour steps", hidden: true, draggable: "false" });
  const wipe = el("input.wipe", { type: "range", hidden: true, min: 0, max: 100, value: 50, "aria-label": "Wipe position", oninput: () => result.sheet.style.setProperty("--wipe", `${wipe.value}%`) });
  result.image.after(quick, before);
  result.sheet.append(wipe);
  const crops = el("div.crops");
  const waiting = el("div.waiting.faint", { role: "status" });
  const captions = [el("span.faint.cut.grow"), el("span.faint.cut.grow")];
  const heading = el("b");
  const hint = el("span.faint.cut.grow");
  const messages = el("div.messages");
  const wipeButton = button(null, "Wipe", "Compare with the same crop before its colour steps.", () => send({ wipe: !data.before }));
  const addBox = button("plus", "Box", "Add a box, and type its corners.", () => (editor.add([0.25, 0.25, 0.75, 0.75]), editor.change({}), editor.name.select()));
  const restore = button("reset", "Stored boxes", "Discard your edits to this record's boxes.", () => send({ boxes: null }));
  const zoomOut = button("minus", "", "Zoom out", () => setZoom(zoom / 2));
  const zoomIn = button("plus", "", "Zoom in", () => setZoom(zoom * 2));
  const stages = [el("div.stage", {}, original.node), el("div.stage", {}, result.node, crops, waiting)];
  root.append(
    el("div.pair", {}, el("div.row.caption", {}, el("b", {}, "Original"), captions[0], zoomOut, zoomIn), el("div.row.caption", {}, heading, captions[1], wipeButton), stages),
    el("div.row.tools", {}, addBox, editor.form, hint, restore), messages);
  editor.onselect = (entry) => (hint.hidden = Boolean(entry));

  function setZoom(next) {
    const figures = [original, result];
    const centres = figures.map(({ node }) => [(node.scrollLeft + node.clientWidth / 2) / node.scrollWidth, (node.scrollTop + node.clientHeight / 2) / node.scrollHeight]);
    zoom = Math.min(32, Math.max(1, next));
    zoomOut.disabled = zoom === 1;
    figures.forEach(({ node }, n) => {
      node.style.setProperty("--zoom", zoom);
      node.classList.toggle("zoomed", zoom > 1);
      node.scrollTo(centres[n][0] * node.scrollWidth - node.clientWidth / 2, centres[n][1] * node.scrollHeight - node.clientHeight / 2);
    });
  }
  setZoom(1);

  const size = (card) => [`${card.width}×${card.height}`, card.channels !== 3 && `${card.channels} ch`, card.title, card.shown].filter(Boolean).join(" · ");
  const rest = () => {
    hint.textContent = data.editable ? "Drag on the original to draw a box. Click one to move, name or delete it." : "";
  };

  for (const [figure, probe] of [[original, "original"], [result, "result"]]) {
    figure.sheet.addEventListener("pointermove", (event) => {
      if (!data.result || event.buttons) return;
      const { top, left, height, width } = figure.sheet.getBoundingClientRect();
      const [y, x] = [((event.clientY - top) / height) * figure.card.height, ((event.clientX - left) / width) * figure.card.width].map(Math.floor);
      live.ask("pixel", data.scene, { probe, y, x });
    });
    figure.sheet.addEventListener("pointerleave", () => (live.drop("pixel"), rest()));
  }
  whileShown(root, "augscope-pixel", ({ detail }) => {
    if (detail.values) hint.textContent = `x ${detail.x}, y ${detail.y}:  ${detail.values.map((value) => (value === null ? "NaN" : short(value))).join(",  ")}`;
  });

  // The pipeline drops or cuts these before its first step, so no step can warn of them.
  function storedFaults() {
    const faults = data.original.boxes.map((entry) => placed(entry, data.original).fault).filter(Boolean);
    const fate = faults.every((fault) => fault === "out of range") ? "cut to the picture" : "left out or cut";
    return faults.length ? `Faulty boxes, ${fate}: ${faults.length} of ${data.original.boxes.length} (${[...new Set(faults)].join(", ")}). Repair, on Browse's Check tab, mends them.` : "";
  }

  function showCrops({ shown, draws, fellBack, lostABox, medianArea }) {
    const corners = shown.map(({ window: [top, left, height, width] }) => [[top, left], [top, left + width], [top + height, left + width], [top + height, left]]);
    const outlineAll = () => original.outline(corners, (n) => (shown[n].fellBack ? "fallen" : "thin"));
    const rate = (share) => `${Math.round(100 * share)}%`;
    outlineAll();
    captions[1].textContent = `The first ${shown.length} copies`;
    const facts = `Of ${draws} draws, ${rate(fellBack)} fell back to the whole picture and ${rate(lostABox)} lost a box. The median crop has ${rate(medianArea)} of the area.`;
    messages.replaceChildren(el(fellBack > 0.02 ? "div.message" : "div.facts", { role: "status" }, facts, fellBack > 0.02 && " Lower the coverage or the lowest area, or widen the aspect range."),
      storedFaults() && el("div.message.error", {}, storedFaults()));
    shown.forEach(({ window: [top, left, height, width], fellBack: fell, lost }, n) => {
      const tile = crops.children[n] ?? crops.appendChild(el("div.crop", {}, el("div.figure", {}, el("div.sheet", {}, el("img", { alt: `Crop ${n}` }))), el("span.flag")));
      const [sheet, flag] = [tile.querySelector(".sheet"), tile.lastChild];
      if (tile.source !== data.original.src) sheet.firstChild.src = tile.source = data.original.src;
      tile.firstChild.classList.toggle("small", original.node.classList.contains("small"));
      sheet.style.setProperty("--aspect", (width * data.original.width) / (height * data.original.height));
      sheet.firstChild.style.cssText = `inset:${percent(-top / height)} auto auto ${percent(-left / width)};width:${percent(1 / width)};height:${percent(1 / height)}`;
      Object.assign(flag, { hidden: !fell && !lost, textContent: fell ? "fell back" : `${lost} lost`, className: fell ? "flag" : "flag mild" });
      [tile.onpointerenter, tile.onpointerleave] = [() => original.outline([corners[n]]), outlineAll];
    });
  }

  function showResult(card, outline) {
    result.show(card);
    captions[1].textContent = size(card);
    original.outline(outline ? [outline] : []);
  }

  whileShown(root, "augscope-frame", async ({ detail }) => {
    if (detail.crops && data.crops) showCrops(detail.crops);
    if (!detail.picture || data.crops) return;
    const frame = ++frames;
    const bitmap = await createImageBitmap(new Blob([detail.picture]));
    if (frame < quick.frame) return;
    if (quick.width !== bitmap.width || quick.height !== bitmap.height) Object.assign(quick, { width: bitmap.width, height: bitmap.height });
    Object.assign(quick, { hidden: false, frame }).getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
    result.node.hidden = false;
    result.node.classList.remove("stale");
    showResult(detail.result, detail.outline);
    window.dispatchEvent(new CustomEvent("augscope-painted"));
  });

  whileShown(root, "augscope-release", ({ detail }) => {
    if (detail.shown && detail.serial === live.serial) update({ ...data, error: null, ...detail.shown, serials: { ...data.serials, steps: detail.serial } });
  });

  function update(next) {
    const sameRecord = data?.original.id === next.original.id;
    if (sameRecord && next.serials.steps < live.serial) return;
    data = next;
    live.wiping = Boolean(data.before);
    editor.enabled = data.editable;
    // An answer to an earlier edit must not undo a later one.
    if (!sameRecord) serial = data.serials.boxes;
    if (data.serials.boxes >= serial) editor.load(data.original, data.classes, sameRecord);
    root.classList.toggle("tall", Boolean(data.crops));
    captions[0].textContent = captions[0].title = size(data.original);
    heading.textContent = data.crops ? "Crops" : "Result";
    [addBox.hidden, restore.hidden, crops.hidden, wipeButton.hidden] = [!data.editable, !data.edited, !data.crops, !data.result];
    // After an error the last good picture stays, as long as it is of this record.
    result.node.hidden = !data.result && !(data.error && sameRecord && result.card);
    result.node.classList.toggle("stale", Boolean(data.error));
    waiting.textContent = data.waiting ?? (result.node.hidden && !data.crops ? "There is no result." : "");
    before.hidden = wipe.hidden = !data.before;
    wipeButton.ariaPressed = String(Boolean(data.before));
    if (data.before) before.src = data.before.src;
    rest();
    const more = data.warnings?.length > 1 ? ` The steps show ${data.warnings.length - 1} more.` : "";
    const error = data.error || storedFaults();
    messages.replaceChildren(error ? el("div.message.error", {}, error) : data.warnings?.length ? el("div.message.cut", {}, data.warnings[0].message + more) : "");
    if (data.crops) showCrops(data.crops);
    else if (!data.result) original.outline([]);
    else {
      const frame = (quick.frame = ++frames);
      showResult(data.result, data.outline);
      result.image.decode().catch(() => {}).then(() => quick.frame === frame && (quick.hidden = true));
    }
  }
  return update;
});
