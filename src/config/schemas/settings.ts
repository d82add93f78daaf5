import { z } from "zod";
import { bareName } from "../../gate/names.ts";
import type { Settings } from "../../gate/types/config.ts";
import { byType, laneName, matching, name, optional, repo, secret, url, withDefault } from "./fields.ts";
import { jiraDriver } from "./jira-driver.ts";

export const QUARANTINE_REPO = "airlock-quarantine";

const target = {
  repo: repo.transform(bareName).describe("The repository that receives the work order."),
  allow_public: withDefault(
    z.boolean(),
    false,
    "Lets private text go to this lane though its repo is public.",
  ),
};

const lane = byType([
  z.strictObject({
    type: z.literal("workflow_dispatch").describe("Starts a workflow that declares the input work_order."),
    ...target,
    workflow: matching(
      /^(?:[\w.-]+\.ya?ml|\d+)$/,
      "a workflow: write its file name alone, such as code.yml",
    ).describe("The workflow's file name, or its id."),
    ref: optional(
      matching(/^\S{1,255}$/, "a branch or tag"),
      "The branch or tag to run. Default: the default branch.",
    ),
  }),
  z.strictObject({
    type: z.literal("repository_dispatch").describe("Sends a repository_dispatch event."),
    ...target,
    event_type: z.string().min(1).max(100).describe("The type that workflows listen for."),
  }),
  z.strictObject({
    type: z.literal("issue").describe("Opens an issue that holds the work order."),
    ...target,
    labels: withDefault(z.array(z.string().min(1).max(50)).max(100), [], "Labels for that issue."),
  }),
  z.strictObject({
    type: z.literal("http").describe("Posts the work order, with a Standard Webhooks signature."),
    url: url.describe("Where to post."),
    secret,
  }),
]);

const source = z.strictObject({
  type: z
    .enum(["gitea", "cairn", "generic", "stripe", "slack"])
    .describe("How deliveries are verified and read."),
  secret,
});

const classifier = z.strictObject({
  secret,
  no_tools: z
    .literal(
      true,
      "must be true: a classifier reads untrusted text, so attest that its agent runs without tools",
    )
    .describe("Attests that the agent behind this credential runs without tools."),
  lanes: withDefault(z.array(laneName), [], "The only lanes that its releases can reach."),
  doorbell: optional(url, "Gets a signed count of the waiting items, at most once a minute."),
});

const notifier = byType([
  z.strictObject({
    type: z.literal("gotify").describe("A Gotify server."),
    url: url.describe("The server's address."),
    secret,
  }),
  z.strictObject({
    type: z.literal("apprise").describe("An Apprise API server."),
    url: url.describe("Its notify address."),
  }),
]);

const repoPattern = matching(/^(?:[\w-]+\/)?[\w.*-]{1,100}$/, 'a repository or a pattern, such as "docs-*"');

/** airlock.yml */
export const settingsSchema = z
  .strictObject({
    version: optional(z.literal(1), "The version of this format.").transform(() => undefined),
    quarantine: withDefault(
      z.strictObject({
        repo: withDefault(
          repo.transform(bareName),
          QUARANTINE_REPO,
          "The private repo where items are reviewed.",
        ),
        retention_days: withDefault(z.int().min(1).max(3650), 30, "Days until a held item expires."),
      }),
      {},
      "Where held items wait, and for how long.",
    ),
    settle_seconds: withDefault(
      z.int().min(0).max(86_400),
      60,
      "An outsider's change this close before an approval is not covered by it.",
    ),
    paused: withDefault(z.boolean(), false, "Holds everything that would be routed."),
    // Left empty it could mean all or none, so only a missing key has a default.
    repos: z
      .array(repoPattern.transform(bareName))
      .prefault(["*"])
      .describe("The watched repos. Patterns match public repos only; name a private one in full."),
    trackers: withDefault(z.record(repo, url), {}, "For each mirror, the address of its canonical tracker."),
    lanes: withDefault(z.record(laneName, lane), {}, "Where work orders can go, by name."),
    sources: withDefault(
      z.record(name(), source),
      {},
      "Webhook sources beside the built-in github, by name.",
    ),
    classifiers: withDefault(
      z.record(name(), classifier),
      {},
      "Agents without tools that review held items.",
    ),
    notify: withDefault(z.array(notifier).max(10), [], "Where counts of held items are sent."),
    poll: withDefault(
      z.strictObject({
        input_drivers: withDefault(z.array(jiraDriver).max(20), [], "One entry a Jira site."),
      }),
      {},
      "Sources that Airlock polls.",
    ),
  })
  .transform(({ trackers, ...rest }): Settings => ({
    ...rest,
    trackers: Object.fromEntries(Object.entries(trackers).map(([mirror, to]) => [bareName(mirror), to])),
  }));
