import Database from "better-sqlite3";
import { until, useWorlds } from "../support/harness.ts";
import { useServerProcesses } from "../support/server-process.ts";
import { newIssue, post } from "./given.ts";

const startServer = useServerProcesses();
const startWorld = useWorlds();

test("while another process holds SQLite's write lock the server answers, and a delivery waits, then gets 503", async () => {
  const world = await startWorld({ postgres: "" });
  await world.stop();
  const { url } = await startServer(world.env);
  const delivery = newIssue(world, "newcomer", "Hello");
  const other = new Database(world.env.DATABASE_URL!.slice("sqlite:".length));

  /** Sends the delivery, and sees many other requests answered while it is not. */
  async function sendAndProbe() {
    let [answered, probes] = [false, 0];
    const answer = post(`${url}/api/github/webhooks`, delivery).finally(() => (answered = true));
    await until(async () => (await fetch(`${url}/readyz`)).ok && ++probes === 20);
    expect(answered).toBe(false);
    return { answer };
  }

  try {
    await until(async () => (await fetch(`${url}/readyz`)).ok);
    other.exec("begin immediate");
    expect(await (await sendAndProbe()).answer).toMatchObject({
      status: 503,
      body: { error: expect.stringContaining("SQLITE_BUSY") },
    });

    const { answer } = await sendAndProbe();
    other.exec("rollback");
    expect(await answer).toMatchObject({ status: 202, body: { disposition: "quarantined" } });
  } finally {
    other.close();
  }
});
