import type { Artifact, WorkflowRun } from "./runs.ts";
import type { App, Caller, Comment, Dispatch, Fork, Org, Repo, Thread, User } from "./state.ts";

export class World {
  app!: App;
  /** The origin of the stand-in's own server. */
  url = "";
  now: () => number;
  /** Sends a webhook, if the App would get it. */
  emit: (event: string, org: Org, repo: Repo | null, by: User, payload: () => object) => void = () => {};
  users = new Map<string, User>();
  orgs = new Map<string, Org>();
  repos = new Map<string, Repo>();
  forks = new Map<string, Fork>();
  /** GraphQL gives LF where webhooks and REST have CRLF. */
  graphqlLf = false;
  nodes = new Map<string, Thread | Comment>();
  /** The files of the trees that were listed, by their SHA. */
  blobs = new Map<string, string>();
  trees = new Map<string, Record<string, string>>();
  tokens = new Map<string, Caller>();
  dispatches: Dispatch[] = [];
  runs: WorkflowRun[] = [];
  artifacts: Artifact[] = [];
  /** False is an older Enterprise Server, whose dispatch does not tell the run. */
  runDetails = true;
  /** Every answer has a deprecation header. */
  deprecated = false;
  /** How many requests named no API version. */
  unversioned = 0;
  /** Manifests posted to the registration page, by their one-time code. */
  manifests = new Map<string, any>();
  /** The id of the next thread or comment, and the SHA of the next commit. */
  pinned: { id?: number; sha?: string } = {};
  #lastId = 1000;

  constructor(now: () => number) {
    this.now = now;
  }

  nextId(): number {
    return ++this.#lastId;
  }

  takePinned<K extends "id" | "sha">(key: K): World["pinned"][K] {
    const value = this.pinned[key];
    delete this.pinned[key];
    return value;
  }

  /** The account with this login, made on first mention. */
  user(login: string): User {
    const key = login.toLowerCase();
    const bot = login.endsWith("[bot]") || login === "Copilot";
    if (!this.users.has(key)) {
      const id = login === "Copilot" ? 198982749 : this.nextId();
      this.users.set(key, { id, login, type: bot ? "Bot" : "User" });
    }
    return this.users.get(key)!;
  }

  org(login: string): Org {
    return need(this.orgs.get(login.toLowerCase()), `organisation ${login}`);
  }

  repo(name: string): Repo {
    return need(this.repos.get(name.toLowerCase()), `repo ${name}`);
  }

  thread(target: string | { ref: string }): Thread {
    const ref = typeof target === "string" ? target : target.ref;
    const [repo, number] = ref.split("#");
    return need(this.repo(repo!).threads[Number(number) - 1], ref);
  }

  comment(target: number | { id: number }): Comment {
    const id = typeof target === "number" ? target : target.id;
    return need(this.nodes.get(nodeId(id)) as Comment, `comment ${id}`);
  }
}

export const nodeId = (id: number) => `N_kwDO${id}`;

function need<T>(value: T | undefined, what: string): T {
  if (!value) throw new Error(`the GitHub stand-in has no ${what}`);
  return value;
}
