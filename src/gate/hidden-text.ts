import { BUDGET, estimateCost } from "./hidden/cost.ts";
import { applyCuts, type Cut, type Kind } from "./hidden/cut.ts";
import { findCuts } from "./hidden/markdown.ts";
import { removeInvisible } from "./invisible.ts";

/** Everything that Markdown can hide begins on or after a line with one of these. */
const COULD_HIDE =
  /<[a-z!?/]|[[|]|&(?:#|[a-z]{2,31};)|(?:```|~~~)(?!$|[`~]{0,9}\r?\n|(?!mermaid)[\w+#.-]{1,24}\r?\n)|\\(?:[hv]?phantom|(?:text)?color)/i;
const PASSES = 6;
const CUT_NOTICE = "⟦The rest was removed: it has too much markup to check for hidden text.⟧";

/**
 * Removes what a reader of the rendered text cannot see, and names the kinds that were found. All else stays
 * byte for byte. The result has nothing left to remove.
 */
export function removeHidden(text: string, format: "markdown" | "plain"): { text: string; hidden: string[] } {
  const hidden = new Set<Kind>();
  let budget = BUDGET;

  // A cut can join its two sides into new markup, so the text is read again until nothing changes.
  for (let pass = 1; ; pass++) {
    // The markup is read as the reviewer's browser got it: an invisible character can decide what is code.
    let shown = text;
    if (format === "markdown" && COULD_HIDE.test(text)) {
      budget -= estimateCost(text);
      const cuts = pass <= PASSES && budget >= 0 ? tryFindCuts(text) : [cutUnchecked(text)];
      for (const { kind } of cuts) hidden.add(kind);
      shown = applyCuts(text, cuts);
    }
    const visible = removeInvisible(shown);
    if (visible !== shown) hidden.add("invisible characters");
    if (visible === text) return { text, hidden: [...hidden] };
    text = visible;
  }
}

function tryFindCuts(text: string): Cut[] {
  try {
    return findCuts(text);
  } catch {
    return [cutUnchecked(text)];
  }
}

function cutUnchecked(text: string): Cut {
  const start = text.lastIndexOf("\n", text.search(COULD_HIDE)) + 1;
  return { start, end: text.length, kind: "markup too complex to check", leave: CUT_NOTICE };
}
