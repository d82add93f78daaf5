import { type Kysely, type Migration, Migrator, sql } from "kysely";
import { Failure } from "../gate/errors.ts";
import { UNSEEN } from "../gate/history.ts";
import { buildLedger } from "./build-ledger.ts";
import type { Flavour } from "./engine.ts";

const SPELLING = {
  sqlite: { serial: "integer primary key", bytes: "blob", clustered: "without rowid" },
  postgres: { serial: "bigserial primary key", bytes: "bytea", clustered: "" },
};

// A released entry never changes: a new format is a new entry.
function statements(flavour: Flavour): Record<string, (string | typeof buildLedger)[]> {
  const { serial, bytes, clustered } = SPELLING[flavour];
  return {
    "001": [
      `create table tenants (tenant text primary key, account_id text, installation_id bigint not null,
        revision integer not null default 0, stored_bytes bigint not null default 0, removed_at bigint)`,
      `create table notes (tenant text not null, key text not null, value text not null, primary key (tenant, key))`,
      `create table claims (tenant text not null, key text not null, at bigint not null, until bigint not null,
        primary key (tenant, key)) ${clustered}`,

      `create table deliveries (seq ${serial}, tenant text not null, at bigint not null, source text not null,
        thread text not null, fingerprint text not null, disposition text not null, size integer not null,
        record text not null, facts text, headers text, body ${bytes})`,
      `create index deliveries_by_thread on deliveries (tenant, thread)`,
      `create index deliveries_by_time on deliveries (tenant, at, size)`,
      `create index deliveries_sampled on deliveries (tenant, seq) where facts is not null`,
      `create index deliveries_faulted on deliveries (tenant, at, source) where disposition = 'faulted'`,

      `create table threads (tenant text not null, thread text not null, version integer not null,
        subject text not null, at bigint not null, state text not null, primary key (tenant, thread))`,
      `create table comments (tenant text not null, thread text not null, part text not null,
        passed integer not null, state text not null, primary key (tenant, thread, part))`,
      `create index comments_passed on comments (tenant, thread) where passed = 1`,

      `create table items (seq ${serial}, tenant text not null, id text not null, thread text not null,
        part text not null, version text not null, cause text not null, lane text, text_at bigint not null,
        fingerprint text not null, source text not null, subject text not null, author text, reason text not null,
        at bigint not null, state text not null, waiting text, page text, resolved_at bigint, resolved_by text,
        detail text, data text)`,
      `create unique index items_by_id on items (tenant, id)`,
      `create index items_by_thread on items (tenant, thread, part, resolved_at)`,
      `create index items_by_delivery on items (tenant, thread, fingerprint) where resolved_at is null`,
      `create index items_held on items (tenant, at, seq, source, reason) where state = 'held'`,
      `create index items_resolved on items (tenant, resolved_at) where resolved_at is not null`,
      `create index items_waiting on items (tenant, waiting, at) where waiting is not null`,

      `create table orders (seq ${serial}, tenant text not null, id text not null, thread text not null,
        lane text not null, at bigint not null, state text not null, done_at bigint, record text not null, data text)`,
      `create unique index orders_by_id on orders (tenant, id)`,
      `create index orders_by_thread on orders (tenant, thread, done_at)`,

      `create table issues (tenant text not null, key text not null, marker text not null, outsider text,
        at bigint not null, repo_id bigint, number integer, open integer not null default 0,
        doubted integer not null default 0, written text, primary key (tenant, key))`,
      `create index issues_by_number on issues (tenant, number)`,
      `create index issues_by_time on issues (tenant, at)`,
      `create table writes (tenant text not null, at bigint not null, about text not null)`,
      `create index writes_by_time on writes (tenant, at)`,

      `create table jobs (tenant text not null, key text not null, kind text not null, queue text not null,
        payload text not null, rank integer not null, created_at bigint not null, run_at bigint not null,
        not_before bigint not null default 0, again_at bigint, owner text, attempts integer not null default 0,
        error text, primary key (tenant, key))`,
      `create index jobs_by_queue on jobs (tenant, queue, rank, run_at)`,
    ],
    "002": [
      `create table parts (tenant text not null, thread text not null, part text not null,
        words integer not null, state text not null, primary key (tenant, thread, part))`,
      `create index parts_with_words on parts (tenant) where words = 1`,
      `create table approvals (tenant text not null, thread text not null, part text not null, id text not null,
        data text not null, primary key (tenant, thread, part, id))`,
      `alter table orders add column work text not null default ''`,
      `alter table deliveries add column receipt text`,
      `alter table deliveries add column subject text`,
      `update deliveries set subject = (select subject from threads t
          where t.tenant = deliveries.tenant and t.thread = deliveries.thread)
        where seq in (select max(seq) from deliveries group by tenant, thread)`,
      `drop index deliveries_by_thread`,
      `create index deliveries_by_thread on deliveries (tenant, thread, fingerprint)`,
      `create index deliveries_by_receipt on deliveries (tenant, receipt)`,
      `create index deliveries_by_subject on deliveries (tenant, subject)`,
      buildLedger,
      `drop table comments`,
      `drop table threads`,
    ],
    "003": [
      `alter table tenants add column login text`,
      `alter table tenants add column later_names text`,
      `alter table tenants add column app text`,
      `alter table orders add column run text`,
      `alter table orders add column progress text`,
      `create index orders_by_run on orders (tenant, run) where run is not null`,
      `create index orders_by_time on orders (tenant, at, state)`,
      `create table receipts (tenant text not null, id text not null, at bigint not null, progress text not null,
        comment text, written text, primary key (tenant, id))`,
      `create table turns (tenant text not null, at bigint not null, outsider text not null, cost integer not null)`,
      `create index turns_by_time on turns (tenant, at)`,
      `insert into turns (tenant, at, outsider, cost)
        select tenant, at, outsider, 4 from issues where outsider is not null and key not like 'airlock:%'`,
      `alter table jobs add column again_rank integer`,
      `alter table jobs add column held_up_at bigint`,
      `alter table jobs add column held_up_by text`,
      `update jobs set held_up_by = error, rank = case when kind = 'dispatch' then 0 when rank = 0 then 1 else 4 end`,
      noteLanes,
      `alter table items add column attention text not null default 'issue'`,
      `alter table items add column title text`,
      `drop index items_waiting`,
      `create index items_waiting on items (tenant, waiting, at, attention) where waiting is not null`,
    ],
  };
}

