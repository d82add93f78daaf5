import type { Command } from "commander";
import { entry } from "../gate/names.ts";
import { BECAUSE } from "../gate/receipt.ts";
import { describeRefusals } from "../gate/result.ts";
import type { Explanation } from "../reports/explain.ts";
import { describeFate, describePart } from "./shared/item-words.ts";
import { connectServer, type ServerOptions, withServer } from "./shared/server.ts";
import { print, printJson } from "./shared/terminal.ts";

type Delivery = Explanation["deliveries"][number];

export function define(command: Command): void {
  withServer(command, "airlock explain https://github.com/acme/widgets/issues/12")
    .argument("<url>", "an issue, pull request, discussion, quarantine issue or Jira ticket; or OWNER/REPO#N")
    .option("--json", "print one JSON object")
    .action(async (url: string, options: ServerOptions) => {
      const owner = /^(?:https?:\/\/[^/]+\/)?([\w-]+)\/[\w.-]+[/#]/.exec(url)?.[1];
      const found = await (await connectServer(options, owner)).get<Explanation>("explain", { url });
      if (options.json) return printJson(found);

      const items = found.items.map(
        ({ id, part, reason, state, resolved_by }) =>
          `item ${id} (${describePart(part)}, ${reason}): ${describeFate(state, resolved_by)}`,
      );
      const orders = found.orders.map(({ id, lane, state, why, run, result }) => {
        const because = why && state === "stopped" ? `, because ${entry(BECAUSE, why) ?? why}` : "";
        const line = `order ${id} for the lane ${lane}: ${state}${because}${run ? ` (${run})` : ""}`;
        return [line, ...describeRefusals(result)].join("\n  ");
      });
      const fate = [...items, ...orders].join("\n");
      print(
        [...found.deliveries.map(describe), fate, `Next: ${found.next_step}`].filter(Boolean).join("\n\n"),
      );
    });
}

function describe(delivery: Delivery): string {
  const { at, kind, action, actor, disposition, reason, lane, label, command } = delivery;
  const asked = label ?? command;
  const who = (login: string | null, entry: string | null) =>
    `${login ?? "nobody"} (${entry ?? "on no list"})`;
  return [
    `${at}  ${kind}${action ? `.${action}` : ""}${asked ? ` ${JSON.stringify(asked)}` : ""}: ${disposition} ${disposition === "routed" ? `to ${lane}` : `(${reason})`}`,
    `  sender  ${who(actor.sender, delivery.sender_entry)}`,
    `  author  ${who(actor.author, delivery.author_entry)}`,
    `  rules   ${traceOf(delivery)}`,
    `  config  ${delivery.config_sha ?? "none"}`,
  ].join("\n");
}

function traceOf({ rules_passed, passed_ids, rule, fault }: Delivery): string {
  if (rules_passed === null) return "not reached";
  const passed =
    passed_ids?.map((id) => `${id}: no`) ?? (rules_passed > 0 ? [`${rules_passed} did not match`] : []);
  return [
    ...passed,
    rule === null ? "default action" : `${rule}: ${fault ? `fault (${fault})` : "match"}`,
  ].join(", ");
}
