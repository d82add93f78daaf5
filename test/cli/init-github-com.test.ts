// Without GHE_HOST the CLI talks to api.github.com, which no stand-in on loopback can be.
import nock from "nock";
import { examine } from "../../src/cli/doctor/examine.ts";
import { createRepos, readMaintainer } from "../../src/cli/init/create-repos.ts";
import { registerApp } from "../../src/cli/setup/register-app.ts";
import { maintainerClient, readToken } from "../../src/cli/shared/github.ts";
import { startGitHub } from "../support/github/index.ts";
import { sandbox } from "../support/threads.ts";

const api = (token: RegExp) => nock("https://api.github.com", { reqheaders: { authorization: token } });

beforeAll(() => {
  nock.disableNetConnect();
  nock.enableNetConnect("127.0.0.1");
});
afterEach(() => {
  const pending = nock.pendingMocks();
  nock.cleanAll();
  expect(pending).toEqual([]);
});
afterAll(() => nock.restore());

test("GITHUB_TOKEN comes before GH_TOKEN, and a missing one says how to get it", () => {
  expect(readToken({ GITHUB_TOKEN: "a\n", GH_TOKEN: "b" })).toBe("a");
  expect(readToken({ GITHUB_TOKEN: "", GH_TOKEN: "b" })).toBe("b");
  expect(() => readToken({})).toThrow("gh auth token");
});

test("a fine-grained token, which tells no scopes, makes a private repo in a personal account", async () => {
  api(/^token mine$/)
    .get("/user")
    .reply(200, { login: "ada" })
    .get("/repos/ada/held")
    .reply(404)
    .post("/user/repos", { name: "held", description: "d", private: true, auto_init: true })
    .reply(201, { html_url: "https://github.com/ada/held", default_branch: "main" });
  const client = maintainerClient({ GH_TOKEN: "mine" });
  const wanted = [{ name: "held", description: "d", files: {} }];
  expect(await createRepos(client, await readMaintainer(client), true, wanted)).toEqual([
    "https://github.com/ada/held",
  ]);
});

test("the App is registered on github.com", async () => {
  const app = {
    id: 7,
    pem: "key",
    webhook_secret: "s",
    owner: { login: "acme" },
    html_url: "https://github.com/apps/a",
  };
  nock("https://api.github.com").post("/app-manifests/abc/conversions").reply(201, app);
  let visit!: Promise<[string, string | null]>;
  const browse = async (page: string): typeof visit => {
    const action = new URL(/action="([^"]+)"/.exec(await (await fetch(page)).text())![1]!);
    const back = await fetch(new URL(`/done${action.search}&code=abc`, page), { redirect: "manual" });
    return [action.origin + action.pathname, back.headers.get("location")];
  };
  const ready = (page: string) => void (visit = browse(page));
  expect(await registerApp({ env: {}, org: "acme", manifest: {}, port: 0, ready, keep() {} })).toMatchObject({
    id: 7,
  });
  expect(await visit).toEqual([
    "https://github.com/organizations/acme/settings/apps/new",
    "https://github.com/apps/a/installations/new",
  ]);
});

test("doctor signs in to github.com with the App's JWT", async () => {
  const github = await startGitHub();
  await github.close();
  const { APP_ID, PRIVATE_KEY, WEBHOOK_SECRET } = github.env;
  api(/^bearer [\w-]+\.[\w-]+\.[\w-]+$/)
    .get("/app")
    .reply(401, { message: "Bad credentials" });
  expect(await examine({ APP_ID, PRIVATE_KEY, WEBHOOK_SECRET }, undefined, sandbox.vet)).toMatchObject([
    { check: "credentials", level: "problem", message: "GitHub does not accept the App's credentials" },
  ]);
});
