import { statSync, symlinkSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { note } from "../../src/store/notes.ts";
import { openStore } from "../../src/store/store.ts";
import { createDatabase } from "../support/database.ts";

const text = note<string>("text");

async function setUp() {
  const { url, drop } = await createDatabase("");
  const path = url.slice("sqlite:".length);
  symlinkSync(path, `${path}.link`);
  const store = await openStore(`${url}.link`);
  const any = await open(import.meta.filename);
  const flush = vi.spyOn(Object.getPrototypeOf(any) as FileHandle, "datasync");
  onTestFinished(async () => {
    flush.mockRestore();
    await Promise.all([any.close(), store.close()]);
    await drop();
  });
  return { store, path, flush, write: (value: string) => store.write("a", (tx) => text.write(tx, value)) };
}

test("a write resolves only once the log that holds it is flushed, also behind a link", async () => {
  const { path, flush, write } = await setUp();
  const steps: string[] = [];
  flush.mockImplementation(async function (this: FileHandle) {
    const isLog = (await this.stat()).ino === statSync(`${path}-wal`).ino;
    const holdsIt = (await this.readFile()).includes("a new value");
    await sleep(20);
    steps.push(`flushed ${isLog} ${holdsIt}`);
  });
  await write("a new value");
  expect([...steps, "resolved"]).toEqual(["flushed true true", "resolved"]);
});

test("after a failed flush no write succeeds, and the store says that it is not ready", async () => {
  const { store, flush, write } = await setUp();
  flush.mockRejectedValueOnce(Object.assign(new Error("i/o error"), { code: "EIO" }));
  const lost = /the disk lost a write \(.*EIO.*\): check it, and restart/;
  await expect(write("first")).rejects.toThrow(lost);
  await expect(write("second")).rejects.toThrow(lost);
  await expect(store.ping()).rejects.toThrow(lost);
  expect(await text.read(store.read("a"))).not.toBe("second");
});
