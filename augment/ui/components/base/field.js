// A field for a whole number. Python reads what was typed, and says what to show and what is wrong with it.
import { el } from "./dom.js";

export function numberField(label, help, commit) {
  let typing = false;
  const finish = () => {
    if (typing) commit(input.value);
    typing = false;
  };
  const input = el("input.whole", {
    type: "text",
    inputmode: "numeric",
    "aria-label": label,
    title: help,
    oninput: () => {
      typing = true;
    },
    onblur: finish,
    onkeydown: (event) => event.key === "Enter" && finish(),
  });
  input.show = ({ text, problem }) => {
    if (!typing) input.value = text;
    input.ariaInvalid = String(Boolean(problem));
  };
  return input;
}
