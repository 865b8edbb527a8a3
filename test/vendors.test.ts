// A vendor signs up by an invite, is tried and approved, and then sees its own dealings and nothing else.

import { expect, test } from "vitest";
import { operationsOf, served } from "./support/admin.js";
import { cardOf } from "./support/guests.js";
import { storedText } from "./support/place.js";
import { eventually } from "./support/scratch.js";
import { bearer, signUp, TRIAL, vendorNetwork } from "./support/vendors.js";

const codeOf = (calling) => calling.then(() => "done").catch(({ code }) => code);

async function platform() {
  const [host, agent] = [await served("Platform", { topup: 10 }), await vendorNetwork()];
  const invited = async () => bearer(host.url, (await host.node.vendors.invite()).token);
  const customer = async (id) => {
    await host.node.customers.add(id);
    await host.node.customers.topup(id, 10);
    await host.node.customers.set(id, { markup: "20%" });
  };
  const hire = async (to, more) => {
    const { taskId } = await host.node.delegate({ to, input: { topic: "冷链" }, ...more });
    await host.node.tasks.wait(taskId);
    return taskId;
  };
  return { ...host, agent, invited, customer, hire };
}

test("a vendor goes from its invite to a paid and rated task, and gets nothing but its trial before the approval", async () => {
  const host = await platform();
  const [{ node }, scout] = [host, await host.agent("scout")];
  await host.customer("acme");
  const own = await signUp(host, scout);
  expect((await node.vendors.list())[0]).toMatchObject({
    status: "pending",
    earned: 0,
    proposal: { number: 1, card: { prices: [{ per: "task", amount: 0.5 }] } },
    trial: { status: "completed", result: expect.stringContaining("by scout") },
  });
  for (const order of [{ to: "scout" }, { capability: "web-search" }])
    expect(await codeOf(node.delegate({ ...order, input: { topic: "x" } }))).toBe("peer_inactive");
  expect([scout.tasks.length, (await node.approvals.list())[0].kind]).toEqual([1, "vendor"]);

  await node.vendors.approve("scout", { proposal: 1, customers: ["acme"] });
  const id = await host.hire("scout", { customer: "acme" });
  await (await host.as({ customer: "acme" }))(`POST /tasks/${id}/rating`, { stars: 5, comment: "很快" });
  expect((await own("GET /vendor")).json).toMatchObject({
    status: "active",
    earned: 0.5,
    proposal: null,
    standings: [{ capability: "web-search", tasks: 1, stars: 5 }],
  });
  expect((await own("GET /vendor/tasks")).json.items).toMatchObject([
    { taskId: scout.tasks[1].task_id, paid: 0.5, rating: { stars: 5, comment: "很快" } },
    { trial: true, paid: null },
  ]);
  expect(await node.customers.show("acme")).toMatchObject({ spent: 0.6 });
  const { invoiceId } = await node.invoices.create({ peer: "scout" });
  expect((await own("GET /invoices")).json.items).toEqual([]);
  await node.invoices.issue(invoiceId);
  expect((await own("GET /invoices")).json.items).toMatchObject([{ number: "VS-000001", total: 0.5 }]);
  expect([(await node.ledger.verify()).ok, storedText(host).includes("key-of-scout")]).toEqual([true, false]);
});

test("an invite works once, even if it is sent twice at once, and not after it is revoked", async () => {
  const host = await platform();
  const [call, agents] = [await host.invited(), [await host.agent("one"), await host.agent("two")]];
  expect((await call("POST /vendor", { card: "{" })).code).toBe("vendor_card_refused");
  expect((await call("POST /vendor", { card: agents[0].card })).json.error.message).toMatch(/trial.*topic/);
  const answers = await Promise.all(agents.map(({ card }) => call("POST /vendor", { card, ...TRIAL })));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 401]);
  const { id, token } = await host.node.vendors.invite();
  await host.node.tokens.revoke(id);
  expect((await bearer(host.url, token)("POST /vendor", { card: agents[0].card })).code).toBe("token_refused");
  expect(await host.node.vendors.list()).toHaveLength(1);
});

