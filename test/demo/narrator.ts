import { styleText } from "node:util";

const WIDTH = 92;
const coloured = process.stdout.isTTY && !process.env.NO_COLOR;

type Style = "bold" | "dim" | "cyan" | "green" | "yellow";
const paint = (style: Style, text: string) => (coloured ? styleText(style, text) : text);

/** Breaks long lines at spaces, and keeps each one's indentation. */
function wrap(text: string): string[] {
  return text.split("\n").flatMap((line) => {
    const indent = " ".repeat(/^ *(- )?/.exec(line)![0].length);
    const pieces = line.match(new RegExp(`.{1,${WIDTH}}(?: |$)|\\S+ ?`, "g")) ?? [""];
    return pieces.map((piece, n) => (n > 0 ? indent : "") + piece.trimEnd());
  });
}

export function heading(text: string): void {
  console.log(`\n${paint("bold", text)}\n${paint("dim", "─".repeat(text.length))}`);
}

export function say(text: string): void {
  console.log(wrap(text).join("\n"));
}

/** What Airlock did about it. */
export function outcome(text: string, good = false): void {
  console.log(paint(good ? "green" : "yellow", `  → ${wrap(text).join("\n    ")}`));
}

export function show(caption: string, text: string): void {
  const lines = wrap(text).map((line) => `${paint("dim", "  │")} ${line}`.trimEnd());
  console.log(
    ["", `${paint("dim", "  ┌")} ${paint("cyan", caption)}`, ...lines, paint("dim", "  └"), ""].join("\n"),
  );
}

/** One member a line, with short objects kept on theirs. */
export function json(value: unknown, indent = ""): string {
  const flat = JSON.stringify(value, null, 1).replace(/\n */g, " ");
  if (typeof value !== "object" || !value || Array.isArray(value) || flat.length + indent.length < WIDTH - 20)
    return flat;
  const members = Object.entries(value).map(
    ([key, each]) => `${indent}  "${key}": ${json(each, `${indent}  `)}`,
  );
  return `{\n${members.join(",\n")}\n${indent}}`;
}
