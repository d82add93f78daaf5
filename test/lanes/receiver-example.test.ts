// The receiver that the docs give, run as it is written.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { signature } from "../../src/lanes/signed-post.ts";

test.each(["whsec_c2VjcmV0LXNlY3JldC1zZWNyZXQ=", "plain téxt"])(
  "the agents page's receiver verifies an order signed with %s, and no other",
  (secret) => {
    const sample = /```js\n(.*?)```/s.exec(readFileSync("docs/agents.md", "utf8"))![1];
    const headers = signature(secret, "a", '{"id":"a"}', Date.now());
    const read = (body: string) => {
      const script = `${sample}console.log(readOrder(...${JSON.stringify([secret, body, headers])}).id)`;
      return execFileSync(process.execPath, ["--input-type=module"], {
        input: script,
        stdio: "pipe",
      }).toString();
    };
    expect(read('{"id":"a"}')).toBe("a\n");
    expect(() => read('{"id":"b"}')).toThrow("No matching signature");
  },
);
