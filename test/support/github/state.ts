export interface User {
  id: number;
  login: string;
  type: "User" | "Bot" | "Organization";
  deleted?: true;
}

export interface Org extends User {
  members: Map<User, "admin" | "member">;
  teams: Map<string, { id: number; members: Set<User>; repos?: Map<Repo, Role> }>;
  /** What every member may do in every repo. Default: write. */
  base?: Role;
  /** Null while the App is not installed. */
  installation: number | null;
  /** The repo names that the installation covers; null for all. */
  selected: string[] | null;
  /** What the installation has accepted, where that is less than the App asks for. */
  granted?: Permissions;
}

export type Permissions = Record<string, string>;
export type Role = "read" | "triage" | "write" | "maintain" | "admin";
export type Visibility = "public" | "private" | "internal";
/** Null deletes a file. */
export type Files = Record<string, string | null>;

export interface Commit {
  sha: string;
  parent: string | null;
  message: string;
  /** Whatever its maker wrote. */
  author?: { name: string; email: string };
  files: Record<string, string>;
}

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
}

/** One move of a branch. */
export interface Activity {
  id: number;
  type: "branch_creation" | "push" | "force_push" | "pr_merge";
  branch: string;
  before: string;
  after: string;
  by: User;
  at: number;
}

export interface Fork {
  name: string;
  state: "public" | "private" | "deleted";
  parent: Repo;
  activity: Activity[];
}

export interface Repo {
  id: number;
  org: Org;
  name: string;
  visibility: Visibility;
  archived?: boolean;
  issuesOff?: boolean;
  /** File names. */
  /** As a private repo on a free plan. */
  noDrafts?: boolean;
  disabledWorkflows?: string[];
  defaultBranch: string;
  branches: Map<string, string>;
  /** Branches with classic protection, and the rules that rulesets put on each branch. */
  protectedBranches: Set<string>;
  rules: Map<string, { type: string; parameters?: object }[]>;
  commits: Map<string, Commit>;
  labels: Map<string, Label>;
  /** Issues, pull requests and discussions share one sequence: number N is at N - 1. */
  threads: Thread[];
  collaborators: Map<User, Role>;
  checkRuns: any[];
  /** Of files in the top folder, where it is not 100644. The same in every commit. */
  modes?: Record<string, string>;
  /** Oldest first. */
  activity: Activity[];
}

/** Anything that GraphQL calls a Comment. Times are epoch milliseconds. */
export interface Writing {
  id: number;
  nodeId: string;
  user: User;
  body: string | null;
  createdAt: number;
  /** When a review was begun, unseen by anyone else. */
  draftedAt?: number;
  updatedAt: number;
  edits: { by: User; at: number; deletedAt?: number }[];
  /** When the first revision was deleted from the edit history. */
  firstDeletedAt?: number;
}

export interface ThreadEvent {
  id: number;
  /** As REST names it. */
  event: string;
  actor: User;
  at: number;
  label?: string;
  rename?: { from: string; to: string };
  /** The base branches of `base_ref_changed`, or the commits of `head_ref_force_pushed`. */
  from?: string;
  to?: string;
}

export interface Thread extends Writing {
  type: "Issue" | "PullRequest" | "Discussion";
  repo: Repo;
  number: number;
  /** `acme/widgets#12` */
  ref: string;
  title: string;
  state: "open" | "closed";
  stateReason: string | null;
  closedAt: number | null;
  closedBy: User | null;
  locked: boolean;
  labels: string[];
  assignees: User[];
  comments: Comment[];
  events: ThreadEvent[];
  /** `fork` is the full name of the fork that has the branch. */
  pull?: {
    branch: string;
    sha: string;
    base: string;
    baseSha: string;
    fork: string | false;
    merged: boolean;
    draft?: boolean;
  };
  /** Deleted, or transferred to another repo. */
  gone?: true;
}

export interface Comment extends Writing {
  type: "IssueComment" | "PullRequestReview" | "PullRequestReviewComment" | "DiscussionComment";
  thread: Thread;
  commitId?: string;
  state?: string;
  path?: string;
  line?: number;
  replyTo?: Comment;
  /** The review, with no body, that GitHub makes around a lone review comment. */
  review?: Comment;
  /** The reason. */
  minimized?: string;
  resolved?: true;
  /** A deleted discussion comment stays, empty, while it has replies. */
  deletedAt?: number;
}

export interface Dispatch {
  type: "workflow_dispatch" | "repository_dispatch";
  repo: string;
  at: number;
  workflow?: string;
  ref?: string;
  inputs?: Record<string, string>;
  event_type?: string;
  client_payload?: any;
}

/** Who a request's token stands for. */
export type Caller =
  | { kind: "anonymous" }
  | { kind: "app" }
  | { kind: "user"; user: User; scopes: string[] }
  | { kind: "installation"; org: Org; id: number; permissions: Permissions; repos: string[] | null };

export interface App {
  id: number;
  slug: string;
  owner: Org;
  bot: User;
  permissions: Permissions;
  events: string[];
  privateKey: string;
  secret: string;
}

/** An answer other than success, thrown from anywhere below a route. */
export class Refusal extends Error {
  status: number;
  extra: object;
  headers: Record<string, string>;

  constructor(status: number, message = "Not Found", extra = {}, headers = {}) {
    super(message);
    this.status = status;
    this.extra = extra;
    this.headers = headers;
  }
}

export function found<T>(value: T | undefined | null | false): T {
  if (!value) throw new Refusal(404);
  return value;
}

export function validate(holds: unknown, field: string, code = "invalid"): void {
  if (!holds) throw new Refusal(422, "Validation Failed", { errors: [{ field, code }] });
}

export const fullName = (repo: Repo) => `${repo.org.login}/${repo.name}`;

export function threadAt(repo: Repo, number: number | string | undefined): Thread | undefined {
  const thread = repo.threads[Number(number) - 1];
  return thread?.gone ? undefined : thread;
}

export const covers = ({ org, name }: Repo) =>
  org.installation !== null && (org.selected?.includes(name) ?? true);
