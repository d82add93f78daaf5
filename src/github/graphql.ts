import type { Client } from "./client.ts";

/** What does not exist comes back as null. Any other error fails the query. */
export async function query<T>(client: Client, text: string, variables: Record<string, unknown>): Promise<T> {
  try {
    return await client.graphql<T>(text, variables);
  } catch (error) {
    const { data, errors } = error as { data?: T; errors?: { type?: string }[] };
    if (data && errors?.every(({ type }) => type === "NOT_FOUND")) return data;
    throw error;
  }
}
