// Vendors' agents. A vendor may name no inner address, so each is served under a .test name, by TLS, behind a proxy.

import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import tls from "node:tls";
import { expect, vi } from "vitest";
import { callerOf } from "./admin.js";
import { cardOf, completed, failed, SEARCH } from "./guests.js";
import { certificateFor, httpProxy, listening, useNames, useProxies } from "./proxies.js";
import { eventually } from "./scratch.js";

export const bearer = (url, token) => callerOf(url, { Authorization: `Bearer ${token}` });

export const TRIAL = { trialInput: { topic: "a trial" } };

/** Gives a way to start an agent at `https://ID.vendor.test`. `work` gives a task's output, or "fail". */
export async function vendorNetwork() {
  const { key, cert } = certificateFor("*.vendor.test");
  const { connect } = tls;
  vi.spyOn(tls, "connect").mockImplementation((options) => connect({ ...options, ca: cert }));
  useProxies({ HTTPS_PROXY: (await httpProxy()).url });
  useNames({ "inside.vendor.test": ["10.0.0.1"] });
  return async (id, { work = () => ({ summary: `by ${id}` }), price = 0.5, routes = {} } = {}) => {
    const [tasks, keys] = [[], []];
    const server = createServer({ key, cert }, async (request, response) => {
      const body = await text(request);
      const json = (value) => response.setHeader("content-type", "application/json").end(JSON.stringify(value));
      if (routes[request.url]) return json(routes[request.url](body, origin));
      const task = JSON.parse(body);
      tasks.push(task);
      keys.push(request.headers["x-agent-key"] ?? request.headers.authorization);
      const output = work(task);
      json(output === "fail" ? failed(task, "INVALID_INPUT") : completed(task, output));
    });
    const origin = `https://${id}.vendor.test:${await listening(server)}`;
    const more = { capabilities: [SEARCH], pricing: { per_task: price } };
    return { id, origin, tasks, keys, card: cardOf(id, { type: "http", url: `${origin}/task` }, more) };
  };
}

/** Signs an agent up, and waits for its trial. Gives a caller with the vendor's token. */
export async function signUp({ node, url }, { id, card }, more = {}) {
  const { json } = await bearer(url, (await node.vendors.invite()).token)("POST /vendor", { card, ...TRIAL, ...more });
  expect(json).toMatchObject({ status: "pending" });
  await eventually(async () => expect((await node.vendors.show(id)).trial.status).toMatch(/completed|failed/));
  return bearer(url, json.token);
}
