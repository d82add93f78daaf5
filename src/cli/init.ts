import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Option, type Command } from "commander";
import { readConfigRepo } from "../config/operator.ts";
import { QUARANTINE_REPO } from "../config/schemas/settings.ts";
import { describeError, Failure } from "../gate/errors.ts";
import { fold } from "../gate/names.ts";
import { count } from "../text/shorten.ts";
import { createLabels } from "./init/create-labels.ts";
import { createRepos, failing, readMaintainer } from "./init/create-repos.ts";
import { AGENTS_REPO, scaffold } from "./init/scaffold.ts";
import { parseAccount, parseAccounts } from "./shared/arguments.ts";
import { readEnvironment } from "./shared/environment.ts";
import { maintainerClient } from "./shared/github.ts";
import { listPacks } from "./shared/package-files.ts";
import { print, printJson, WrongCall } from "./shared/terminal.ts";

interface Options {
  pack: string;
  org?: string;
  trust?: string[];
  json?: true;
}

export function define(command: Command): void {
  command
    .argument("[dir]", "the folder to write; needs no token and no network")
    .addOption(
      new Option("--pack <name>", "the rules to start from").choices(listPacks()).default("public-mirror"),
    )
    .option(
      "--org <name>",
      "create the private repos in this organisation, or in your own account",
      parseAccount,
    )
    .option("--trust <logins>", "logins to trust, with commas; --org adds your own", parseAccounts)
    .option("--json", "print what was written as JSON")
    .addHelpText(
      "after",
      "\nExamples:\n  airlock init my-config --trust ada\n  GITHUB_TOKEN=$(gh auth token) airlock init --org acme",
    )
    .action(async (dir: string | undefined, options: Options) => {
      if (dir && !options.org) return initFolder(dir, options);
      if (options.org && !dir) return initRepos(options.org, options);
      throw new WrongCall(
        "give either a folder (airlock init my-config) or an organisation (airlock init --org acme)",
      );
    });
}

function initFolder(dir: string, { pack, trust = [], json }: Options): void {
  const made = scaffold(pack, trust);
  const files = [
    ...Object.entries(made.config).map(([path, text]) => ({ path: join(dir, path), text })),
    ...Object.entries(made.agents).map(([path, text]) => ({ path: join(dir, AGENTS_REPO, path), text })),
  ];
  const taken = files.find(({ path }) => existsSync(path));
  if (taken)
    throw new WrongCall(`${taken.path} already exists, so nothing was written. Choose another folder.`);
  for (const { path, text } of files) {
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: "wx" });
    } catch (error) {
      throw new Failure(`cannot write ${path} (${describeError(error)}). Choose another folder.`);
    }
  }

  const paths = files.map(({ path }) => path);
  if (json) return printJson({ pack, lanes: made.lanes, files: paths });
  print(`Wrote a config with the rule pack ${pack} and ${describeLanes(made.lanes)}:
${paths.map((path) => `  ${path}`).join("\n")}

Next:
  1. ${trust.length > 0 ? "Review" : "No one is trusted yet: add your login to"} ${join(dir, "trust.yml")}
  2. airlock check ${dir}
  3. Push ${join(dir, AGENTS_REPO)} to a repo of that name, and the rest to ${readConfigRepo(readEnvironment())}.
     Create ${QUARANTINE_REPO}. All three must be private.${made.labels.length > 0 ? `\n  4. Create the labels ${made.labels.join(", ")} in the repos that it should watch.` : ""}

Or skip these steps: airlock init --org ORG creates the repos and labels, from fresh files.`);
}

async function initRepos(owner: string, { pack, trust = [], json }: Options): Promise<void> {
  const env = readEnvironment();
  const client = maintainerClient(env);
  const login = await readMaintainer(client);
  const made = scaffold(pack, [login, ...trust]);
  const personal = fold(owner) === fold(login);
  // The config comes last: a running server adopts it at once, and needs the other two.
  const repos = await createRepos(client, owner, personal, [
    {
      name: QUARANTINE_REPO,
      description: "Text that Airlock holds for review. Keep this repo private.",
      files: {},
    },
    { name: AGENTS_REPO, description: "The workflows that Airlock's lanes start.", files: made.agents },
    { name: readConfigRepo(env), description: "Airlock's lanes, trust and rules.", files: made.config },
  ]);
  const labels = await createLabels(client, owner, personal, made.labels).catch(
    failing("list the public repos"),
  );

  if (json) return printJson({ pack, lanes: made.lanes, trusted: made.logins, repos, labels });
  const labelled =
    labels.repos > 0
      ? `\nThe labels ${labels.names.join(", ")} are in ${count(labels.repos, "public repo")}.`
      : "";
  const refused =
    labels.refused.length > 0
      ? `\nGitHub refused the labels in ${labels.refused.join(", ")}. Run the same command again, or create them there.`
      : "";
  print(`Set up the rule pack ${pack} and ${describeLanes(made.lanes)}, trusting ${made.logins.join(", ")}:
${repos.map((url) => `  ${url}`).join("\n")}${labelled}${refused}

Next:
  1. See that the App is installed on these repos, and on those that it should watch.
  2. airlock serve
  3. airlock doctor, in a second terminal`);
}

function describeLanes(lanes: string[]): string {
  return `the lane${lanes.length === 1 ? "" : "s"} ${lanes.join(", ")}`;
}
