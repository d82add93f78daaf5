/** The start of a text, without half a surrogate pair at its end. */
export function startOf(text: string, length: number): string {
  if (text.length <= length) return text;
  return text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);
}

/** The text, or its start and an ellipsis. */
export function abridge(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** The largest number up to `most` that passes, or 0. */
export function largest(most: number, passes: (n: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (passes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Such as `1 item` or `2 items`. */
export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

const MOST_NAMED = 20;

/** Such as `a, b and 5 more`. */
export function firstFew(names: string[], between = ", ", beforeRest = " "): string {
  const rest = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(between) + (rest > 0 ? `${beforeRest}and ${rest} more` : "");
}
