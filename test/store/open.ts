import { openStore, type Store } from "../../src/store/store.ts";
import { createDatabase } from "../support/database.ts";

/** Two stores on one new database for each test, as two processes would have. */
export function useStores() {
  const stores = {} as { url: string; one: Store; other: Store };
  let drop: () => Promise<unknown>;
  beforeEach(async () => {
    ({ url: stores.url, drop } = await createDatabase());
    stores.one = await openStore(stores.url);
    stores.other = await openStore(stores.url);
  });
  afterEach(async () => {
    await stores.one.close();
    await stores.other.close();
    await drop();
  });
  return stores;
}
