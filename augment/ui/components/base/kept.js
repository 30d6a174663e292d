// How things are looked at is kept in the browser, which may refuse to keep anything.
export function recall(name, otherwise) {
  try {
    return JSON.parse(localStorage.getItem(`augscope-${name}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function keep(name, value) {
  try {
    localStorage.setItem(`augscope-${name}`, JSON.stringify(value));
  } catch {
    // It then lasts until the next reload.
  }
}
