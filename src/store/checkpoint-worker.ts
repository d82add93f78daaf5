import { parentPort, workerData } from "node:worker_threads";
import Database from "better-sqlite3";

const file = new Database(workerData, { fileMustExist: true });
file.pragma("synchronous = FULL");
parentPort?.on("message", () => file.pragma("wal_checkpoint(passive)"));
