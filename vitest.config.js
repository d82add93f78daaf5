import { existsSync, statfsSync } from "node:fs";
import { availableParallelism } from "node:os";

const { env, platform } = process;

/** Simulations, floods, restarts and upgrades. `npm run test:long` runs them. */
const LONG = [
  "test/{simulations,operations,upgrade,linux}/*.test.ts",
  "test/{orders,quarantine,reads}/property.test.ts",
  "test/quarantine/{budget,priority}.test.ts",
  "test/{demo/demo,cli/init-install-page}.test.ts",
  "test/{jira/request-cost,orders/costly-floods,reads/floods,text/largest-texts}.test.ts",
];

/** These need a program that `.ci/tools` installs, or Linux. */
const UNAVAILABLE = Object.entries({
  postgres: env.AIRLOCK_TEST_POSTGRES,
  gitea: env.AIRLOCK_TEST_GITEA,
  renderer: env.AIRLOCK_TEST_RENDERER,
  linux: platform === "linux",
}).flatMap(([folder, isThere]) => (isThere ? [] : `test/${folder}/**`));

/** A flush to disk is most of what a small commit costs. A container may have too little of this memory. */
const MEMORY = "/dev/shm";
const free = existsSync(MEMORY) && statfsSync(MEMORY);
const inMemory = free && free.bavail * free.bsize > 2 ** 30 ? { AIRLOCK_TEST_DATABASES: MEMORY } : {};

// A worker loads the libraries once, not once a file.
const shared = { globals: true, isolate: false, testTimeout: 300_000, hookTimeout: 300_000 };

export default {
  test: {
    // Much of a test's time is spent waiting for the disk and for timers.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        test: {
          ...shared,
          name: "quick",
          env: inMemory,
          include: ["test/**/*.test.ts"],
          exclude: [...LONG, ...UNAVAILABLE],
        },
      },
      {
        test: {
          ...shared,
          name: "long",
          include: LONG,
          exclude: UNAVAILABLE,
        },
      },
    ],
  },
};
