import type { JiraDriver } from "../gate/types/config.ts";
import type { Send } from "../gate/types/ports.ts";

export function diagnoseJira(_site: {
  driver: JiraDriver;
  token: string;
  send: Send;
}): Promise<{ ok: boolean; message: string; fix?: string }[]> {
  return Promise.resolve([{ ok: false, message: "this build cannot check Jira" }]);
}
