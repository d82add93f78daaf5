import { once } from "node:events";
import { text } from "node:stream/consumers";
import { startCli } from "../run-cli.ts";

/** Starts `airlock setup` and opens the page that it prints, as a person's browser would. */
export async function openSetup(args: string[], options: Parameters<typeof startCli>[1]) {
  const child = startCli(["setup", ...args], options);
  let stdout = "";
  child.stdout.on("data", (chunk) => (stdout += chunk));
  const ended = Promise.all([text(child.stderr), once(child, "close")]).then(([stderr, [code]]) => {
    return { code, stdout, stderr };
  });
  await Promise.race([
    once(child.stdout, "data"),
    ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);

  const html = await (await fetch(/http:\S+/.exec(stdout)![0])).text();
  const attribute = (name: string) =>
    new RegExp(` ${name}="([^"]*)"`).exec(html)![1]!.replaceAll("&quot;", '"').replaceAll("&amp;", "&");
  const manifest = attribute("value");
  return {
    action: attribute("action"),
    manifest: JSON.parse(manifest),
    /** Submits the form, follows GitHub's redirects, and waits for the command to end. */
    async confirm() {
      const last = await fetch(attribute("action"), {
        method: "POST",
        body: new URLSearchParams({ manifest }),
      });
      return { landedOn: last.url, ...(await ended) };
    },
    cancel: () => (child.kill(), ended),
  };
}
