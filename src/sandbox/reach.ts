import { entry } from "../gate/names.ts";

// jq spends most of its time parsing the payload, and most rules read a few fields of it, or none.

/** The part of a value that rules can observe: all of it, or some of its members. */
export type Reach = "all" | Map<string, Reach>;

interface Bracket {
  /** The word or sign that opened it. */
  opener: string;
  /** Whether `.` can be the envelope at its start, and at this point. */
  startsAtRoot: boolean;
  atRoot: boolean;
  /** The next `|` ends an `as`, and so leaves `.` alone. */
  binding?: boolean;
  /** It had its `;`, or its `else`. */
  divided?: boolean;
}

const TOKEN =
  /\s+|(?:\.[A-Za-z_]\w*)+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|\$\w+|(?:any|all|IN|first|isempty)\(|@?\w+|[-+*/%|=!<>]=|\/\/=?|[^]/y;
const STRING_PART = /(?:[^"\\]|\\[^(])*("|\\\()/y;
const COMMENT = /[^\n\\]*(?:\n|$)/y;
/** Tokens that never look at `.` themselves. */
const BLIND = /^(?:\s|[$\d]|\.\d|(?:true|false|null|empty|and|or|try|catch|[-+*/%<>,?:]|[=!<>]=|\/\/)$)/;
/** With two arguments, these hand `.` only to the first (`IN` to both). With one, they read it. */
const TWO_ARGUMENTS = /^(?:any|all|IN)\($/;

/** What the expressions, which must compile, can observe of an envelope. Any doubt gives "all". */
export function findReach(expressions: string[]): Reach {
  const reach = new Map<string, Reach>();
  for (const expression of expressions) {
    const paths = findPaths(expression);
    if (!paths) return "all";
    for (const path of paths) extend(reach, path);
  }
  return reach;
}

export function narrow(value: unknown, reach: Reach): unknown {
  if (reach === "all" || !isRecord(value)) return value;
  return Object.fromEntries([...reach].map(([key, inner]) => [key, narrow(entry(value, key), inner)]));
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !("toJSON" in value);
}

function extend(reach: Map<string, Reach>, [key = "", ...rest]: string[]): void {
  const inner = rest.length === 0 ? "all" : (reach.get(key) ?? new Map<string, Reach>());
  reach.set(key, inner);
  if (inner !== "all") extend(inner, rest);
}

/**
 * While `.` is the envelope, only `.a.b` paths and blind tokens are accepted. No output can then depend on
 * anything but those paths, so whatever follows a `|` is free to do as it likes.
 */
function findPaths(expression: string): string[][] | null {
  const paths: string[][] = [];
  const outer: Bracket[] = [];
  let bracket: Bracket = { opener: "", startsAtRoot: true, atRoot: true };
  let position = 0;

  const read = (pattern: RegExp) => {
    pattern.lastIndex = position;
    const match = pattern.exec(expression);
    position = match ? pattern.lastIndex : Infinity;
    return match;
  };
  const open = (opener: string) => {
    outer.push(bracket);
    bracket = { opener, startsAtRoot: bracket.atRoot, atRoot: bracket.atRoot };
  };
  const readString = () => read(STRING_PART)?.[1] === "\\(" && open('"');

  while (position < expression.length) {
    const token = read(TOKEN)?.[0] ?? "";
    if (token === '"') readString();
    else if (token === "#") read(COMMENT);
    else if (/^(?:[)\]}]|end)$/.test(token)) {
      const { opener, startsAtRoot, divided } = bracket;
      // `if` with no `else` gives `.` back. A keyword as an object's key would confuse the count.
      if ((token === "end") !== (opener === "if")) return null;
      if (startsAtRoot && !divided && (opener === "if" || TWO_ARGUMENTS.test(opener))) return null;
      bracket = outer.pop() ?? bracket;
      if (opener === '"') readString();
    } else if (/^(?:;|then|elif|else)$/.test(token)) {
      if (token !== ";" && bracket.opener !== "if") return null;
      bracket.atRoot = bracket.startsAtRoot && !/^(?:any|all)\($/.test(bracket.opener);
      bracket.divided = token === ";" || token === "else";
    } else if (token === "def") return null;
    else if (token === "as") bracket.binding = true;
    else if (token === "|") {
      bracket.atRoot &&= bracket.binding === true;
      bracket.binding = false;
    } else if (/(?:[([{]|^if)$/.test(token)) {
      if (bracket.atRoot && token === "{") return null;
      open(token);
    } else if (bracket.atRoot) {
      if (/^\.[A-Za-z_]/.test(token)) paths.push(token.slice(1).split("."));
      else if (!BLIND.test(token)) return null;
    }
  }
  return position === expression.length && outer.length === 0 ? paths : null;
}
