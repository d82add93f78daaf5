import { Octokit } from "@octokit/rest";

/** Octokit's `request` option, with a limit on each request's time. */
export function timeLimited(timeoutMs: number) {
  return {
    fetch: (url: string, init: RequestInit) =>
      fetch(url, { ...init, signal: AbortSignal.timeout(timeoutMs) }),
  };
}

/** Acts as whoever holds the token. */
export function tokenClient(baseUrl: string, token: string | undefined, timeoutMs: number): Octokit {
  // Octokit would print every failed request, expected 404s included, around the log and the terminal's guard.
  const quiet = () => {};
  return new Octokit({
    auth: token,
    baseUrl,
    userAgent: "airlock",
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    request: timeLimited(timeoutMs),
  });
}
