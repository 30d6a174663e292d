// The list of steps. It edits its own copy of the config, and Python echoes the serial of the last edit it saw.
export default mount((root, send) => {
  let data, steps, fallback, refresh, dragging = false, known = null;
  const list = el("div.list");
  const opened = (window.augscopeOpened ??= new Map());
  const cards = new Map();
  const apart = new Set();

  const everyStep = (entries) => entries.flatMap((step) => [step, ...(step.branches ?? []).flatMap(everyStep)]);
  const canonical = (entries) => JSON.stringify(entries, (key, value) =>
    (key === "p" && value === 1) || (key === "enabled" && value) ? undefined
      : value?.op ? Object.fromEntries(Object.entries(value).sort()) : value);

  function changed(final, redraw) {
    dragging = !final;
    if (redraw) draw();
    if (!final) return live.ask("frame", data.scene, steps);
    // The socket stores the value and brings the exact picture. Failing that, a run of the page does both.
    live.drop("frame");
    clearTimeout(fallback);
    const edit = { steps, serial: ++live.serial };
    if (!data.alone && data.notes.drew && live.ask("release", data.scene, { ...edit, wipe: live.wiping })) fallback = setTimeout(() => send(edit), 3000);
    else send(edit);
  }

  whileShown(root, "augscope-release", ({ detail }) => {
    if (detail.serial < live.serial) return;
    clearTimeout(fallback);
    if (!detail.shown) return send({ steps, serial: live.serial });
    if (!dragging) annotate((data.notes = detail.notes));
    refresh ??= setTimeout(() => ((refresh = null), root.isConnected && send({ refresh: true })), 1000 * detail.refreshIn);
  });

  // Branches often hold the same steps in another order. `elsewhere` lists the other branches.
  function card(step, siblings, elsewhere = []) {
    const op = data.ops[step.op];
    const place = siblings.indexOf(step);
    const move = (to) => {
      siblings.splice(to, 0, ...siblings.splice(place, 1));
      changed(true, true);
    };
    const settings = (entry) => canonical({ ...entry, id: null });
    const twins = () => (step.branches ? [] : elsewhere.flatMap((members) => members.find((other) => settings(other) === settings(step)) ?? []));
    const together = el("input", { type: "checkbox", checked: !apart.has(step.id), onchange: () => (together.checked ? apart.delete(step.id) : apart.add(step.id)) });
    const offer = el("label.row.faint.label", { title: "They have this step with the same values.", hidden: !twins().length }, together, "Change it in the other branches too");
    const edit = (key) => (value, final, redraw) => {
      const followers = together.checked ? twins() : [];
      for (const entry of [step, ...followers]) entry[key] = structuredClone(value);
      changed(final, redraw);
      if (!final || redraw) return;
      offer.hidden = !twins().length;
      for (const other of elsewhere.flat()) if (other.op === step.op) cards.get(other.id).redraw();
    };
    const body = el("div.body", {}, !step.branches && el("div.faint.summary", {}, op.summary),
      Object.entries(op.parameters).map(([key, spec]) => control(op.title, key, spec, step[key], edit(key))),
      (step.branches ?? []).map((members, number) => branch(step, members, number)),
      step.branches && button("plus", "Branch", "Add another list of steps to draw from.", () => (step.branches.push([]), changed(true, true))),
      !data.alone && control(op.title, "p", data.chance, step.p ?? 1, edit("p")),
      offer);
    const drew = el("span.faint.cut.grow.drew");
    const setOpen = (open) => {
      body.hidden = !open;
      title.setAttribute("aria-expanded", open);
    };
    const title = el("button.title.grow", { type: "button", title: op.summary, "data-key": `open ${step.id}`, onclick: () => (opened.set(step.id, body.hidden), setOpen(body.hidden)) },
      icon("on"), el("b", {}, op.title), drew);
    const switched = el("input", {
      type: "checkbox", role: "switch", checked: step.enabled !== false, "aria-label": `${op.title} on`, title: "Switch this step on or off.", "data-key": `on ${step.id}`,
      onchange: () => edit("enabled")(switched.checked, true, true),
    });
    const tools = !data.alone && [
      el("span.tools", {},
        button("up", "", `Move ${op.title} up`, () => move(place - 1), { disabled: place === 0, "data-key": `up ${step.id}` }),
        button("down", "", `Move ${op.title} down`, () => move(place + 1), { disabled: place === siblings.length - 1, "data-key": `down ${step.id}` }),
        button("close", "", `Remove ${op.title}`, () => (siblings.splice(place, 1), changed(true, true)))),
      switched,
    ];
    const messages = el("div.messages");
    const node = el(step.enabled === false ? "section.step.off" : "section.step", { "aria-label": op.title, "data-step": step.id },
      el("div.row.head", {}, title, tools), messages, body);
    setOpen(Boolean(data.alone) || (opened.get(step.id) ?? false));
    cards.set(step.id, { node, drew, messages, step, redraw: () => node.replaceWith(card(step, siblings, elsewhere)) });
    return node;
  }

  function branch(step, members, number) {
    // A branch that this draw did not take folds to one line, unless it was opened by hand.
    const key = `${step.id} branch ${number}`;
    const unfold = () => node.classList.toggle("unfolded", opened.set(key, !opened.get(key)).get(key));
    const contents = members.map((member) => data.ops[member.op].title).join(", ") || "nothing";
    const node = el(opened.get(key) ? "div.branch.idle.unfolded" : "div.branch.idle", { "data-branch": `branch ${number + 1}` },
      el("div.row", {}, el("button.title.grow.label", { type: "button", title: "Show or hide a branch that this draw did not take.", onclick: unfold },
        `Branch ${number + 1}`, el("span.faint.cut.contents", {}, contents)),
        button("plus", "", `Add a step to branch ${number + 1}`, () => send({ add: [step.id, number] })),
        button("close", "", `Remove branch ${number + 1}`, () => (step.branches.splice(number, 1), changed(true, true)), { disabled: step.branches.length < 2 })),
      members.map((member) => card(member, members, step.branches.filter((other) => other !== members))));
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

  // A policy's inner steps have ids that begin with its own.
  const belongs = (id, step) => id === step.id || (!step.branches && id?.startsWith(`${step.id}.`));

  function annotate(notes, whileMoving) {
    for (const { node, drew, messages, step } of cards.values()) {
      if (notes.drew) {
        drew.title = drew.textContent = notes.drew[step.id] ?? "";
        node.querySelectorAll(":scope > .body > .branch").forEach((part) => part.classList.toggle("idle", part.dataset.branch !== drew.textContent));
      }
      const error = notes.error && belongs(notes.step, step) && el("div.message.error", { role: "alert" }, notes.error);
      // Below the controls while they move, so that the slider stays under the hand.
      node.querySelector(":scope > .moving")?.remove();
      if (whileMoving) {
        if (error && !messages.querySelector(".error")) node.append(el("div.moving", {}, error));
        continue;
      }
      const warnings = (notes.warnings ?? []).filter((warning) => belongs(warning.step_id, step));
      messages.replaceChildren(...[error, ...warnings.map(({ message, remedy }) => el("div.message", {}, `${message} `, el("span.faint", {}, remedy)))].filter(Boolean));
      node.append(messages);
    }
  }
  whileShown(root, "augscope-frame", ({ detail }) => annotate(detail, true));
  // A drag that ends where it began fires no change, yet the picture must become exact again.
  for (const type of ["pointerup", "pointercancel"]) whileShown(root, type, () => setTimeout(() => dragging && changed(true)));

  // At first, open what best shows the sliders: a step with a range that this draw used.
  function openNewSteps() {
    const all = everyStep(steps);
    const fresh = all.filter((step) => known && !known.has(step.id));
    const ranged = all.find((step) => data.notes.drew?.[step.id] && Object.entries(data.ops[step.op].parameters).some(([key, spec]) => spec.drawn && Array.isArray(step[key])));
    const featured = fresh.length === 1 ? fresh[0] : (fresh.length || !opened.size) && data.notes.drew ? ranged ?? all[0] : null;
    for (const step of featured && !data.alone ? all : []) {
      step.branches?.forEach((members, number) => fresh.length === 1 && everyStep(members).includes(featured) && opened.set(`${step.id} branch ${number}`, true));
      if (everyStep([step]).includes(featured)) opened.set(step.id, true);
      else if (fresh.length === 1) opened.set(step.id, false);
    }
    known = new Set(all.map((step) => step.id));
    return featured;
  }

  return (next) => {
    const first = !data;
    data = next;
    if (first) {
      live.serial = data.serial;
      const presets = el("select.grow", { "aria-label": "Preset", title: "Replace the pipeline with a ready-made one.", onchange: () => (apart.clear(), send({ preset: presets.value }), (presets.value = "")) },
        el("option", { value: "", hidden: true }, "Presets"), (data.presets ?? []).map((name) => el("option", {}, name)));
      if (!data.alone) {
        root.append(el("div.row.actions", {}, button("plus", "Add step", "Choose from a gallery.", () => send({ add: null }), { class: "primary" }),
          presets, button(null, "Edit config", "Load, edit or download the config.", () => send({ configure: true }))));
      }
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
