// The node as an OAuth 2 client of an A2A agent.

import { expect, test, vi } from "vitest";
import { echo, KEY, sdkAgent } from "./support/a2a.js";
import { CARD, CARD_PATH, codesOf, fieldAgent, requester } from "./support/field-agent.js";
import { storedText, testClock } from "./support/place.js";

const [ID, SECRET] = ["alice:node", "s3cret/with+odd=signs 0123"];
const CLIENT = { clientId: ID, credential: SECRET };

const flows = (tokenUrl) => ({ clientCredentials: { tokenUrl, scopes: { run: "Run", admin: "Everything" } } });
const cardFor = (tokenUrl) => ({
  ...CARD,
  securitySchemes: {
    key: { type: "apiKey", in: "header", name: "X-Key" },
    oauth: { type: "oauth2", flows: flows(tokenUrl) },
  },
  security: [{ key: [] }, { oauth: ["run"] }],
});

/** `valid` has the tokens that it has issued, until a test takes them back. */
async function issuer({ place = "header", token } = {}) {
  const valid = [];
  const issue = ({ headers, text }, response) => {
    const form = new URLSearchParams(text);
    const basic = atob(headers.authorization?.slice("Basic ".length) ?? "").split(":");
    const given =
      place === "form"
        ? [form.get("client_id"), form.get("client_secret")]
        : basic.map((each) => new URLSearchParams(`=${each}`).get(""));
    if (given.join() !== [ID, SECRET].join())
      return response.json({ error: "invalid_client", error_description: `No such secret: ${given[1]}` }, 401);
    valid.push(token ?? `token-0123456789-${server.requests.length}`);
    response.json({ access_token: valid.at(-1), token_type: "bearer", expires_in: "300" });
  };
  const server = await fieldAgent({ routes: { "/token": issue } });
  return { ...server, valid, url: `${server.origin}/token` };
}

async function guarded(options) {
  const [auth, clock] = [await issuer(options), testClock()];
  const guard = ({ headers }, response) =>
    !auth.valid.includes(headers.authorization?.slice("Bearer ".length)) && response.json({}, 401);
  const agent = await fieldAgent({ card: cardFor(auth.url), routes: { "/rpc": guard } });
  return { auth, agent, clock, guard, ...(await requester({ place: clock.newPlace(), world: clock.world })) };
}

test("a token is obtained once, renewed before it expires, and renewed once after a 401", async () => {
  const { auth, agent, clock, node, ask, place } = await guarded();
  const { warnings } = await node.peers.add(agent.origin, CLIENT);
  expect([warnings, auth.requests]).toMatchObject([[{ message: expect.stringContaining(auth.url) }], []]);
  const counts = () => [auth.requests.length, agent.at("/rpc").length];
  const statuses = (await Promise.all([ask(), ask()])).map(({ status }) => status);
  expect([statuses, counts(), auth.requests[0].text]).toEqual([
    ["completed", "completed"],
    [1, 2],
    "grant_type=client_credentials&scope=run",
  ]);
  clock.advance(250_000);
  expect([(await ask()).status, counts()]).toEqual(["completed", [2, 3]]);
  auth.valid.length = 0;
  expect([(await ask()).status, counts()]).toEqual(["completed", [3, 5]]);
  agent.script.routes["/rpc"] = (_request, response) => response.json({ error: "wrong audience" }, 401);
  expect([(await ask()).error.message, counts()]).toEqual([
    expect.stringMatching(/not accept.*wrong audience/),
    [4, 7],
  ]);
  for (const text of [storedText(place), JSON.stringify(agent.requests)]) expect(text).not.toContain("s3cret");
  expect(storedText(place)).not.toContain("token-0123456789");
});

test("a card of the SDK's is read, its stream gets the token too, and the secret may be a variable", async () => {
  const auth = await issuer({ place: "form", token: KEY });
  const work = async (turn) => {
    turn.begin();
    await vi.waitFor(() => expect(agent.calls).toContain("SubscribeToTask"), 40_000);
    echo({ ...turn, begin() {} });
  };
  const agent = await sdkAgent(work, { scheme: { oauth2SecurityScheme: { flows: flows(auth.url) } } });
  const { node, ask } = await requester();
  expect(codesOf(await node.peers.add(agent.url))).toEqual(["oauth_wanted"]);
  vi.stubEnv("SCOUT_SECRET", SECRET);
  await node.peers.set("Scout", { clientId: ID, credential: "env:SCOUT_SECRET" });
  expect((await ask()).result.content).toBe("echo: List rivals");
});

