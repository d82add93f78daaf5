import { type FileHandle, open } from "node:fs/promises";
import type { Statement } from "better-sqlite3";
import { describeError, Failure } from "../gate/errors.ts";

/** Commits, and flushes the write-ahead log. SQLite's own flush would stop the event loop. */
export function createCommitter(prepare: (text: string) => Statement) {
  let log: FileHandle | undefined;
  let broken: Failure | undefined;
  let flushedChanges = 0;
  const ask = <T>(text: string) => prepare(text).get() as T;

  /** After a failed flush the log can have a hole, and a power cut would lose every commit behind it. */
  function assertSound(): void {
    if (broken) throw broken;
  }

  return {
    assertSound,
    /** Resolves once the open transaction is on disk. */
    async commit(): Promise<void> {
      assertSound();
      // It lies beside the real file, not beside a link. SQLite keeps no lock on it, so closing it takes none away.
      log ??= await open(`${ask<{ file: string }>("pragma database_list").file}-wal`, "r+");
      const { changes } = ask<{ changes: number }>("select total_changes() as changes");
      prepare("commit").run();
      if (changes === flushedChanges) return;
      await log.datasync().catch((error: unknown) => {
        broken = new Failure(
          `the disk lost a write (${describeError(error)}): check it, and restart Airlock`,
        );
        throw broken;
      });
      flushedChanges = changes;
    },
    close: () => log?.close(),
  };
}
