// Who may choose a program or name a path by HTTP, and what `serve` does in an empty home.

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { OPERATIONS } from "../src/api/operations.js";
import { ollamaUrl } from "../src/runner/find.js";
import { callerOf, served } from "./support/admin.js";
import { start } from "./support/cli.js";
import { newPlace, POSTGRES, storedText, testClock } from "./support/place.js";
import { eventually, httpServer, scratch, standIn } from "./support/scratch.js";
import { withLink, withSession } from "./support/sessions.js";

const PROGRAM = { kind: "command", program: "cat", sandbox: false };
const saying = (passphrase) => ({ "X-Errandry-Passphrase": encodeURIComponent(passphrase) });
const uses = async ({ audit }, action) => (await audit.list({ action })).map(({ details }) => details).reverse();

/** Each act on the machine, with a request that would leave its mark in `home`, which stands in for the user's. */
async function actsIn(home) {
  const ollama = await httpServer((_request, response) => response.end('{"models":[]}'));
  const systemctl = standIn("systemctl");
  for (const name of ["HOME", "XDG_CONFIG_HOME", "OPENCLAW_STATE_DIR"]) vi.stubEnv(name, home);
  vi.stubEnv("OLLAMA_HOST", ollama.url).stubEnv("PATH", systemctl.PATH);
  const servers = { smtp: ollama.url.replace("http", "smtp"), imap: ollama.url.replace("http", "imap") };
  const acts = {
    "POST /machine/runners/find": {},
    "PUT /machine/runner": PROGRAM,
    "PUT /machine/tools/{peer}": { tools: ["exec"] },
    "PUT /machine/mail": { address: "a@a.test", ...servers, tokenCommand: `touch ${home}/ran` },
    "PATCH /machine/notices": { openclaw: "agent" },
    "PUT /machine/passphrase": { passphrase: "the caller's own" },
    "POST /machine/backup": { file: "~/copy.db" },
    "POST /machine/workspace/import": { dir: "~" },
    "POST /machine/workspace/export": { dir: "~" },
    "POST /machine/skill": {},
    "POST /machine/skills/find": {},
    "POST /machine/service": {},
    "DELETE /machine/service": {},
    "PUT /channels/openclaw": {},
  };
  return { acts, marks: () => [...readdirSync(home), ...ollama.requests, ...systemctl.calls()] };
}

test("no act on the machine is open to a token, to its session, or to a link's session after a day", async () => {
  const clock = testClock();
  const self = await served("Alice", { ...clock.newPlace(), world: clock.world });
  const { node, url, as } = self;
  const { acts, marks } = await actsIn(scratch());
  const routes = Object.values(OPERATIONS).flatMap(({ http }) =>
    /^(?!GET)\w+ \/machine/.test(http?.route) ? http.route : [],
  );
  expect(Object.keys(acts)).toEqual(expect.arrayContaining(routes));
  await node.customers.add("acme");
  const stale = await withLink(self);
  clock.advance(24 * 3_600_000);
  const unused = new URL((await node.tokens.link(url)).link).searchParams.get("token");
  const callers = [
    [await as(), "machine_proof_needed"],
    [await withSession(url, (await node.tokens.issue()).token), "machine_proof_needed"],
    [stale, "machine_proof_needed"],
    [await as({ readOnly: true }), "token_read_only"],
    [await as({ customer: "acme" }), "token_out_of_scope"],
    [callerOf(url, { Authorization: `Bearer ${unused}` }), "token_refused"],
  ];
  for (const [call, code] of callers) {
    // No passphrase is set, so any would be the caller's own.
    for (const [line, body] of Object.entries(acts))
      expect((await call(line, body, { ...saying("the caller's own"), "Idempotency-Key": line })).code, line).toBe(
        code,
      );
    expect((await call("GET /machine")).json.proof ?? null).toBeNull();
  }
  // A session cannot make a younger one of itself.
  expect((await stale("POST /session")).code).toBe("token_refused");
  expect(marks()).toEqual([]);
  expect(await node.status()).toMatchObject({ runner: { kind: "manual" }, hasPassphrase: false });
  expect(await uses(node, "machine_refused")).toHaveLength(3 * Object.keys(acts).length);
  expect(await uses(node, "machine_allowed")).toEqual([]);
});

test("a link's session is proof until there is a passphrase, and then the present passphrase alone is", async () => {
  const self = await served("Alice");
  const [browser, token, reader] = [await withLink(self), await self.as(), await self.as({ readOnly: true })];
  const choose = async (call, passphrase) =>
    (await call("PUT /machine/runner", PROGRAM, passphrase && saying(passphrase))).code;
  const change = async (call, from, to) =>
    (await call("PUT /machine/passphrase", { passphrase: to }, from && saying(from))).code;
  expect([await choose(browser), await change(browser, undefined, "芝麻开门芝麻开门")]).toEqual([undefined, undefined]);
  expect((await self.node.status()).runner).toMatchObject({ kind: "command" });

  expect([await choose(browser), await choose(token), await change(token, undefined, null)]).toEqual(
    Array(3).fill("passphrase_needed"),
  );
  expect([await choose(token, "a mere guess"), await choose(reader, "芝麻开门芝麻开门")]).toEqual([
    "passphrase_wrong",
    "token_read_only",
  ]);
  expect(await change(token, "芝麻开门芝麻开门", "correct horse")).toBeUndefined();
  expect([await choose(token, "芝麻开门芝麻开门"), await choose(token, "correct horse")]).toEqual([
    "passphrase_wrong",
    undefined,
  ]);

  expect(await change(token, "correct horse", null)).toBeUndefined();
  expect(await choose(token, "correct horse")).toBe("machine_proof_needed");
  const allowed = await uses(self.node, "machine_allowed");
  expect(allowed.map(({ act, proof }) => `${act} by ${proof}`)).toEqual([
    "runner set by link",
    "passphrase by link",
    "passphrase by passphrase",
    "runner set by passphrase",
    "passphrase by passphrase",
  ]);
  expect(allowed[0].token_id).toBe((await browser("GET /session")).json.token.id);
});