/** Gives each thread the lane of the last order that was sent for it. */
const noteLanes: typeof buildLedger = async (db) => {
  const { rows } = await sql<{ tenant: string; thread: string; lane: string; state: string | null }>`
    select o.tenant, o.thread, o.lane, p.state from orders o
    left join parts p on p.tenant = o.tenant and p.thread = o.thread and p.part = 'head'
    where o.seq in (select max(seq) from orders where state = 'sent' group by tenant, thread)`.execute(db);
  for (const { tenant, thread, lane, state } of rows) {
    const seen = JSON.stringify({ ...(state ? (JSON.parse(state) as object) : UNSEEN), lane });
    await sql`insert into parts (tenant, thread, part, words, state) values (${tenant}, ${thread}, 'head', 0, ${seen})
      on conflict (tenant, thread, part) do update set state = excluded.state`.execute(db);
  }
};

export async function migrate<T>(db: Kysely<T>, flavour: Flavour): Promise<void> {
  const migrations: Record<string, Migration> = {};
  for (const [name, steps] of Object.entries(statements(flavour))) {
    migrations[name] = {
      async up(target) {
        for (const step of steps)
          await (typeof step === "string" ? sql.raw(step).execute(target) : step(target));
      },
    };
  }
  const { error } = await new Migrator({
    db,
    provider: { getMigrations: async () => migrations },
  }).migrateToLatest();
  if (error instanceof Error && error.message.includes("corrupted migrations")) {
    throw new Failure("the database was written by a newer Airlock: upgrade, or restore a backup");
  }
  if (error) throw error;
}
