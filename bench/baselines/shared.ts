import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import Database from "better-sqlite3";

/** One commit a delivery, as durable as Airlock's. */
export function openJournal(): (id: string, outcome: string, payload: string) => void {
  const file = new Database(process.env.DATABASE_URL!.slice("sqlite:".length));
  file.pragma("journal_mode = WAL");
  file.pragma("synchronous = FULL");
  file.exec("create table deliveries (id text primary key, outcome text, payload text)");
  const insert = file.prepare("insert or ignore into deliveries values (?, ?, ?)");
  return (id, outcome, payload) => void insert.run(id, outcome, payload);
}

export function listen(handler: RequestListener): void {
  const server = createServer(handler).listen(0, "127.0.0.1", () =>
    process.send!((server.address() as AddressInfo).port),
  );
  process.on("disconnect", () => process.exit());
}
