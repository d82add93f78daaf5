import { existsSync, readdirSync, readFileSync } from "node:fs";
import { parse, stringify } from "yaml";
import { parseCases } from "../src/config/cases.ts";
import { jsonSchemas } from "../src/config/json-schemas.ts";
import { formatProblem, loadConfig } from "../src/config/load-config.ts";
import { createSandbox } from "../src/sandbox/sandbox.ts";
import { FILES } from "./config/samples.ts";

// A yaml block that starts with `# airlock.yml`, `# trust.yml`, `# rules.yml` or `# tests/NAME.yml` is loaded.
// It may use the lanes `code` and `triage`, and any lane, source or driver that a block on its page defines.

const sandbox = createSandbox();
afterAll(() => sandbox.close());

const pages = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)];
const examples = pages
  .filter((page) => page.endsWith(".md") && existsSync(page))
  .flatMap((page) => {
    const pattern = /^( *)```ya?ml\n( *# ((?:airlock|trust|rules|tests\/[\w-]+)\.yml)[^]*?)^ *```/gm;
    const blocks = [...readFileSync(page, "utf8").matchAll(pattern)];
    return blocks.map(([, , text, file], index) => ({ page, number: index + 1, file: file!, text: text! }));
  });

function settingsOf(page: string): string {
  const own = examples.filter((each) => each.page === page && each.file === "airlock.yml");
  const all = [FILES["airlock.yml"], ...own.map(({ text }) => text)].map((text) => parse(text) ?? {});
  const merged = (key: string) => Object.assign({}, ...all.map((settings) => settings[key]));
  return stringify({ lanes: merged("lanes"), sources: merged("sources"), poll: merged("poll") });
}

test.each(examples)("example $number of $page is a valid $file", async ({ page, file, text }) => {
  const settings = settingsOf(page);
  const own = file === "airlock.yml" ? stringify({ lanes: parse(settings).lanes, ...parse(text) }) : text;
  const files = { "airlock.yml": settings, [file]: own };
  const { problems } = await loadConfig(files, sandbox.vet);
  expect([...problems, ...parseCases(files).problems].map(formatProblem)).toEqual([]);
});

test("docs/config.md has every option", () => {
  const options = new Set<string>();
  JSON.stringify(jsonSchemas(), (key, value) => {
    if (key === "properties") for (const name of Object.keys(value)) options.add(name);
    return value;
  });
  const reference = readFileSync("docs/config.md", "utf8");
  expect(options).toContain("allowed_fields");
  expect([...options].filter((name) => !new RegExp(`[\`.]${name}[\`.]`).test(reference))).toEqual([]);
});
