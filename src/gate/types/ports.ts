/** Epoch milliseconds. */
export type Clock = () => number;

export interface HttpRequest {
  method: "GET" | "POST";
  url: string;
  headers: Record<string, string>;
  body?: string;
}

export interface HttpResponse {
  status: number;
  /** Lower-case names. */
  headers: Record<string, string>;
  body: string;
}

/**
 * One request to an address that a config names: behind the private-host guard, bounded in time and size,
 * following no redirect. Resolves for every status.
 */
export type Send = (request: HttpRequest) => Promise<HttpResponse>;
