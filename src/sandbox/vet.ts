import { MAX_EXPRESSION_BYTES } from "../gate/limits.ts";
import { sha256 } from "../gate/names.ts";
import type { Run } from "./scheduler.ts";

const REFUSED: [names: string, reason: string][] = [
  [
    "env ENV ARGS __prog_args __loc__ JQ_BUILD_CONFIGURATION get_jq_origin get_prog_origin",
    "a rule may not read the environment. Put the value in `params`",
  ],
  ["input inputs input_filename input_line_number", "a rule sees one delivery, as `.`"],
  [
    "now localtime strflocaltime",
    "a rule may not read the clock or the time zone. Use a time from the payload",
  ],
  ["halt halt_error", "a rule may not stop jq. Use `error` to fault, or `false` not to match"],
  ["debug stderr", "a rule may not print. Try it with `airlock route`"],
  ["modulemeta get_search_list", "a rule may not use modules. Write the function with `def`"],
];
const REASONS = new Map(REFUSED.flatMap(([names, reason]) => names.split(" ").map((name) => [name, reason])));
const REFUSED_WORD = new RegExp(String.raw`\b(?:${[...REASONS.keys()].join("|")})\b`, "g");

/**
 * Why the expression may not be a rule, or null.
 *
 * jq's own compiler tells a use of a refused word from a mention: the word is renamed wherever it stands, which
 * breaks a call, but no string, comment, field or key. The expression is compiled with no bracket around it, so
 * one that passes cannot close a bracket of the chain either.
 */
export async function vetExpression(expression: string, run: Run): Promise<string | null> {
  if (Buffer.byteLength(expression) > MAX_EXPRESSION_BYTES) {
    return `the expression is longer than ${MAX_EXPRESSION_BYTES} bytes: move lists to \`params\`, or split the rule`;
  }
  // jq would read a different text than the one that was checked.
  if (expression.includes("\0") || !expression.isWellFormed()) {
    return "the expression holds a NUL or half a surrogate pair: write it as a \\u escape in a jq string";
  }
  // No expression can hold its own hash, so none can define the new name.
  const suffix = `_${sha256(expression).slice(0, 24)}`;
  const source = `0, false, empty as $params |\n${expression.replace(REFUSED_WORD, `$&${suffix}`)}`;
  const outcome = await run({ source, params: "" }, { json: "", spent: 0 });
  if ("matched" in outcome) return null;
  if (outcome.cause !== "compile") return "the expression takes too much time or memory to compile";

  const [, problem = "it is not valid"] =
    /^jq: error: (.*?)(?: at <top-level>.*)?$/m.exec(outcome.message) ?? [];
  const [, sigil = "", name = ""] =
    new RegExp(`^(\\$?)(\\w+)${suffix}\\S* is not defined`).exec(problem) ?? [];
  if (REASONS.has(name)) return `\`${sigil}${name}\` is refused: ${REASONS.get(name)}`;
  const [, keyword] = /unexpected (import|include|module)\b/.exec(problem) ?? [];
  if (keyword) return `\`${keyword}\` is refused: ${REASONS.get("modulemeta")}`;
  const stray = problem.includes("INVALID_CHARACTER") ? describeStray(expression) : undefined;
  return `the expression does not compile: ${stray ?? problem.replaceAll(suffix, "")}`;
}

/** jq does not say which character it refuses, and one that was pasted from a page looks right. */
function describeStray(expression: string): string | undefined {
  const code = expression.replace(/"(?:[^"\\]|\\.)*"|#.*/g, "");
  const [stray] = /['\P{ASCII}]/u.exec(code) ?? [];
  if (!stray) return undefined;
  if (/\s/.test(stray)) return "a no-break or wide space stands where jq needs a plain one: retype it";
  const point = stray.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  return `jq takes the character ${stray} (U+${point}) only within plain double quotes`;
}
