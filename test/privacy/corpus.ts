import { readFileSync } from "node:fs";

const MARK = /⟦(email|phone|ssn):([^⟧]*)⟧/g;

/** The labelled lines of a file in this folder, each with what it must become. */
export function readCorpus(name: string) {
  const lines = readFileSync(new URL(name, import.meta.url), "utf8").split("\n");
  return lines
    .filter((line) => line && !line.startsWith("# "))
    .map((line) => ({
      kind: /⟦(\w+):/.exec(line)?.[1] ?? "engineering",
      text: line.replace(MARK, "$2"),
      expected: line.replace(MARK, "[$1]"),
    }));
}
