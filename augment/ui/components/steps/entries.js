// Steps as a config lists them.

export const everyStep = (entries) => entries.flatMap((step) => [step, ...(step.branches ?? []).flatMap(everyStep)]);

// Equal for entries that differ only in the order of their keys, or in defaults that are spelt out.
export function canonical(entries) {
  return JSON.stringify(entries, (key, value) => {
    if ((key === "p" && value === 1) || (key === "enabled" && value)) return undefined;
    if (/^weights$|_classes$/.test(key) && !value.length) return undefined;
    return value?.op ? Object.fromEntries(Object.entries(value).sort()) : value;
  });
}

// Branches often hold the same steps in another order. Returns this step's equal in each of `branches`.
export function twinsOf(step, branches) {
  if (step.branches) return [];
  const settings = (entry) => canonical({ ...entry, id: null });
  return branches.flatMap((members) => members.find((other) => settings(other) === settings(step)) ?? []);
}

// A policy's inner steps have ids that begin with its own.
export const belongsTo = (id, step) => id === step.id || (!step.branches && id?.startsWith(`${step.id}.`));
