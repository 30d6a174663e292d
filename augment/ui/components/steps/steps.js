// The list of steps. It edits its own copy of the config, and Python echoes the serial of the last edit it saw.
import { button, el, icon } from "../base/dom.js";
import { mount, whileShown } from "../base/mount.js";
import { live } from "../base/socket.js";
import { control } from "../controls/controls.js";
import { belongsTo, canonical, everyStep, twinsOf } from "./entries.js";

const MILLISECONDS_TO_WAIT_FOR_THE_SOCKET = 3000;
// Which steps and branches are unfolded. It outlasts a change of page.
const opened = new Map();

export default mount((root, send) => {
  let data, steps, fallback, refresh;
  let dragging = false;
  let known = null;
  const list = el("div.list");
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
    const edit = { steps, serial: live.serial };
    if (data.notes.drew && live.ask(data.scene, "release", edit)) {
      fallback = setTimeout(() => send("edit", edit), MILLISECONDS_TO_WAIT_FOR_THE_SOCKET);
    } else send("edit", edit);
  }

  // For a change to which steps there are, and not to their values.
  const rearranging = (change) => () => {
    change();
    changed(true, true);
  };

  live.onAnswer(root, "release", (answer) => {
    if (answer.serial < live.serial) return;
    clearTimeout(fallback);
    if (answer.kind === "error") {
      send("edit", { steps, serial: live.serial });
      return;
    }
    if (!dragging) {
      data.notes = answer.notes;
      annotate(data.notes);
    }
    if (refresh) return;
    refresh = setTimeout(() => {
      refresh = null;
      if (root.isConnected) send("refresh");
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
          "Add another list of steps to draw from.",
          rearranging(() => step.branches.push([])),
        ),
      !data.alone && control(op.title, "p", data.chance, step.p ?? 1, edit("p")),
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
    cards.set(step.id, { node, drew, messages, step, redraw: () => node.replaceWith(card(step, siblings, elsewhere)) });
    return node;
  }

  function branch(step, members, number) {
    // A branch that this draw did not take folds to one line, unless it was opened by hand.
    const key = `${step.id} branch ${number}`;
    const unfold = () => node.classList.toggle("unfolded", opened.set(key, !opened.get(key)).get(key));
    const contents = members.map((member) => data.ops[member.op].title).join(", ") || "nothing";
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
          el("span.faint.cut.contents", {}, contents),
        ),
        button("plus", "", `Add a step to branch ${number + 1}`, () => send("add", { branch: [step.id, number] })),
        button(
          "close",
          "",
          `Remove branch ${number + 1}`,
          rearranging(() => step.branches.splice(number, 1)),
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

  function draw() {
    const focused = list.querySelector(":focus")?.dataset.key;
    const scrolled = list.scrollTop;
    cards.clear();
    list.replaceChildren(...steps.map((step) => card(step, steps)));
    if (!steps.length) list.append(el("p.faint", {}, "There are no steps yet. Add one, or start from a preset."));
    list.scrollTop = scrolled;
    [...list.querySelectorAll("[data-key]")].find((node) => node.dataset.key === focused)?.focus();
    annotate(data.notes);
  }

  function annotate(notes, whileMoving) {
    for (const { node, drew, messages, step } of cards.values()) {
      if (notes.drew) {
        drew.textContent = notes.drew[step.id] ?? "";
        drew.title = drew.textContent;
        for (const part of node.querySelectorAll(":scope > .body > .branch")) {
          part.classList.toggle("idle", part.dataset.branch !== drew.textContent);
        }
      }
      const error =
        notes.error && belongsTo(notes.step, step) && el("div.message.error", { role: "alert" }, notes.error);
      // Below the controls while they move, so that the slider stays under the hand.
      node.querySelector(":scope > .moving")?.remove();
      if (whileMoving) {
        if (error && !messages.querySelector(".error")) node.append(el("div.moving", {}, error));
        continue;
      }
      const warnings = (notes.warnings ?? []).filter((warning) => belongsTo(warning.step_id, step));
      messages.replaceChildren(
        ...[
          error,
          ...warnings.map(({ message, remedy }) => el("div.message", {}, `${message} `, el("span.faint", {}, remedy))),
        ].filter(Boolean),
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
    return featured;
  }

  function actions() {
    const choose = () => {
      apart.clear();
      send("preset", { name: presets.value });
      presets.value = "";
    };
    const presets = el(
      "select.grow",
      { "aria-label": "Preset", title: "Replace the pipeline with a ready-made one.", onchange: choose },
      el("option", { value: "", hidden: true }, "Presets"),
      data.presets.map((name) => el("option", {}, name)),
    );
    return el(
      "div.row.actions",
      {},
      button("plus", "Add step", "Choose from a gallery.", () => send("add", { branch: null }), { class: "primary" }),
      presets,
      button(null, "Edit config", "Load, edit or download the config.", () => send("configure")),
    );
  }

  return (next) => {
    const first = !data;
    data = next;
    if (first) {
      live.serial = data.serial;
      if (!data.alone) root.append(actions());
      root.append(list);
    }
    if (dragging || data.serial < live.serial) return;
    const differs = first || canonical(data.steps) !== canonical(steps);
    if (differs) steps = structuredClone(data.steps);
    const featured = openNewSteps();
    if (differs || featured) draw();
    else annotate(data.notes);
    if (featured && !first) cards.get(featured.id).node.scrollIntoView({ block: "nearest" });
  };
});
