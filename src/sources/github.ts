import { readForge, type Shape, shapeOf } from "./forge.ts";
import { issueMember } from "./issue-member.ts";
import type { Source } from "./source.ts";

export const GITHUB_PATH = "/api/github/webhooks";

const SHAPES = {
  issues: { thread: "issue" },
  issue_comment: { thread: "issue", reply: "comment" },
  pull_request: { thread: "pull_request" },
  pull_request_review: { thread: "pull_request", reply: "review" },
  pull_request_review_comment: { thread: "pull_request", reply: "review_comment" },
  discussion: { thread: "discussion" },
  discussion_comment: { thread: "discussion", reply: "comment" },
} satisfies Record<string, Shape>;

export const INTAKE_EVENTS = Object.keys(SHAPES) as (keyof typeof SHAPES)[];

export const githubSource: Source = {
  thread: "live",
  trust: ["logins", "ids", "contributors", "bots_may_promote", "teams", "permission", "bots"],
  forge: true,
  signed: true,
  members: issueMember,
  read: (request) => readForge(request, shapeOf(SHAPES, request.kind), true),
};