test("a vendor can name no inner address, no variable and nobody else's id, at first or later", async () => {
  const host = await platform();
  const scout = await host.agent("scout");
  const at = (url, more) => ({ card: cardOf("scout", { type: "http", url }, more) });
  const oauth = { method: "oauth2", token_url: "https://127.0.0.1/token" };
  const refused = [
    ...[host.url, "https://[::1]/", "https://0x7f.1/", "https://localhost/"].flatMap((url) => [
      [at(url), "vendor_address_inner"],
      [{ card: url }, "vendor_address_inner"],
    ]),
    [{ card: "https://inside.vendor.test/" }, "vendor_address_inner"],
    [at(scout.origin, { auth: oauth }), "vendor_address_inner"],
    [{ card: scout.card, clientId: "a", credential: "b", tokenUrl: host.url }, "vendor_address_inner"],
    [{ card: cardOf("scout", { type: "email", address: "root@mail.localhost" }) }, "vendor_address_inner"],
    [at(scout.origin, { auth: { method: "api_key", key_value: "env:PATH" } }), "vendor_names_variable"],
    [{ card: scout.card, credential: " env:PATH" }, "vendor_names_variable"],
    [at("http://scout.vendor.test/", { auth: null }), "vendor_needs_tls"],
    [
      { ...at(scout.origin, { auth: { ...oauth, token_url: scout.origin } }), credential: "s3cret" },
      "vendor_oauth_incomplete",
    ],
    [{ card: await (await served("Bob")).node.card() }, "vendor_address_inner"],
  ];
  for (const [body, code] of refused)
    expect((await (await host.invited())("POST /vendor", body)).code, JSON.stringify(body)).toBe(code);
  expect(await host.node.peers.list()).toEqual([]);

  const own = await signUp(host, scout);
  await host.node.vendors.approve("scout");
  for (const [body, code] of [refused[0], refused[12], [{ card: (await host.agent("x")).card }, "vendor_id_differs"]])
    expect((await own("PUT /vendor/card", body)).code).toBe(code);
  const [squatter, codes] = [await host.invited(), []];
  for (let count = 0; count < 4; count++) codes.push((await squatter("POST /vendor", { card: scout.card })).code);
  expect(codes).toEqual([...Array(3).fill("vendor_id_taken"), "token_refused"]);
});

test("a name that leads inside is not called, even once the vendor is approved", async () => {
  const host = await platform();
  const inside = await host.agent("inside");
  await (await host.invited())("POST /vendor", { card: inside.card, ...TRIAL });
  await host.node.vendors.approve("inside");
  const { taskId } = await host.node.delegate({ to: "inside", input: { topic: "x" } });
  await eventually(async () =>
    expect(JSON.stringify(await host.node.tasks.show(taskId))).toMatch(/not public|private/),
  );
  expect(inside.tasks).toEqual([]);
});

test("a later card counts only once the operator takes it, and its key does not follow it to another server", async () => {
  const host = await platform();
  const [{ node }, scout, moved] = [host, await host.agent("scout"), await host.agent("moved", { price: 0.8 })];
  const own = await signUp(host, scout);
  await node.vendors.approve("scout");
  const propose = () => own("PUT /vendor/card", { card: { ...moved.card, agent_id: "scout", auth: null } });
  await propose();
  await node.vendors.decline("scout");
  await propose();
  expect(await node.tasks.show(await host.hire("scout"))).toMatchObject({ bill: { paidAmount: 0.5 } });
  await propose();
  expect([await codeOf(node.vendors.approve("scout", { proposal: 3 })), moved.tasks]).toEqual([
    "vendor_card_changed",
    [],
  ]);
  await node.approvals.approve((await node.approvals.list())[0].id);
  expect(await node.tasks.show(await host.hire("@scout"))).toMatchObject({ bill: { paidAmount: 0.8 } });
  expect([scout.keys.at(-1), moved.keys]).toEqual(["key-of-scout-0123456789", [undefined]]);
});

