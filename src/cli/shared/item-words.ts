// An item in the words of the docs. With --json, commands print the stored ones.

export function describePart(part: string): string {
  return part === "head" ? "opening post" : part;
}

export function describeFate(state: string, by: string | null): string {
  const who = by ? ` by ${by.replace(/^human:/, "").replace(/^classifier:/, "the classifier ")}` : "";
  return state === "promoted" ? `approved on the thread${who}` : `${state}${who}`;
}
