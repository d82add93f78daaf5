import Database from "better-sqlite3";
import type { SqliteDatabase } from "kysely";
import { LRUCache } from "lru-cache";

/** A connection that keeps its prepared statements, which Kysely would prepare anew each time. */
export function openFile(path: string, pragmas: string[]): SqliteDatabase {
  const file = new Database(path);
  for (const pragma of pragmas) file.pragma(pragma);
  const prepared = new LRUCache({
    maxSize: 200_000,
    sizeCalculation: (_, text: string) => text.length,
    memoMethod: (text: string) => file.prepare(text),
  });
  return { prepare: (text) => prepared.memo(text), close: () => void file.close() };
}