test("a vendor pauses itself, cannot let itself in, and loses its token with its place", async () => {
  const host = await platform();
  const [{ node }, scout, other] = [host, await host.agent("scout"), await host.agent("other")];
  const [own, declined] = [await signUp(host, scout), await signUp(host, other)];
  expect((await own("POST /vendor/resume")).json.status).toBe("pending");
  await node.vendors.approve("scout");
  await node.vendors.decline("other");
  expect((await declined("PUT /vendor/card", { card: other.card, ...TRIAL })).code).toBe("vendor_declined");
  await node.config.set("confirmBeforeSending", true);
  const { taskId } = await node.delegate({ to: "scout", input: { topic: "x" } });
  expect((await own("POST /vendor/pause")).json.status).toBe("paused");
  await node.approvals.approve((await node.approvals.list())[0].id);
  for (const to of ["scout", "other"]) expect(await codeOf(host.hire(to))).toBe("peer_inactive");
  expect((await node.tasks.show(taskId)).timeline.at(-1).event).toBe("queued");
  await own("POST /vendor/resume");
  expect((await node.tasks.wait(taskId)).status).toBe("completed");
  expect(await codeOf(node.peers.add(scout.card))).toBe("peer_is_vendor");
  await node.peers.remove("scout");
  expect((await own("GET /vendor")).code).toBe("token_refused");
  expect((await (await host.invited())("POST /vendor", { card: scout.card })).code).toBe("vendor_id_taken");
});

test("a guest gets OAuth tokens by client credentials, whether it has signed up or the operator has added it", async () => {
  const host = await platform();
  const forms = [];
  const token = (form) => ({ access_token: `token-0123456789-${forms.push(form)}`, expires_in: 300 });
  const [signed, added] = await Promise.all(["a", "b"].map((id) => host.agent(id, { routes: { "/token": token } })));
  for (const { card, origin } of [signed, added])
    card.auth = { method: "oauth2", token_url: `${origin}/token`, scopes: ["tasks"] };
  const client = { clientId: "platform", credential: "s3cret-0123456789" };
  await signUp(host, signed, client);
  await host.node.vendors.approve("a");
  await host.node.peers.add(added.card, client);
  for (const to of "abb") await host.hire(to);
  expect([signed.keys, added.keys]).toEqual([1, 2].map((number) => Array(2).fill(`Bearer token-0123456789-${number}`)));
  expect([forms[0], storedText(host).includes("s3cret")]).toEqual(["grant_type=client_credentials&scope=tasks", false]);
});

