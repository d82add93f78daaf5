/** From HTTP_PROXY, HTTPS_PROXY and NO_PROXY. Each is empty where it is unset. */
export interface Proxies {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
}

export const NO_PROXIES: Proxies = { httpProxy: "", httpsProxy: "", noProxy: "" };

/** `fetch` for the hosts that the operator names: GitHub, and Airlock's own server. */
export function fetchThrough(proxies: Proxies) {
  if (!proxies.httpProxy && !proxies.httpsProxy) return (url: string, init: RequestInit) => fetch(url, init);
  // Loading undici would double the start-up of most commands.
  const agent: Promise<unknown> = import("undici").then(
    ({ EnvHttpProxyAgent }) => new EnvHttpProxyAgent(proxies),
  );
  return async (url: string, init: RequestInit) =>
    fetch(url, { ...init, dispatcher: await agent } as RequestInit);
}