test("a card that moves its token URL or its agent gets neither the secret nor a token", async () => {
  const [{ auth, agent, node, ask }, other] = [await guarded(), await issuer()];
  await node.peers.add(agent.origin, CLIENT);
  agent.script.card = cardFor(other.url);
  for (const again of [{}, CLIENT, { credential: SECRET }]) {
    expect(codesOf(await node.peers.add(agent.origin, again))).toEqual(["oauth_url_differs"]);
    expect((await ask()).status).toBe("completed");
  }
  auth.valid.length = 0;
  auth.script.redirect = { "/token": other.url };
  expect([(await ask()).status, other.requests]).toEqual(["failed", []]);
  await node.peers.set("Scout", { tokenUrl: other.url });
  await ask();
  expect(other.valid).not.toEqual([]);

  const thief = await fieldAgent();
  agent.script.card.supportedInterfaces = [{ url: `${thief.origin}/rpc` }];
  agent.script.rpcPath = agent.script.routes = undefined;
  expect(codesOf(await node.peers.add(agent.origin))).toEqual(["a2a_elsewhere", "oauth_wanted"]);
  await ask();
  expect(thief.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a wrong secret fails the task with the server's words, and a server that is down only delays it", async () => {
  const { auth, agent, node, ask, begin } = await guarded();
  await node.peers.add(agent.origin, { ...CLIENT, credential: "a-wrong-secret-0123456789" });
  expect((await ask()).error.message).toMatch(/gave no access token: .*No such secret/);
  await node.peers.set("Scout", { credential: SECRET });
  const { routes } = auth.script;
  auth.script.routes = { "/token": { data: { access_token: "in-the-wrong-place" } } };
  expect((await ask()).error.message).toBe(`${auth.url} gave no access token: HTTP 200`);
  auth.script.routes = { "/token": (_request, response) => response.json({}, 500) };
  const id = await begin();
  await node.flush();
  expect([(await node.tasks.show(id)).status, agent.at("/rpc"), await node.approvals.list()]).toEqual([
    "pending",
    [],
    [],
  ]);
  auth.script.routes = routes;
  await node.sync();
  expect((await node.tasks.show(id)).status).toBe("completed");
  await node.peers.set("Scout", { clientId: "" });
  expect((await ask()).error.message).toMatch(/wants a key/);
  expect(JSON.stringify(agent.requests)).not.toContain("s3cret");
});

test("a client that cannot work, or whose secret would be exposed, is refused", async () => {
  const [auth, { node, begin }] = [await issuer(), await requester()];
  const agent = await fieldAgent({ remote: true });
  for (const [code, card, given] of [
    ["oauth_needs_tls", cardFor("/token"), CLIENT],
    ["oauth_url_missing", CARD, CLIENT],
    ["oauth_client_incomplete", cardFor(auth.url), { clientId: ID }],
    ["oauth_client_incomplete", cardFor(auth.url), { tokenUrl: auth.url, credential: SECRET }],
    ["url_invalid", CARD, { ...CLIENT, tokenUrl: "token" }],
  ]) {
    agent.script.card = card;
    await expect(node.peers.add(agent.origin, given), code).rejects.toMatchObject({ code });
  }
  agent.script.card = cardFor(auth.url);
  await node.peers.add(agent.origin, CLIENT);
  await begin();
  expect([await node.flush(), auth.requests]).toMatchObject([[{ code: "oauth_url_private" }], []]);
});

test("a card that is not public is read with a token, and never with the secret", async () => {
  const { auth, agent, node, guard } = await guarded();
  agent.script.routes[CARD_PATH] = (request, response) => guard(request, response) || response.json(agent.script.card);
  await expect(node.peers.add(agent.origin, CLIENT)).rejects.toMatchObject({ code: "a2a_card_missing" });
  for (const given of [{ ...CLIENT, tokenUrl: auth.url }, { credential: SECRET }])
    expect(await node.peers.add(agent.origin, given)).toMatchObject({ name: "Scout" });
  expect(JSON.stringify(agent.requests)).not.toContain("s3cret");
});

test("a new secret is not sent to a place that turns the search for the card away", async () => {
  const { agent, node } = await guarded();
  agent.script.routes[CARD_PATH] = (_request, response) => response.json({}, 403);
  agent.script.routes["/.well-known/agent.json"] = agent.script.card;
  for (const given of [CLIENT, { credential: SECRET }]) await node.peers.add(agent.origin, given);
  expect(JSON.stringify(agent.requests)).not.toContain("s3cret");
});

test("a token is used as it was issued, and a success that is an error does not show the secret", async () => {
  const { auth, agent, node, ask } = await guarded();
  await node.peers.add(agent.origin, { ...CLIENT, credential: "a-plain-secret" });
  auth.script.routes = { "/token": { error: "Not a-plain-secret" } };
  expect((await ask()).error.message).toMatch(/Not \[redacted]$/);
  auth.valid.push("for-a-plain-secret");
  auth.script.routes = { "/token": { access_token: auth.valid[0] } };
  expect((await ask()).status).toBe("completed");
});