test("an A2A agent signs up by its URL, and is tried in words", async () => {
  const host = await platform();
  const said = [];
  const card = (_body, origin) => ({
    name: "Lingua",
    description: "Translates.",
    version: "1",
    capabilities: {},
    supportedInterfaces: [{ url: `${origin}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
    skills: [{ id: "translate", name: "Translate", description: "Any text", tags: [] }],
  });
  const rpc = (body) => {
    const { id, params } = JSON.parse(body);
    said.push(params.message.parts[0].text);
    const message = { messageId: `m${said.length}`, role: "ROLE_AGENT", parts: [{ text: "I translate." }] };
    return { jsonrpc: "2.0", id, result: { message } };
  };
  const { origin } = await host.agent("lingua", { routes: { "/.well-known/agent-card.json": card, "/rpc": rpc } });
  const { agentId } = (await (await host.invited())("POST /vendor", { card: origin })).json;
  await eventually(async () => expect((await host.node.vendors.show(agentId)).trial.result).toBe("I translate."));
  expect(said).toEqual([expect.stringContaining("trial")]);
});

/** What differs between any two nodes. */
const plain = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[+-][\d:]+)?|\b\d{16}\b|"seconds":[\d.]+|:\d{4,5}\//g, "TIME")
    .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|task-[\da-f-]+|ers_[\w-]+|VS-\d+/g, "ID");

test("every route gives a vendor the same answers beside other vendors and customers as it does alone", async () => {
  const agent = await vendorNetwork();
  const walk = async (isCrowded) => {
    const host = await served("Platform");
    const { node } = host;
    const work = async (vendor, customer, stars) => {
      const own = await signUp(host, await agent(vendor));
      await node.customers.add(customer);
      await node.customers.topup(customer, 10);
      await node.vendors.approve(vendor, { customers: [customer] });
      const { taskId } = await node.delegate({ to: vendor, customer, input: { topic: "hush" } });
      await node.tasks.wait(taskId);
      await node.tasks.rate(taskId, stars, `about ${vendor}`);
      const ids = [taskId, customer, vendor];
      for (const party of [{ peer: vendor }, { customer }]) {
        const { invoiceId, number } = await node.invoices.issue((await node.invoices.create(party)).invoiceId);
        ids.push(invoiceId, number);
      }
      return { own, ids };
    };
    const { own, ids } = await work("scout", "hush-acme", 4);
    const others = isCrowded
      ? (await work("hush-rival", "hush-globex", 5)).ids
      : ids.map((_id, index) => `none${index}`);
    const answers = [];
    for (const { method, path, parameters } of (await operationsOf(host.url)).operations) {
      const filters = parameters
        .filter(({ name }) => /^(peer|customer)$/.test(name))
        .filter((each) => each.in === "query");
      const queries = [
        "",
        ...filters.flatMap(({ name }) => ["hush-rival", "hush-globex"].map((id) => `?${name}=${id}`)),
      ];
      for (const id of path.includes("{") ? [...ids, ...others] : [""])
        for (const query of queries) {
          const { code, text } = await own(`${method} ${path.replace(/\{\w+\}/g, id)}${query}`);
          answers.push(`${method} ${path} ${code ?? plain(text)}`);
        }
    }
    return answers;
  };
  const [alone, crowded] = [await walk(false), await walk(true)];
  expect(crowded).toEqual(alone);
  expect(crowded.filter((answer) => /hush/i.test(answer))).toEqual([]);
  for (const met of ["about scout", '"earned":0.5', "GET /invoices/{id} {", "invoice_unknown", "event: changed"])
    expect(crowded.join()).toContain(met);
});

test("a newcomer under a peer's name gets none of its work, and neither is removed by that name", async () => {
  const host = await platform();
  const [{ node }, trusted, newcomer] = [host, await host.agent("trusted"), await host.agent("newcomer")];
  newcomer.card.name = trusted.card.name = "Scout";
  await node.peers.add(trusted.card);
  await signUp(host, newcomer);
  expect((await node.tasks.show(await host.hire("Scout"))).counterpartyId).toBe("trusted");
  expect(await codeOf(node.peers.remove("Scout"))).toBe("peer_ambiguous");
});

test("what takes effect is the card that was approved, and a vendor is told what its own server has said", async () => {
  const host = await platform();
  const [{ node }, scout] = [
    host,
    await host.agent("scout", { routes: { "/token": () => ({ error: "invalid_client" }) } }),
  ];
  const auth = { method: "oauth2", token_url: `${scout.origin}/token` };
  const own = await signUp(host, { ...scout, card: { ...scout.card, auth } }, { clientId: "a", credential: "s3cret" });
  expect((await own("GET /vendor")).json.trial.error.message).toContain("invalid_client");
  await node.peers.set("scout", { pricePerTask: 0.3 });
  expect((await own("PUT /vendor/card", { card: { ...scout.card, auth }, ...TRIAL })).status).toBe(200);
  await node.vendors.approve("scout");
  await own("PUT /vendor/card", { card: { ...scout.card, auth: null, pricing: null, status: "inactive" } });
  expect(await node.vendors.approve("scout")).toMatchObject({ status: "paused", prices: [], card: { tokenUrl: null } });
});
