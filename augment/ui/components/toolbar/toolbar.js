// The source, the record, the seed, undo and sharing. It also keeps the link in the address bar.
import { button, el } from "../base/dom.js";
import { mount, whileShown } from "../base/mount.js";
import { live } from "../base/socket.js";

export default mount((root, send) => {
  let data;
  const field = (label, help, action, width) =>
    el("input", {
      type: "text",
      inputmode: "numeric",
      "aria-label": label,
      title: help,
      style: `width:${width}px;text-align:right`,
      onchange: ({ target }) =>
        /^-?\d+$/.test(target.value.trim()) ? send(action, { to: target.value.trim() }) : fill(true),
    });
  const name = el("bdi");
  const record = field("Record", "Type a record's number. They count from 0.", "jump", 66);
  const total = el("span.faint");
  const seed = field("Seed", "Every draw follows from the seed.", "seed", 74);
  const copy = field("Copy", "Each copy of a record has its own draws. In training, it is the epoch.", "copy", 44);
  const back = button("back", "", "Previous record", () => send("move", { by: -1 }));
  const on = button("on", "", "Next record", () => send("move", { by: 1 }));
  const undo = button("undo", "", "Undo", () => send("undo"));
  const redo = button("redo", "", "Redo", () => send("redo"));
  const link = el("input.grow", { type: "text", readonly: true, hidden: true, "aria-label": "Share link" });
  link.onblur = () => {
    link.hidden = true;
  };
  const share = button("link", "Share", "Copy a link to this pipeline, seed and record.", copyLink);

  async function copyLink() {
    const page = location.pathname === "/learn" ? "learn" : "";
    Object.assign(link, { value: `${location.origin}/${page}?${data.shared}`, hidden: false }).select();
    link.focus();
    // The clipboard is closed to pages that are not on localhost or HTTPS; the link is selected for them.
    const copied = await navigator.clipboard?.writeText(link.value).then(
      () => true,
      () => false,
    );
    share.lastChild.data = copied ? "Copied" : "Press Ctrl-C";
    setTimeout(() => {
      share.lastChild.data = "Share";
    }, 2500);
    unshared.hidden = !data.uploaded;
  }

  const unshared = el(
    "div.message",
    { role: "status", hidden: true },
    "The link holds your steps and not your upload, so others see them on the server's first picture. A contact sheet shows yours.",
  );
  const faults = button(null, " ", "List them on Browse.", () => send("faults"), { class: "faults" });
  const open = button("folder", "Open", "Open other pictures or records.", () => send("open"));
  const source = el("span.cut.source", {}, name);
  root.append(
    el(
      "div.row.bar",
      { role: "toolbar", "aria-label": "Source and history" },
      open,
      source,
      el("div.row.group", {}, "Record", back, record, on, total),
      faults,
      el("span.grow"),
      link,
      el("label.row.group", {}, "Seed", seed),
      button("dice", "Re-roll", "Draw a new seed.", () => send("reroll")),
      el("label.row.group", {}, "Copy", copy),
      el("div.row.group", {}, undo, redo),
      share,
    ),
    unshared,
  );

  whileShown(root, window, "keydown", (event) => {
    const typing = event.composedPath()[0].matches?.("textarea, input:not([type=range], [type=checkbox])");
    const key = (event.ctrlKey || event.metaKey) && !typing && event.key.toLowerCase();
    if (key !== "z" && key !== "y") return;
    event.preventDefault();
    send(key === "y" || event.shiftKey ? "redo" : "undo");
  });

  function fill(always) {
    for (const [input, value] of [
      [record, data.record ?? ""],
      [seed, data.seed],
      [copy, data.copy],
    ]) {
      if (always || !input.matches(":focus")) input.value = value;
    }
  }

  live.onAnswer(root, "release", (answer) => answer.kind === "release" && update({ ...data, ...answer.toolbar }));

  function update(next) {
    data = next;
    name.textContent = data.source + (data.split ? ` (${data.split})` : "");
    source.title = name.textContent;
    total.textContent = data.total == null ? "counting…" : `${data.total.toLocaleString("en")} in all`;
    Object.assign(faults, { hidden: !data.faults, textContent: `⚠ ${data.faults}` });
    unshared.hidden ||= !data.uploaded;
    // A value typed just before Share reaches the link only now.
    if (!link.hidden && !link.value.endsWith(data.shared)) copyLink();
    fill(false);
    back.disabled = data.record === 0;
    on.disabled = data.total != null && data.record + 1 >= data.total;
    undo.disabled = !data.canUndo;
    redo.disabled = !data.canRedo;
    keepAddress();
  }

  // Replaced and not pushed, so that Back leaves the page and does not replay every slider.
  const keepAddress = () =>
    location.search === `?${data.query}` || history.replaceState(history.state, "", `?${data.query}`);
  // Streamlit empties the query at every change of page, at a moment of its own choosing.
  const keeper = setInterval(() => (root.isConnected ? keepAddress() : clearInterval(keeper)), 200);
  return update;
});
