import type { Octokit } from "@octokit/rest";
import { fenceSafeJson } from "../gate/fit-order.ts";
import type { Lane } from "../gate/types/config.ts";
import type { WorkOrder } from "../gate/types/decision.ts";
import type { Send } from "../gate/types/ports.ts";
import { post, signature } from "./signed-post.ts";

interface Carriers {
  owner: string;
  request: Octokit["request"];
  defaultBranch: (repo: string) => Promise<string>;
  /** Opens the issue unless an earlier attempt already did. */
  openIssue: (repo: string, issue: { title: string; body: string; labels: string[] }) => Promise<void>;
  send: Send;
  secret: (name: string) => string;
  now: number;
}

/** Hands a work order to its lane. At least once: receivers dedupe on the order's id. */
export async function deliver(order: WorkOrder, lane: Lane, carriers: Carriers): Promise<void> {
  const { owner, request } = carriers;
  switch (lane.type) {
    case "workflow_dispatch": {
      const ref = lane.ref ?? (await carriers.defaultBranch(lane.repo));
      const run = { workflow_id: lane.workflow, ref, inputs: { work_order: JSON.stringify(order) } };
      await request("POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches", {
        owner,
        repo: lane.repo,
        ...run,
      });
      return;
    }
    case "repository_dispatch": {
      const event = { event_type: lane.event_type, client_payload: { work_order: order } };
      await request("POST /repos/{owner}/{repo}/dispatches", { owner, repo: lane.repo, ...event });
      return;
    }
    case "issue": {
      const title = `Work order for ${order.subject.key}`.slice(0, 200);
      return carriers.openIssue(lane.repo, {
        title,
        body: `\`\`\`json\n${fenceSafeJson(order)}\n\`\`\``,
        labels: lane.labels,
      });
    }
    case "http": {
      const body = JSON.stringify(order);
      const headers = signature(carriers.secret(lane.secret), order.id, body, carriers.now);
      return post(carriers.send, `the lane ${order.lane}`, { url: lane.url, headers, body });
    }
  }
}
