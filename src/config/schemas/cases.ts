import { z } from "zod";
import { PERMISSIONS } from "../../gate/types/config.ts";
import { HOLD_REASONS } from "../../gate/types/decision.ts";
import { laneName, listOf, matching, name, optional, repo, withDefault } from "../../schema/fields.ts";

export const MAX_CASES = 500;

const account = matching(/^@?\S{1,256}$/, "a login").transform((login) => login.replace(/^@/, ""));

/** The short way to write an event on GitHub, Gitea or Jira. */
const short = {
  action: optional(
    z.string(),
    "Default: opened; created for a comment; submitted for a review; labeled with label.",
  ),
  sender: optional(account, "Who acted. A login that ends in [bot] is a bot."),
  sender_id: optional(z.int().min(1), "The sender's numeric id, if trust.yml lists it by id."),
  sender_teams: optional(z.array(z.string()), "The teams that the sender is in."),
  sender_permission: optional(z.enum(PERMISSIONS), "What the sender may do in the repo."),
  author: optional(account, "Who wrote the issue, pull request or discussion. Default: the sender."),
  comment_author: optional(account, "Who wrote the comment or review. Default: the sender."),
  repo: optional(repo, "Default: one that repos watches."),
  title: optional(z.string(), "The thread's title."),
  body: optional(z.string(), "The comment or review if the event has one, else the thread's body."),
  label: optional(z.string(), "The label that this event changed."),
  labels: optional(z.array(z.string()), "The other labels on the thread."),
  pull_request: optional(z.boolean(), "For issue_comment: the thread is a pull request."),
  sender_roles: optional(z.array(z.string()), "On Jira: the sender's project roles."),
  status: optional(z.string(), "On Jira: the name of the issue's status."),
  status_category: optional(z.enum(["new", "indeterminate", "done"]), "On Jira: that status's category."),
  previous_status: optional(z.string(), "On Jira: the name of the status that the issue left."),
  assignee: optional(account, "On Jira: the assignee's account id."),
  components: optional(z.array(z.string()), "On Jira: the issue's components."),
};

const testCase = z
  .strictObject({
    name: z.string().min(1).max(200).describe("What the case shows."),
    source: withDefault(name(), "github", "The source's name."),
    event: withDefault(z.string().min(1), "issues", "The event name."),
    ...short,
    payload: optional(
      z.record(z.string(), z.unknown()),
      "The whole body; with sender, fields to lay over it.",
    ),
    released_by: optional(
      matching(/^(?:human|classifier):\S+$/, "human:LOGIN or classifier:NAME"),
      "Decides the event as a release from quarantine by human:LOGIN or classifier:NAME.",
    ),
    thread_lane: optional(laneName, "The lane that the thread continues in."),
    expect: z
      .strictObject({
        disposition: optional(z.enum(["routed", "dropped", "quarantined", "faulted"]), "How it ends."),
        lane: optional(laneName, "The lane that it is routed to."),
        rule: name().nullable().optional().describe("The rule that decides it; null for none."),
        reason: optional(
          z.enum([...HOLD_REASONS, "ignored", "blocked", "unwatched_repo", "command"]),
          "Why it is held or dropped.",
        ),
        author_trusted: optional(z.boolean(), "Whether all its text is by trusted authors."),
      })
      .refine((expected) => Object.values(expected).some((value) => value !== undefined), "expects nothing")
      .describe("The decision. Only the keys given are compared."),
  })
  .refine(
    (given) => given.sender ?? (given.payload && Object.keys(short).every((key) => !(key in given))),
    "needs a sender, or else a payload and none of the short keys",
  );

/** One of a user's own tests: an event, and the decision that they expect. */
export type Case = z.output<typeof testCase>;

/** A file in tests/ */
export const casesSchema = z.strictObject({
  cases: listOf(testCase, "Events, each with the decision that you expect.", MAX_CASES),
});
