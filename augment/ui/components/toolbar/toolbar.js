// The source, the record, the seed, undo and sharing. It also shows notices, and opens what is dropped on the page.
import { button, el, isTyping } from "../base/dom.js";
import { numberField } from "../base/field.js";
import { follower } from "../base/follow.js";
import { mount, whileShown } from "../base/mount.js";
import { afterAnyClick } from "../base/pointer.js";
import { live } from "../base/socket.js";
import { holdKeys } from "../base/type_ahead.js";
import { acceptDrops, acceptPastes } from "../upload/files.js";
import { keepAddress } from "./address.js";
import { watchConnection } from "./connection.js";
import { mendDialogs } from "./dialogs.js";
import { catchLateValues } from "./late_values.js";

export default mount((root, send) => {
  let data, links, dismissed;
  const name = el("bdi");
  const record = numberField("Record", "Type a record's number. They count from 0.", (text) => send("jump", { text }));
  const total = el("span.faint.total");
  const seed = numberField("Seed", "Every random value follows from the seed.", (text) => send("seed", { text }));
  const back = button("back", "", "Previous record", () => send("move", { by: -1 }));
  const on = button("on", "", "Next record", () => send("move", { by: 1 }));
  const undo = button("undo", "", "Undo", () => send("undo"));
  const redo = button("redo", "", "Redo", () => send("redo"));
  const link = el("input", { type: "text", readonly: true, "aria-label": "Share link" });
  const unshared = el("div.message", { role: "status" });
  const sharing = el("div.sharing", { hidden: true }, link, unshared);
  const share = button("link", "Share", "Copy a link to this page, pipeline, seed and record.", copyLink);
  link.onblur = () =>
    afterAnyClick(() => {
      sharing.hidden = !link.matches(":focus");
    });

  async function copyLink() {
    link.value = `${location.origin}${location.pathname}?${links.shared}`;
    Object.assign(unshared, { hidden: !links.unshared, textContent: links.unshared });
    sharing.hidden = false;
    link.focus();
    link.select();
    // The clipboard is closed to pages that are not on localhost or HTTPS; the link is selected for them.
    const copied = await navigator.clipboard?.writeText(link.value).then(
      () => true,
      () => false,
    );
    share.lastChild.data = copied ? "Copied" : "Press Ctrl-C";
    setTimeout(() => {
      share.lastChild.data = "Share";
    }, 2500);
  }

  const faults = button(null, " ", "List them on Browse.", () => send("faults"), { class: "faults" });
  const open = button("folder", "Open", "Open other pictures or records.", () => {
    holdKeys();
    send("open");
  });
  const source = el("span.cut.source", {}, name);
  const about = el("span.faint.grow.about");
  const groups = {
    record: el("div.row.group.record", {}, el("span.word", {}, "Record"), back, record, on, total),
    seed: el(
      "div.row.group.seed",
      {},
      el("label.row", {}, "Seed", seed),
      button("dice", el("span.word", {}, "Re-roll"), "Draw a new seed.", () => send("reroll"), {
        "aria-label": "Re-roll",
      }),
    ),
    undo: el("div.row.group", {}, undo, redo),
  };
  const pages = el("nav.row", { "aria-label": "Pages" });
  const refused = el("div");
  const notices = el("div.notices");
  root.append(
    pages,
    el("div.row.bar", { role: "toolbar", "aria-label": "Source and history" }, [
      open,
      source,
      groups.record,
      faults,
      about,
      groups.seed,
      groups.undo,
      share,
      sharing,
    ]),
    refused,
    notices,
  );
  acceptDrops(root, send);
  acceptPastes(root, send);
  catchLateValues(root);
  mendDialogs(root);
  watchConnection(root, () => send("refresh"));
  // Boxes may have been edited in another tab, or the source's files in another program.
  whileShown(root, document, "visibilitychange", () => document.hidden || send("refresh"));
  const followCheck = follower(root, send);
  const followOps = follower(root, send);

  whileShown(root, window, "keydown", (event) => {
    const key = (event.ctrlKey || event.metaKey) && !isTyping(event) && !groups.undo.hidden && event.key.toLowerCase();
    if (key !== "z" && key !== "y") return;
    event.preventDefault();
    send(key === "y" || event.shiftKey ? "redo" : "undo");
  });

  live.onAnswer(root, "release", (answer) => answer.kind === "release" && showLinks(answer.links));

  const pageButton = (title) => el("button", { type: "button", onclick: () => send("page", { title }) }, title);

  function showLinks(next) {
    if (next.revision < links?.revision) return;
    links = next;
    // A value typed just before Share reaches the link only now.
    if (!sharing.hidden && !link.value.endsWith(links.shared)) copyLink();
    undo.disabled = !links.canUndo;
    redo.disabled = !links.canRedo;
    keepAddress(links.query);
  }

  function showMessages() {
    const problems = [...data.uses.map((part) => data[part]?.problem).filter(Boolean), ...data.opsProblems];
    refused.replaceChildren(...problems.map((text) => el("div.message.error", { role: "alert" }, text)));
    const told = JSON.stringify([data.links.revision, data.notices]);
    const dismiss = () => {
      dismissed = told;
      notices.hidden = true;
    };
    notices.hidden = !data.notices.length || told === dismissed;
    notices.replaceChildren(
      el(
        "div.grow",
        {},
        data.notices.map(([text, isError]) =>
          el(isError ? "div.message.error" : "div.message.info", { role: isError ? "alert" : "status" }, text),
        ),
      ),
      button("close", "", "Close this notice", dismiss),
    );
  }

  return (next) => {
    data = next;
    if (!pages.children.length) pages.append(...data.pages.map(pageButton));
    for (const each of pages.children) each.ariaCurrent = each.textContent === data.page ? "page" : null;
    name.textContent = data.source;
    source.title = data.source;
    about.textContent = data.about;
    for (const [part, group] of Object.entries(groups)) group.hidden = !data.uses.includes(part);
    total.textContent = data.total == null ? "counting…" : `${data.total.toLocaleString("en")} in all`;
    Object.assign(faults, { hidden: !data.faults, textContent: `⚠ ${data.faults}` });
    faults.classList.toggle("mild", Boolean(data.mild));
    record.show(data.record);
    seed.show(data.seed);
    back.disabled = data.number === 0;
    on.disabled = data.total != null && data.number + 1 >= data.total;
    showLinks(data.links);
    afterAnyClick(showMessages);
    followCheck(data.checking);
    followOps(data.ops);
  };
});
