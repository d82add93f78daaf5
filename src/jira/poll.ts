import { Failure } from "../gate/errors.ts";
import type { JiraDriver } from "../gate/types/config.ts";
import type { Delivery } from "../gate/types/delivery.ts";
import type { Clock, Send } from "../gate/types/ports.ts";

export interface Poll {
  driver: JiraDriver;
  token: string;
  key: string;
  send: Send;
  now: Clock;
  settleSeconds: number;
  state: string | null;
  accept: (deliveries: Delivery[]) => Promise<void>;
  save: (state: string) => Promise<void>;
}

export function pollJira(_poll: Poll): Promise<{ events: number; requests: number }> {
  return Promise.reject(new Failure("this build cannot poll Jira"));
}
