// The list of steps. It edits its own copy of the config, and Python echoes the serial of the last edit it saw.
import { button, el, icon } from "../base/dom.js";
import { withDecimalComma } from "../base/field.js";
import { mount, whileShown } from "../base/mount.js";
import { afterAnyClick } from "../base/pointer.js";
import { live } from "../base/socket.js";
import { holdKeys } from "../base/type_ahead.js";
import { control } from "../controls/controls.js";
import { classFields } from "./classes.js";
import { belongsTo, canonical, everyStep, twinsOf } from "./entries.js";

const MILLISECONDS_TO_WAIT_FOR_THE_SOCKET = 3000;
const OWN_FIELDS = ":is(:scope, :scope > .classes) > .control :is(input[type=number], input[type=text])";
// Which steps and branches are unfolded. It outlasts a change of page.
const opened = new Map();

export default mount((root, send) => {
  let data, steps, unanswered, fallback, refresh, presets, opsDrawn;
  let dragging = false;
  let known = null;
  const list = el("div.list");
  const report = button(null, " ", "What became of each of its steps.", () => send("report"), { class: "report" });
  const classNames = el("datalist", { id: "classes" });
  const cards = new Map();
  const apart = new Set();

  function changed(final, redraw) {
    const preview = data.alone ? "crops" : "frame";
    dragging = !final;
    if (redraw) draw();
    if (!final) {
      live.ask(data.scene, preview, steps);
      return;
    }
    // The socket stores the value and brings the exact picture. Failing that, a run of the page does both.
    live.drop(preview);
    clearTimeout(fallback);
    live.serial += 1;
    unanswered = { steps, serial: live.serial };
    if (live.ask(data.scene, "release", unanswered)) {
      fallback = setTimeout(sendWithARun, MILLISECONDS_TO_WAIT_FOR_THE_SOCKET);
    } else sendWithARun();
  }

  function sendWithARun() {
    clearTimeout(fallback);
    if (unanswered) send("edit", unanswered);
    unanswered = null;
  }
  // A click travels with a run, and could overtake an edit that is on the socket. So the edit goes with it.
  for (const type of ["click", "keydown", "drop"]) {
    const isOnASlider = (event) => event.composedPath()[0].type === "range" && !event.ctrlKey && !event.metaKey;
    whileShown(root, window, type, (event) => isOnASlider(event) || sendWithARun(), true);
  }

  // For a change to which steps there are, and not to their values.
  const rearranging = (change) => () => {
    change();
    changed(true, true);
  };

  live.onAnswer(root, "release", (answer) => {
    if (answer.kind === "error") {
      sendWithARun();
      return;
    }
    if (answer.serial < live.serial) return;
    clearTimeout(fallback);
    unanswered = null;
    if (!dragging && answer.shown.revision >= data.revision) {
      data = { ...data, notes: answer.notes, revision: answer.shown.revision };
      afterAnyClick(showNotes);
    }
    if (refresh) return;
    refresh = setTimeout(() => {
      refresh = null;
      send("refresh");
    }, 1000 * answer.refreshIn);
  });

  // `elsewhere` lists the other branches, where this step may have twins.
  function card(step, siblings, elsewhere = []) {
    const op = data.ops[step.op];
    const place = siblings.indexOf(step);
    const moveTo = (to) => rearranging(() => siblings.splice(to, 0, ...siblings.splice(place, 1)));
    const twins = () => twinsOf(step, elsewhere);
    const together = el("input", {
      type: "checkbox",
      checked: !apart.has(step.id),
      onchange: () => (together.checked ? apart.delete(step.id) : apart.add(step.id)),
    });
    const offer = el(
      "label.row.faint.label",
      { title: "They have this step with the same values.", hidden: !twins().length },
      together,
      "Change it in the other branches too",
    );
    const edit = (key) => (value, final, redraw) => {
      const followers = together.checked ? twins() : [];
      for (const entry of [step, ...followers]) entry[key] = structuredClone(value);
      changed(final, redraw);
      if (!final || redraw) return;
      offer.hidden = !twins().length;
      for (const other of elsewhere.flat()) if (other.op === step.op) cards.get(other.id).redraw();
    };
    const body = el(
      "div.body",
      {},
      !step.branches && el("div.faint.summary", {}, op.summary),
      Object.entries(op.parameters).map(([key, spec]) => control(op.title, key, spec, step[key], edit(key))),
      (step.branches ?? []).map((members, number) => branch(step, members, number)),
      step.branches &&
        button(
          "plus",
          "Branch",
          "Add another list of steps.",
          rearranging(() => {
            step.branches.push([]);
            if (step.weights?.length) step.weights.push(1);
          }),
        ),
      !data.alone && control(op.title, "p", data.chance, step.p ?? 1, edit("p")),
      !data.alone && classFields(op, step, edit),
      offer,
    );
    const drew = el("span.faint.cut.grow.drew");
    const setOpen = (open) => {
      body.hidden = !open;
      title.setAttribute("aria-expanded", open);
    };
    const toggle = () => {
      opened.set(step.id, body.hidden);
      setOpen(body.hidden);
    };
    const title = el(
      "button.title.grow",
      { type: "button", title: op.summary, "data-key": `open ${step.id}`, onclick: toggle },
      icon("on"),
      el("b", {}, op.title),
      drew,
    );
    const switched = el("input", {
      type: "checkbox",
      role: "switch",
      checked: step.enabled !== false,
      "aria-label": `${op.title} on`,
      title: "Switch this step on or off.",
      "data-key": `on ${step.id}`,
      onchange: () => edit("enabled")(switched.checked, true, true),
    });
    const tools = !data.alone && [
      el(
        "span.tools",
        {},
        button("up", "", `Move ${op.title} up`, moveTo(place - 1), {
          disabled: place === 0,
          "data-key": `up ${step.id}`,
        }),
        button("down", "", `Move ${op.title} down`, moveTo(place + 1), {
          disabled: place === siblings.length - 1,
          "data-key": `down ${step.id}`,
        }),
        button(
          "close",
          "",
          `Remove ${op.title}`,
          rearranging(() => siblings.splice(place, 1)),
        ),
      ),
      switched,
    ];
    const messages = el("div.messages");
    const node = el(
      step.enabled === false ? "section.step.off" : "section.step",
      { "aria-label": op.title, "data-step": step.id },
      el("div.row.head", {}, title, tools),
      messages,
      body,
    );
    setOpen(Boolean(data.alone) || (opened.get(step.id) ?? false));
    cards.set(step.id, {
      node,
      body,
      drew,
      messages,
      step,
      setOpen,
      redraw: () => node.replaceWith(card(step, siblings, elsewhere)),
    });
    return node;
  }

  const titlesOf = (members) => members.map((member) => data.ops[member.op].title).join(", ") || "nothing";

  function branch(step, members, number) {
    // A branch that this draw did not take folds to one line, unless it was opened by hand.
    const key = `${step.id} branch ${number}`;
    const unfold = () => node.classList.toggle("unfolded", opened.set(key, !opened.get(key)).get(key));
    const node = el(
      opened.get(key) ? "div.branch.idle.unfolded" : "div.branch.idle",
      { "data-branch": `branch ${number + 1}` },
      el(
        "div.row",
        {},
        el(
          "button.title.grow.label",
          { type: "button", title: "Show or hide a branch that this draw did not take.", onclick: unfold },
          `Branch ${number + 1}`,
          el("span.faint.cut.contents", {}, titlesOf(members)),
        ),
        data.ops[step.op].weighs && weightField(step, number),
        button("plus", "", `Add a step to branch ${number + 1}`, () => openGallery([step.id, number])),
        button(
          "close",
          "",
          `Remove branch ${number + 1}`,
          rearranging(() => {
            step.branches.splice(number, 1);
            step.weights?.splice(number, 1);
          }),
          { disabled: step.branches.length < 2 },
        ),
      ),
      members.map((member) =>
        card(
          member,
          members,
          step.branches.filter((other) => other !== members),
        ),
      ),
    );
    return node;
  }

  function weightField(step, number) {
    const onchange = ({ target }) => {
      const weights = step.branches.map((_, n) => (n === number ? target.valueAsNumber : (step.weights?.[n] ?? 1)));
      if (Number.isFinite(target.valueAsNumber)) step.weights = weights;
      else target.value = step.weights?.[number] ?? 1;
      changed(true);
    };
    const field = el("input.weight", {
      type: "number",
      min: 0,
      step: "any",
      value: String(step.weights?.[number] ?? 1),
      "aria-label": `Weight of branch ${number + 1}`,
      onchange,
    });
    return el(
      "label.row.faint",
      { title: "How often it is drawn, beside the others." },
      "weight",
      withDecimalComma(field),
    );
  }

  function draw() {
    const focused = list.querySelector(":focus")?.dataset.key;
    const scrolled = list.scrollTop;
    cards.clear();
    list.replaceChildren(...steps.map((step) => card(step, steps)));
    if (!steps.length) list.append(el("p.faint", {}, "There are no steps yet. Add one, or start from a preset."));
    list.scrollTop = scrolled;
    [...list.querySelectorAll("[data-key]")].find((node) => node.dataset.key === focused)?.focus();
    showNotes();
  }

  const showNotes = () => dragging || annotate(data.notes);

  function annotate(notes, whileMoving) {
    for (const { node, body, drew, messages, step, setOpen } of cards.values()) {
      if (notes.drew) {
        const drawn = notes.drew[step.id] ?? "";
        const taken = step.branches?.find((_, number) => drawn === `branch ${number + 1}`);
        drew.textContent = taken ? `${drawn}: ${titlesOf(taken)}` : drawn;
        drew.title = drew.textContent;
        for (const part of node.querySelectorAll(":scope > .body > .branch")) {
          const runsAll = !data.ops[step.op].weighs;
          part.classList.toggle("idle", !runsAll && part.dataset.branch !== drawn);
        }
      }
      const refused = (notes.refused ?? []).filter((refusal) => refusal.step === step.id);
      const failed = notes.error && belongsTo(notes.step, step) ? [{ message: notes.error }] : [];
      const errors = (refused.length ? refused : failed).map(({ message }) =>
        el("div.message.error", { role: "alert" }, message),
      );
      // Below the controls while they move, so that the slider stays under the hand.
      node.querySelector(":scope > .moving")?.remove();
      if (whileMoving) {
        if (errors.length && !messages.querySelector(".error")) node.append(el("div.moving", {}, errors));
        continue;
      }
      for (const field of body.querySelectorAll(OWN_FIELDS)) {
        field.ariaInvalid = String(refused.some(({ key }) => key === field.closest(".control").dataset.parameter));
      }
      if (refused.length && opened.get(step.id) !== false) setOpen(true);
      const warnings = (notes.warnings ?? []).filter((warning) => belongsTo(warning.step_id, step));
      messages.replaceChildren(
        ...errors,
        ...warnings.map(({ message, remedy }) => el("div.message", {}, `${message} `, el("span.faint", {}, remedy))),
      );
      node.append(messages);
    }
  }
  for (const kind of ["frame", "crops"]) live.onAnswer(root, kind, (answer) => annotate(answer, true));
  // A drag that ends where it began fires no change, yet the picture must become exact again.
  for (const type of ["pointerup", "pointercancel"]) {
    whileShown(root, window, type, () => setTimeout(() => dragging && changed(true)));
  }

  // At first, open what best shows the sliders: a step with a range that this draw used.
  function openNewSteps() {
    const all = everyStep(steps);
    const fresh = all.filter((step) => known && !known.has(step.id));
    const ranged = all.find(
      (step) =>
        data.notes.drew?.[step.id] &&
        Object.entries(data.ops[step.op].parameters).some(([key, spec]) => spec.drawn && Array.isArray(step[key])),
    );
    const featured =
      fresh.length === 1 ? fresh[0] : (fresh.length || !opened.size) && data.notes.drew ? (ranged ?? all[0]) : null;
    for (const step of featured && !data.alone ? all : []) {
      for (const [number, members] of (step.branches ?? []).entries()) {
        if (fresh.length === 1 && everyStep(members).includes(featured))
          opened.set(`${step.id} branch ${number}`, true);
      }
      if (everyStep([step]).includes(featured)) opened.set(step.id, true);
      else if (fresh.length === 1) opened.set(step.id, false);
    }
    known = new Set(all.map((step) => step.id));
    return { featured, fresh };
  }

  function openGallery(toBranch) {
    holdKeys();
    send("add", { branch: toBranch });
  }

  function actions(first) {
    const choose = () => {
      apart.clear();
      send("preset", { name: presets.value });
    };
    presets = el(
      "select.grow",
      { "aria-label": "Preset", title: "Replace the pipeline with a ready-made one.", onchange: choose },
      el("option", { value: "", hidden: true }),
      el(
        "optgroup",
        { label: "Presets" },
        first.presets.map((name) => el("option", {}, name)),
      ),
    );
    return el(
      "div.row.actions",
      {},
      button("plus", "Add step", "Choose from a gallery.", () => openGallery(null), { class: "primary" }),
      el("label.row.grow.faint", {}, el("span", {}, "Preset"), presets),
      button(null, "Edit config", "Load, edit or download the config.", () => send("configure")),
    );
  }

  function show() {
    if (dragging || data.serial < live.serial) return;
    if (presets) {
      presets.firstChild.textContent = data.loaded;
      presets.value = data.presets.includes(data.loaded) ? data.loaded : "";
    }
    Object.assign(report, { hidden: !data.imported, textContent: `${data.imported}. Show the report` });
    const isNew = !steps;
    const differs = isNew || canonical(data.steps) !== canonical(steps);
    if (differs) steps = structuredClone(data.steps);
    const { featured, fresh } = openNewSteps();
    // A user's op may have been declared anew, with other sliders.
    const hasOtherOps = Object.entries(data.ops).some(
      ([name, op]) => opsDrawn?.[name] && JSON.stringify(op) !== JSON.stringify(opsDrawn[name]),
    );
    opsDrawn = data.ops;
    if (differs || featured || hasOtherOps) draw();
    else showNotes();
    // One added step comes into view, and another pipeline is shown from its first step.
    if (fresh.length > everyStep(fresh.slice(0, 1)).length) list.scrollTop = 0;
    else if (featured && !isNew) cards.get(featured.id).node.scrollIntoView({ block: "nearest" });
  }

  return (next) => {
    if (!data) root.append(next.alone ? "" : actions(next), report, list, classNames);
    // A run that began before an edit knows nothing of it.
    else if (next.serial < live.serial || next.revision < data.revision) return;
    live.serial = Math.max(live.serial, next.serial);
    if (String(data?.classes) !== String(next.classes))
      classNames.replaceChildren(...next.classes.map((value) => el("option", { value })));
    data = next;
    afterAnyClick(show);
  };
});
