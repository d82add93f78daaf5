// A sandbox by process: one gojq a delivery with all the rules in one program, two at a time, and one commit.
import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { Webhooks } from "@octokit/webhooks";
import { PARAMS, tenRules } from "../rules.ts";
import { listen, openJournal } from "./shared.ts";

const store = openJournal();
const webhooks = new Webhooks({ secret: process.env.WEBHOOK_SECRET! });
const program = `${tenRules()
  .map(({ id, expr }, n) => `${n ? "elif" : "if"} (${expr}) then "${id}"`)
  .join(" ")} else null end`;
const turns: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()];
let next = 0;

function evaluate(envelope: object): Promise<string> {
  const child = spawn("gojq", ["-r", "--argjson", "params", JSON.stringify(PARAMS), program], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  child.stdin.end(JSON.stringify(envelope));
  return text(child.stdout);
}

async function receive(body: string, headers: Record<string, any>): Promise<number> {
  if (!(await webhooks.verify(body, headers["x-hub-signature-256"]))) return 401;
  const payload = JSON.parse(body);
  const { action, issue, label, repository, sender } = payload;
  const subject = {
    type: "issue",
    action,
    repo: repository.full_name,
    title: issue.title,
    label: label?.name ?? null,
    command: null,
  };
  const envelope = {
    kind: headers["x-github-event"],
    payload,
    subject,
    actor: { sender: sender.login, trusted: true },
    release: null,
  };
  const slot = next++ % turns.length;
  const rule = (await (turns[slot] = turns[slot]!.then(() => evaluate(envelope)))).trim();
  store(headers["x-github-delivery"], rule, body);
  return rule === "own-issue" ? 202 : 500;
}

listen((request, response) => {
  void text(request).then(async (body) => response.writeHead(await receive(body, request.headers)).end());
});
