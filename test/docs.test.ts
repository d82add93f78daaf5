import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { parse, stringify } from "yaml";
import { parseCases } from "../src/config-repo/run-cases.ts";
import { jsonSchemas } from "../src/config/json-schemas.ts";
import { formatProblem, loadConfig } from "../src/config/load-config.ts";
import { createSandbox } from "../src/sandbox/sandbox.ts";
import { FILES } from "./config/samples.ts";

// A yaml block that starts with `# airlock.yml`, `# trust.yml`, `# rules.yml` or `# tests/NAME.yml` is loaded.
// It may use the lanes `code` and `triage`, and any lane, source or driver that a block on its page defines.

const sandbox = createSandbox();
afterAll(() => sandbox.close());

const pages = ["README.md", "CHANGELOG.md", ...readdirSync("docs").map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith(".md") && existsSync(page),
);
const examples = pages.flatMap((page) => {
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

/** As GitHub names the headings of a page. */
function anchorsOf(page: string): string[] {
  const headings =
    readFileSync(page, "utf8")
      .replace(/^ *```[^]*?^ *```/gm, "")
      .match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link within the project leads to a file, and to a heading in it", () => {
  const links = pages.flatMap((page) => {
    const targets = readFileSync(page, "utf8").match(/(?<=\]\()(?!https?:)[^)\s]+(?=\))/g) ?? [];
    return targets.map((target) => ({ page, target }));
  });
  const broken = links.filter(({ page, target }) => {
    const [path, anchor] = target.split("#");
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(20);
  expect(broken).toEqual([]);
});

const commands = readdirSync("src/cli").filter(
  (file) => file.endsWith(".ts") && !["main.ts", "program.ts"].includes(file),
);

test.each(commands)("the help of %s, and of each command under it, has an example", async (file) => {
  const command = new Command(file.replace(".ts", ""));
  (await import(`../src/cli/${file}`)).define(command);
  for (const each of [command, ...command.commands]) {
    let help = "";
    each.configureOutput({ writeOut: (text) => void (help += text) }).outputHelp();
    expect(help).toMatch(new RegExp(`Examples?:\\n.*airlock (\\w+ )?${each.name()}\\b`));
  }
});
