import { fold } from "../gate/names.ts";
import type { Client } from "./client.ts";

export interface Identity {
  /** The login under which the App writes. */
  bot: string;
  /** The account that owns the App. */
  owner: string;
}

export async function readIdentity(client: Client): Promise<Identity> {
  const { data } = await client.request("GET /app");
  return {
    bot: `${data?.slug}[bot]`,
    owner: data?.owner && "login" in data.owner ? fold(data.owner.login) : "",
  };
}
