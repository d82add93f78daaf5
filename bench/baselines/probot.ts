// Stock Probot: its own middleware, a check of the sender, and one SQLite commit a delivery.
import { createNodeMiddleware, createProbot } from "probot";
import { listen, openJournal } from "./shared.ts";

const store = openJournal();
const trusted = new Set(["ada"]);
const middleware = await createNodeMiddleware(
  (app) =>
    app.on("issues", ({ id, payload }) =>
      store(id, trusted.has(payload.sender.login) ? "routed" : "held", JSON.stringify(payload)),
    ),
  { probot: createProbot() },
);
listen((request, response) => void middleware(request, response));
