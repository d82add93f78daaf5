import { createHmac, randomUUID } from "node:crypto";
import { request } from "node:http";
import { readBody } from "../read-body.ts";
import { orgJson, repoJson, userJson } from "./shapes.ts";
import { covers } from "./state.ts";
import { nodeId, type World } from "./world.ts";

export interface Delivery {
  guid: string;
  event: string;
  action: string | null;
  installationId: number | null;
  repositoryId: number | null;
  body: string;
  headers: Record<string, string>;
}

/** Status 0: nothing was sent, or nothing came back. */
export interface Answer {
  status: number;
  body: string;
}

export interface Attempt {
  id: bigint;
  delivery: Delivery;
  at: number;
  status: number;
  redelivery: boolean;
}

const NO_ANSWER: Answer = { status: 0, body: "" };

export class Webhooks {
  url: string | undefined;
  mode: "send" | "hold" | "lose" = "send";
  patience = 10_000;
  held: Delivery[] = [];
  /** The App's delivery log, oldest first. */
  attempts: Attempt[] = [];
  #world: World;
  #caught: Delivery[] | undefined;
  #inFlight = new Set<Promise<unknown>>();

  constructor(world: World) {
    this.#world = world;
    world.emit = (event, org, repo, by, payload) => {
      const subscribed = event.startsWith("installation") || world.app.events.includes(event);
      if (!subscribed || org.installation === null || (repo && !covers(repo))) return;
      const delivery = this.sign(event, {
        installation: { id: org.installation, node_id: nodeId(org.installation) },
        ...payload(),
        ...(repo && { repository: repoJson(repo) }),
        organization: orgJson(org),
        sender: userJson(by),
      });
      if (this.#caught) this.#caught.push(delivery);
      else void this.post([delivery]);
    };
  }

  sign(event: string, payload: any, guid: string = randomUUID()): Delivery {
    const body = JSON.stringify(payload);
    const headers = {
      "content-type": "application/json",
      "user-agent": "GitHub-Hookshot/044aadd",
      "x-github-event": event,
      "x-github-delivery": guid,
      "x-github-hook-installation-target-type": "integration",
      "x-hub-signature-256": `sha256=${createHmac("sha256", this.#world.app.secret).update(body).digest("hex")}`,
    };
    const ids = {
      installationId: payload.installation?.id ?? null,
      repositoryId: payload.repository?.id ?? null,
    };
    return { guid, event, action: payload.action ?? null, ...ids, body, headers };
  }

  /** Runs a change and takes its deliveries, unsent. */
  catch<T>(change: () => T): [T, Delivery[]] {
    const outer = this.#caught;
    const caught = (this.#caught = []);
    try {
      return [change(), caught];
    } finally {
      this.#caught = outer;
    }
  }

  /** Treats new deliveries, in order, as the mode says. */
  post(deliveries: Delivery[]): Promise<Answer[]> {
    if (this.#caught || this.mode === "hold") {
      (this.#caught ?? this.held).push(...deliveries);
      return Promise.resolve([]);
    }
    if (this.mode === "lose" || !this.url) {
      // With no address the App is not running yet, so there is nothing to catch up on.
      if (this.mode === "lose") for (const delivery of deliveries) this.#log(delivery, 0, false);
      return Promise.resolve([]);
    }
    return this.#track(async () => {
      const answers = [];
      for (const delivery of deliveries) answers.push(await this.send(delivery));
      return answers;
    });
  }

  send(delivery: Delivery, { url = this.url, redelivery = false } = {}): Promise<Answer> {
    return this.#track(async () => {
      const answer = url ? await postOnce(url, delivery, this.patience) : NO_ANSWER;
      this.#log(delivery, answer.status, redelivery);
      return answer;
    });
  }

  redeliver(delivery: Delivery): void {
    if (this.mode === "lose") this.#log(delivery, 0, true);
    else void this.send(delivery, { redelivery: true });
  }

  async idle(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.all(this.#inFlight);
  }

  #track<T>(work: () => Promise<T>): Promise<T> {
    const running = work().finally(() => this.#inFlight.delete(running));
    this.#inFlight.add(running);
    return running;
  }

  #log(delivery: Delivery, status: number, redelivery: boolean): void {
    const id = 3_800_000_000_000_000_001n + BigInt(this.attempts.length);
    this.attempts.push({ id, delivery, at: this.#world.now(), status, redelivery });
  }
}

function postOnce(url: string, { headers, body }: Delivery, patience: number): Promise<Answer> {
  return new Promise((resolve) => {
    const fail = () => resolve(NO_ANSWER);
    const options = { method: "POST", headers, agent: false, signal: AbortSignal.timeout(patience) };
    request(url, options, (response) => {
      readBody(response).then((body) => resolve({ status: response.statusCode!, body }), fail);
    })
      .on("error", fail)
      .end(body);
  });
}
