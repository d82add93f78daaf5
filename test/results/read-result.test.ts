import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { patchFile, readPatch } from "../../src/results/patch.ts";
import { readArtifact, readPost } from "../../src/results/read-result.ts";
import { bomb, CODE, FIX, FIXED, patchOf, TOKEN, zipOf } from "./given.ts";

const base64 = (bytes: string | Buffer) => Buffer.from(bytes).toString("base64");
const adding = (path: string, text = "x\n") => patchOf(path, null, text);
const header = (lines: string, path = "f") => `diff --git a/${path} b/${path}\n${lines}\n`;
const each = (why: string, ...patches: string[]) => patches.map((patch) => [why, patch]);

test.each([
  ...each("secret", adding("a.js", `const key = "${TOKEN}";\n`), adding(`${TOKEN}.txt`)),
  ...each(
    "protected",
    ...[".github/workflows/ci.yml", "docs/.vscode/tasks.json", ".gitmodules", ".mcp.json", ".git/config"].map(
      (path) => adding(path),
    ),
    ...["CLAUDE.md", "lib/claude.MD", "CLAUDE.local.md", "AGENTS.md", "ＡGENTS.md"].map((path) =>
      adding(path),
    ),
    patchOf("AGENTS.md", "x\n", null),
    "diff --git a/notes b/CLAUDE.md\nrename from notes\nrename to CLAUDE.md\n",
    "diff --git a/.env b/env\ncopy from .env\ncopy to env\n",
    'diff --git "a/\\056npmrc" "b/\\056npmrc"\nnew file mode 100644\n',
  ),
  ...each(
    "path",
    ...["../x", "a/../../x", "/etc/x", "a//b", "a\\b", "CLAUDE.md.", "GIT~1/config", "CLA\u200BUDE.md"].map(
      (path) => adding(path),
    ),
  ),
  ...each(
    "not_text",
    header("index 1..2 100644\nBinary files a/f and b/f differ"),
    header("index 1..2 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91"),
    header("old mode 100644\nnew mode 100755"),
    ...["100755", "120000", "160000"].map((mode) =>
      header(`new file mode ${mode}\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+x`),
    ),
    adding("f", "a\0b\n"),
  ),
  ...each(
    "invisible",
    ...["if (admin\u202E) {", "is\u200BAdmin", "x\u{E0041}", "a\rb", "a\n\uFEFFb", "\uFEFF\uFEFFa"].map(
      (text) => adding("a.js", `${text}\n`),
    ),
  ),
  ...each("too_large", Array.from({ length: 101 }, (_, n) => adding(`f${n}`)).join("")),
  ...each(
    "malformed",
    "I fixed it.",
    FIX + FIX,
    FIX.slice(0, -20),
    "--- a/f\n+++ b/f\n@@ nonsense @@\n-a\n+b\n",
  ),
])("a patch is refused as %s: %#", (why, patch) => {
  expect(readPatch(patch!)).toEqual({ refused: why });
});

test("a patch may take invisible characters out, and add a BOM, CRLF, emoji and Persian", () => {
  const plain = ["\uFEFFone\r\ntwo\r\n", "👩‍💻 ❤️\n", "می\u200Cخواهم\n"].map((text) => adding("a.txt", text));
  for (const patch of [...plain, patchOf("a.js", "\u200Ba\n\u202Eb\n", "\u200Ba\nb\n")])
    expect(readPatch(patch)).toHaveProperty("files");
});

test("one refused file refuses the whole patch, and taking a secret out is welcome", () => {
  expect(readPatch(FIX + adding("CLAUDE.md"))).toEqual({ refused: "protected" });
  expect(readPatch(patchOf("a.js", `${TOKEN}\n`, "none\n"))).toHaveProperty("files");
});

test("a patch saved with a BOM and CRLF gives the same file", () => {
  const saved = `\uFEFF${FIX.replaceAll("\n", "\r\n")}`;
  const { patch }: any = readArtifact(base64(zipOf({ "change.patch": saved })));
  expect(patchFile(base64(CODE["src/export.js"]), patch.files[0])).toEqual({ text: FIXED });
});

test("a file that is not UTF-8 is not rewritten", () => {
  const { files }: any = readPatch(FIX);
  const latin1 = Buffer.from(`${CODE["src/export.js"]}// é\n`, "latin1");
  expect(patchFile(base64(latin1), files[0])).toEqual({ refused: "not_text" });
});

test("what git writes of a change gives exactly the changed files", () => {
  const dir = mkdtempSync(join(tmpdir(), "airlock-patch-"));
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]) => execFileSync("git", args, { cwd: dir, env, encoding: "utf8" });
  const piece = fc.constantFrom("a\n", "b\n", "\n", "c\r\n", "-- x\n", "++ y\n", "@@ z\n", "\\ q\n", "é");
  const text = fc
    .tuple(fc.constantFrom("", "\uFEFF"), fc.array(piece, { maxLength: 12 }))
    .map(([mark, pieces]) => mark + pieces.join(""));
  const tree = fc.dictionary(fc.constantFrom("f", "d/g", "two words", "né.txt"), text, {
    noNullPrototype: true,
  });
  function stage(files: Record<string, string>): string {
    rmSync(join(dir, "w"), { recursive: true, force: true });
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, "w", path)), { recursive: true });
      writeFileSync(join(dir, "w", path), content);
    }
    git("add", "--all");
    return git("write-tree").trim();
  }
  git("init", "--quiet");
  const property = fc.property(tree, tree, (before, after) => {
    const patch = git("diff", stage(before), stage(after));
    fc.pre(patch !== "");
    const { files }: any = readPatch(patch);
    const made = { ...before };
    for (const { from, to } of files) if (from && from !== to) delete made[from.slice(2)];
    for (const file of files) {
      const { text: patched }: any = patchFile(base64(file.from ? before[file.from.slice(2)]! : ""), file);
      expect(patched).toBeDefined();
      if (file.to) made[file.to.slice(2)] = patched;
    }
    expect(made).toEqual(after);
  });
  try {
    fc.assert(property, { seed: 5, numRuns: 80 });
  } finally {
    rmSync(dir, { recursive: true });
  }
});

test.each([
  ["a bomb", bomb(), { answer: { refused: "too_large" } }],
  ["a bomb that says it is small", bomb(10), { refused: "malformed" }],
  ["a bomb that says it is empty", bomb(0), { refused: "malformed" }],
  ["no zip", Buffer.from("hello"), { refused: "malformed" }],
  [
    "too many files",
    zipOf(Object.fromEntries(Array.from({ length: 101 }, (_, n) => [n, ""]))),
    { refused: "too_large" },
  ],
  ["files in a folder", zipOf({ "result/answer.md": "Hi" }), { refused: "missing" }],
  ["empty files", zipOf({ "answer.md": "\n", "change.patch": "", "labels.json": "[]" }), {}],
  ["labels that are no list", zipOf({ "labels.json": '{"bug":1}' }), { labels: { refused: "malformed" } }],
  ["labels with a BOM", zipOf({ "labels.json": '\uFEFF["bug"]\r\n' }), { labels: { names: ["bug"] } }],
])("an artifact of %s", (_, zip, read) => {
  expect(readArtifact(base64(zip))).toEqual(read);
});

test.each([
  "",
  "[]",
  "{}",
  '{"status":"done"}',
  '{"status":"succeeded","labels":"bug"}',
  '{"status":"succeeded","comment":"x"}',
])("%j is no post of a result", (body) => expect(readPost(body).status).toBeUndefined());
