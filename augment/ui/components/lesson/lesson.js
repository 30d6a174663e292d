// One lesson: the list and the controls on the left, and the question, answer and code on the right.
export default mount((root, send) => {
  let data, values, slug, guess, moved = false;
  const contents = el("nav", { "aria-label": "Lessons" });
  const controls = el("div.controls");
  const question = el("div");
  const blocks = el("div.blocks");
  const problem = el("div.message.error", { role: "alert", hidden: true });
  const code = el("pre");
  const answer = el("div", {}, blocks, el("h3", {}, "The same in TensorFlow"), code);
  const onward = el("div.row.onward");
  root.append(el("aside", {}, contents, controls, problem), el("article", {}, question, answer, onward));

  const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? el("code", {}, part) : part));

  const DRAW = {
    text: ({ text }) => el("p", {}, withCode(text)),
    table: ({ rows }) => el("table", {}, rows.map((row, n) => el("tr", {}, row.map((cell) => el(n ? "td" : "th", {}, withCode(cell)))))),
    tokens: ({ title, items }) => el("div.tokens", {}, el("span.faint", {}, title), el("span", {},
      items.map(([text, kind]) => el(kind < 0 ? "b.broken" : "b", { style: kind < 0 ? null : `background:${PALETTE[kind % PALETTE.length]}` }, text)))),
    curve({ across, up, values: shares }) {
      const [x, y] = [(n) => 50 + (430 * n) / Math.max(shares.length - 1, 1), (share) => 130 - 120 * share];
      return el("svg.curve", { viewBox: "0 0 500 165", role: "img", "aria-label": `${up} by ${across}` },
        [0, 0.5, 1].flatMap((share) => [el("line", { x1: 50, x2: 480, y1: y(share), y2: y(share) }), el("text", { x: 46, y: y(share) + 4, "text-anchor": "end" }, percent(share))]),
        el("path", { d: `M${shares.map((share, n) => `${x(n)},${y(share)}`).join("L")}h0.1` }),
        el("text", { x: 50, y: 146 }, "1"), el("text", { x: 480, y: 146, "text-anchor": "end" }, String(shares.length)),
        el("text", { x: 265, y: 158, "text-anchor": "middle" }, across), el("text", { transform: "translate(10 70) rotate(-90)", "text-anchor": "middle" }, up));
    },
    // Pictures keep their elements, so that they do not blink while a slider moves.
    panels({ panels }, old) {
      const node = old?.figures?.length === panels.length ? old : el("div.panels", { style: `--count:${Math.max(panels.length, 3)}` });
      node.figures ??= panels.map(({ title }) => {
        const figure = new Figure(title);
        node.append(el("div", {}, el("div.frame", {}, figure.node), (figure.title = el("b")), (figure.note = el("div.faint"))));
        return figure;
      });
      panels.forEach((panel, n) => {
        const figure = node.figures[n].show(panel);
        figure.outline(panel.outlines);
        figure.image.alt = figure.title.textContent = panel.title;
        figure.note.textContent = panel.note;
      });
      return node;
    },
  };

  function show(view) {
    const nodes = view.blocks.map((block, n) => DRAW[block.kind](block, blocks.children[n]));
    nodes.forEach((node, n) => node === blocks.children[n] || (blocks.children[n] ? blocks.children[n].replaceWith(node) : blocks.append(node)));
    while (blocks.children.length > nodes.length) blocks.lastChild.remove();
    code.textContent = view.code;
  }

  whileShown(root, "augscope-lesson", ({ detail }) => {
    Object.assign(problem, { hidden: !detail.error, textContent: detail.error ?? "" });
    if (detail.blocks) show(detail);
    window.dispatchEvent(new CustomEvent("augscope-painted"));
  });

  function ask() {
    const choose = (n) => ((guess = n), ask(), send({ guess }));
    const verdict = guess === data.right ? "Right. " : guess >= 0 ? "Not quite. " : "";
    question.replaceChildren(
      el("h2", {}, data.lessons.find((lesson) => lesson.slug === slug).title), el("p.question", {}, data.question),
      guess === null
        ? el("div.guesses", {}, data.guesses.map((text, n) => button(null, text, "Make this your prediction.", () => choose(n))), button(null, "Just show me", "Skip the prediction.", () => choose(-1), { class: "skip" }))
        : el("div.message.verdict", { role: "status" }, el("b", {}, verdict), `The answer is “${data.guesses[data.right]}”.`));
    answer.hidden = controls.hidden = onward.hidden = guess === null;
  }

  function begin() {
    [slug, values, guess, moved, problem.hidden] = [data.slug, { ...data.values }, data.guess, false, true];
    live.drop("lesson");
    blocks.replaceChildren();
    const open = (lesson) => () => (send({ open: lesson.slug }), root.scrollIntoView({ block: "start" }));
    const next = data.lessons[data.lessons.findIndex((lesson) => lesson.slug === slug) + 1];
    contents.replaceChildren(...data.lessons.map((lesson) => button(null, lesson.title, "Open this lesson.", open(lesson), { "aria-current": String(lesson.slug === slug) })));
    controls.replaceChildren(el("b", {}, "Try it"), ...Object.entries(data.controls).map(([key, spec]) => control("Lesson", key, spec, values[key], (value, final) => {
      values[key] = value;
      moved = live.ask("lesson", data.scene, values) && !final;
      if (final) send({ values });
    })));
    onward.replaceChildren(button(null, "Continue on Build", "Open these steps on the Build page.", () => send({ values, build: true })),
      next ? button("on", next.title, "The next lesson.", open(next)) : "");
    ask();
  }

  return (next) => {
    data = next;
    if (data.slug !== slug) begin();
    if (!moved && JSON.stringify(data.values) === JSON.stringify(values)) show(data.view);
  };
});
