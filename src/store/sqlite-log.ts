import { type FileHandle, open } from "node:fs/promises";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Statement } from "better-sqlite3";
import { describeError, Failure } from "../gate/errors.ts";

/** The log is copied into the database whenever it has grown by this many pages. */
const PAGES = 500;

/** Flushes the write-ahead log and copies it into the database. SQLite would stop the event loop for both. */
export function tendLog(prepare: (text: string) => Statement) {
  let file: FileHandle | undefined;
  let copier: Worker | undefined;
  let broken: Failure | undefined;
  let [flushedChanges, copiedPages] = [0, 0];
  const ask = <T>(text: string) => prepare(text).get() as T;
  /** The log lies beside the real file, not beside a link to it. */
  const realPath = () => ask<{ file: string }>("pragma database_list").file;

  function copyIfGrown(): void {
    const { log: pages } = ask<{ log: number }>("pragma wal_checkpoint(noop)");
    if (pages < copiedPages) copiedPages = 0;
    if (pages < copiedPages + PAGES) return;
    copiedPages = pages;
    const script = createRequire(import.meta.url).resolve("#checkpoint-worker");
    // If this thread fails, the writer's own checkpoints do all the work.
    copier ??= new Worker(script, { workerData: realPath(), execArgv: [] }).on("error", () => {});
    copier.unref();
    copier.postMessage(null);
  }

  /** After a failed flush the log can have a hole, and a power cut would lose every commit behind it. */
  function assertSound(): void {
    if (broken) throw broken;
  }

  return {
    assertSound,
    /** Commits the open transaction, and resolves once it is on disk. */
    async commit(): Promise<void> {
      assertSound();
      // SQLite keeps no lock on this file, so closing it takes none away.
      file ??= await open(`${realPath()}-wal`, "r+");
      const { changes } = ask<{ changes: number }>("select total_changes() as changes");
      prepare("commit").run();
      if (changes === flushedChanges) return;
      try {
        copyIfGrown();
        await file.datasync();
        flushedChanges = changes;
      } catch (error) {
        broken = new Failure(
          `the disk lost a write (${describeError(error)}): check it, and restart Airlock`,
        );
        throw broken;
      }
    },
    close: () => Promise.all([file?.close(), copier?.terminate()]),
  };
}