test("it finds Ollama's models and the agents on the PATH, and starts none of them", async () => {
  const models = [{ name: "qwen3:8b" }, { name: "nomic-embed-text" }, { name: 5 }];
  const [ollama, claude] = [
    await httpServer((_request, response) => response.end(JSON.stringify({ models }))),
    standIn("claude"),
  ];
  const [folder] = claude.PATH.split(":");
  const call = await withLink(await served("Alice"));
  const PATH = process.env.PATH;
  vi.stubEnv("OLLAMA_HOST", new URL(ollama.url).host).stubEnv("PATH", folder);
  const { json } = await call("POST /machine/runners/find");
  vi.stubEnv("PATH", PATH);
  expect(json).toEqual({
    ollama: { baseUrl: `${ollama.url}/v1`, models: ["qwen3:8b"] },
    agents: [{ name: "claude-code", program: join(folder, "claude") }],
  });
  expect([ollama.requests.map(({ url }) => url), claude.calls()]).toEqual([["/api/tags"], []]);
  vi.stubEnv("OLLAMA_HOST", (await httpServer((_request, response) => response.end("<p>Something else"))).url);
  expect((await call("POST /machine/runners/find")).json.ollama).toBeNull();
});

test.each([
  [undefined, "http://127.0.0.1:11434"],
  ["0.0.0.0", "http://127.0.0.1:11434"],
  [":8080", "http://127.0.0.1:8080"],
  ["[::1]:8080", "http://[::1]:8080"],
  ["https://models.test/ollama/", "https://models.test/ollama"],
  ["two words", null],
])("OLLAMA_HOST=%s means %s", (given, url) => expect(ollamaUrl(given)).toBe(url));

test("a preview reads a file as loading would, and stores none of it", async () => {
  const self = await served("Platform");
  await self.node.customers.add("acme");
  await self.node.data.put("orders", [{ city: "Leeds" }], { customer: "acme" });
  const [call, head] = [await self.as({ customer: "acme" }), await self.node.audit.verify()];
  const rows = Array.from({ length: 7 }, (_, index) => `Ulaanbaatar,${index}`);
  expect((await call("POST /data/orders/preview", ["city,count", ...rows].join("\n"))).json).toMatchObject({
    ...{ customerId: "acme", format: "csv", records: 7, replaces: 1 },
    sample: { length: 5, 0: { city: "Ulaanbaatar" } },
  });
  const broken = `${'{"city":"Ulaanbaatar"}\n'.repeat(9)}{"city":`;
  const { code } = await call("POST /data/orders/preview", broken);
  expect([await self.node.audit.verify(), storedText(self).includes("Ulaanbaatar")]).toEqual([head, false]);
  expect(await call("PUT /data/orders", broken)).toMatchObject({ status: expect.toBeOneOf([400, 422]), code });
  expect((await call("POST /data/orders/preview?public=true", "a\n1")).code).toBe("whose_unclear");
});

test("serve makes a node in an empty home, but not as a service, and not where a node has been", async () => {
  const { home: parent, databaseUrl } = newPlace();
  const serve = (name, ...flags) =>
    start(["--json", "serve", "--port", "0", ...flags], {
      env: { ERRANDRY_HOME: join(parent, name), ERRANDRY_DATABASE_URL: databaseUrl },
    });
  const refusal = async (...args) => JSON.parse((await serve(...args).ended).stdout).error.code;
  const missing = POSTGRES ? "database_empty" : "node_missing";
  expect([await refusal("new", "--no-link"), existsSync(join(parent, "new"))]).toEqual([missing, false]);
  for (const file of POSTGRES ? ["master.key", "errandry.db"] : ["master.key"]) {
    mkdirSync(join(parent, `had-${file}`));
    writeFileSync(join(parent, `had-${file}`, file), "kept");
    expect([await refusal(`had-${file}`), readFileSync(join(parent, `had-${file}`, file), "utf8")]).toEqual([
      missing,
      "kept",
    ]);
  }

  const first = serve("new");
  const { link, url } = await eventually(() => JSON.parse(first.seen.stdout));
  expect([new URL(link).hash, first.seen.stderr]).toEqual([
    "#/setup/guide",
    expect.stringContaining(join(parent, "new")),
  ]);
  await (await withSession(url, new URL(link).searchParams.get("token")))("PUT /config/name", { value: "Alice" });
  await first.stop();
  const second = serve("new");
  expect(new URL((await eventually(() => JSON.parse(second.seen.stdout))).link).hash).toBe("");
  await second.stop();
});
