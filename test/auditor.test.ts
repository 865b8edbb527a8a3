// What an auditor is given: a signed log, who acted, lists by date, and all of one customer, who may then leave.

import { createHash, createPublicKey, verify } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import canonicalize from "canonicalize";
import { expect, test } from "vitest";
import { verifyAuditExport } from "../src/index.js";
import { callerOf } from "./support/admin.js";
import { start } from "./support/cli.js";
import { storedText, tamper } from "./support/place.js";
import { scratch } from "./support/scratch.js";
import { hostOf, worker } from "./support/workflow.js";

const sha256 = (given) => createHash("sha256").update(given).digest("hex");
const codeOf = (calling) => calling.then(() => "done").catch(({ code }) => code);
const linesOf = (file) => file.trim().split("\n");

async function platform() {
  const host = await hostOf([await worker("scout", ["web-search"], (input) => (input.hang ? "hang" : { got: input }))]);
  const { node } = host;
  await node.peers.set("scout", { pricePerTask: 0.5 });
  for (const customer of ["acme", "globex"]) {
    await node.customers.add(customer);
    await node.customers.topup(customer, 5);
    await node.customers.bind(customer, "scout");
    await node.data.put("orders", [{ city: `${customer}-secret` }, { city: "杭州" }], { customer });
    await host.dispatch({ id: `${customer}-task`, customer, input: { topic: `=${customer}-secret,\n"冷链"` } });
    const steps = [{ id: "a", capability: "web-search", input: { topic: `${customer}-secret of a step` } }];
    await host.run({ steps }, { id: `${customer}-run`, customer });
    host.skip(86_400);
  }
  const bearer = (secret) => callerOf(host.url, { Authorization: `Bearer ${secret}` });
  const as = async (token) => bearer((await node.tokens.issue(token)).token);
  return { ...host, bearer, as };
}

test.each(["jsonl", "csv"])("a customer's part of the log verifies as %s, and no changed one does", async (format) => {
  const { node, as } = await platform();
  const file = (await (await as({ customer: "acme" }))(`GET /audit/export?format=${format}`)).text;
  const { fingerprint } = await node.status();
  expect([await verifyAuditExport(file, { fingerprint }), file.includes("globex")]).toMatchObject([
    { ok: true, agentName: "Platform", filter: { customer: "acme" } },
    false,
  ]);
  expect((await verifyAuditExport(`${file.replace(/\r?\n/g, "\r\n")}\r\n`)).ok).toBe(true);
  const lines = linesOf(file);
  const faults = [
    file.replace("task_completed", "task_cancelled"),
    lines.toSpliced(3, 1).join("\n"),
    lines.toSpliced(3, 2, lines[4], lines[3]).join("\n"),
    [...lines, lines[3]].join("\n"),
    lines.slice(0, -1).join("\n"),
    file.replace(/("+filter"+:\{"+customer"+:"+)acme/, "$1other"),
  ].map(async (changed) => (await verifyAuditExport(changed)).fault?.code.replace("audit_file_", ""));
  expect((await Promise.all(faults)).join(" ")).toBe("altered altered altered altered unsigned forged");
  expect((await verifyAuditExport(file, { fingerprint: "0000" })).fault.code).toBe("audit_file_other_key");
});

test("the documented recipe checks an export, and ties an input and a result to their entries", async () => {
  const { as, task } = await platform();
  const rows = linesOf((await (await as())("GET /audit/export")).text).map((line) => JSON.parse(line));
  const head = rows.reduce((before, { link: _, signature: __, ...row }) => sha256(before + canonicalize(row)), "");
  const { sig, ...said } = rows.at(-1).signature;
  const [header, , proof] = sig.split(".");
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: said.key } });
  const signed = Buffer.from(`${header}.${Buffer.from(canonicalize(said)).toString("base64url")}`);
  expect([said.link, said.entries, verify(null, signed, key, Buffer.from(proof, "base64url"))]).toEqual([
    head,
    rows.length,
    true,
  ]);
  const { input, result } = await task("acme-task");
  const entry = (wanted) => rows.find(({ task_id, action }) => task_id === "acme-task" && action === wanted).details;
  expect([entry("task_created").input_sha256, entry("task_completed").result_sha256]).toEqual([
    sha256(JSON.stringify(input)),
    sha256(result.content),
  ]);
});

test("the command checks a file with no node, and the node does not vouch for a log that was altered", async () => {
  const host = await platform();
  const [call, file] = [await host.as(), join(scratch(), "audit.jsonl")];
  const check = async () => {
    writeFileSync(file, `\uFEFF${(await call("GET /audit/export?customer=acme")).text}`);
    const { code, stdout } = await start(["--home", scratch(), "--json", "audit", "verify", file]).ended;
    return [code, JSON.parse(stdout).fault?.code];
  };
  expect(await check()).toEqual([0, undefined]);
  tamper(host, "update audit set action = 'task_failed' where action = 'task_completed'");
  expect(await check()).toEqual([1, "audit_file_unsound"]);
});

test("an entry names the colleague who approved, after their session and token have gone", async () => {
  const { node, bearer, as, order } = await platform();
  await node.config.set("confirmBeforeSending", true);
  const { taskId } = await order({ customer: "acme" });
  const { id, token } = await node.tokens.issue({ name: "Finance desk" });
  const browser = bearer((await bearer(token)("POST /session")).json.secret);
  await browser(`POST /approvals/${(await node.approvals.list())[0].id}/approve`);
  await browser("DELETE /session");
  await node.tokens.revoke(id);
  const actors = (entries) => new Set(entries.flatMap(({ details }) => details.actor ?? []));
  expect(actors(await node.audit.list({ task: taskId }))).toEqual(new Set(["Finance desk"]));
  expect((await (await as({ customer: "acme" }))("GET /audit")).text).not.toContain("Finance desk");
});

test.each(["tasks", "runs", "audit", "ledger/transactions"])("%s is filtered by date and customer", async (list) => {
  const call = await (await platform()).as();
  const whose = async (query) => [...new Set((await call(`GET /${list}?${query}`)).text.match(/acme|globex/g))].join();
  const queries = ["customer=acme", "customer=globex&since=2026-12-26", "customer=acme&since=2026-12-26"];
  expect(await Promise.all([...queries, "customer=globex&until=2026-12-25"].map(whose))).toEqual([
    "acme",
    "globex",
    "",
    "",
  ]);
});

test("a customer's records are shown a page at a time, and exported with all else that is its own", async () => {
  const { node } = await platform();
  expect(await node.data.show("orders", { customer: "acme", limit: 1 })).toMatchObject({
    items: [{ city: "acme-secret" }],
    next: 1,
  });
  await node.invoices.issue((await node.invoices.create({ customer: "acme" })).invoiceId);
  const file = await text(await node.customers.export("acme"));
  const kinds = linesOf(file).map((line) => JSON.parse(line).kind);
  expect([kinds.filter((kind) => kind !== "audit").join(" "), kinds.at(-1), file.includes("globex")]).toEqual([
    "customer record record task task run transaction transaction transaction invoice",
    "audit",
    false,
  ]);
});

test("a customer who is removed loses its access, records and texts, and its books stay", async () => {
  const host = await platform();
  const { node } = host;
  const acme = await host.as({ customer: "acme" });
  const open = await host.dispatch({ customer: "acme", input: { hang: true } });
  expect(await codeOf(node.customers.remove("acme"))).toBe("customer_busy");
  await node.tasks.cancel(open);
  await host.pass(60);
  expect(await node.customers.remove("acme")).toMatchObject({ balance: 4, spent: 1, removedAt: expect.any(String) });
  await host.pass(7200);
  expect((await acme("GET /tasks")).code).toBe("token_refused");
  for (const act of [node.customers.add("acme"), host.order({ customer: "acme" })].map(codeOf))
    expect(await act).toBe("customer_removed");
  const left = await text(await node.customers.export("acme"));
  expect([left.includes("acme-secret"), left.includes("acme-task")]).toEqual([false, true]);
  expect(["acme-secret", "globex-secret"].map((secret) => storedText(host).includes(secret))).toEqual([false, true]);
  expect(await node.invoices.create({ customer: "acme" })).toMatchObject({ total: 1 });
  expect([(await node.ledger.verify()).ok, (await node.audit.verify()).ok]).toEqual([true, true]);
  expect((await node.customers.list()).map(({ customerId }) => customerId)).toEqual(["globex"]);
});

test("a CSV with a cell that is not signed does not verify", async () => {
  const lines = linesOf((await (await (await platform()).as())("GET /audit/export?format=csv")).text).map((line) =>
    line.trim(),
  );
  const widened = (index, cell) => lines.with(index, `${lines[index]},${cell}`).join("\n");
  expect((await verifyAuditExport(widened(2, "approved by the CFO"))).fault.code).toBe("audit_file_altered");
  for (const file of [widened(0, "details"), lines[0]])
    expect(await codeOf(verifyAuditExport(file))).toBe("audit_file_invalid");
});

test("an entry that one customer's act causes for another names nobody", async () => {
  const { node, bearer } = await platform();
  const { token, id } = await node.tokens.issue({ customer: "acme", name: "Acme's buyer" });
  const caller = { id, name: "Acme's buyer", parentId: null, customerId: "acme" };
  await node.context.engine.via({ channel: "admin", ipAddress: "127.0.0.9" }, caller).run(async (unit) => {
    for (const customerId of ["acme", "globex"]) await unit.audit("task_moved", { customerId });
  });
  expect(await node.audit.list({ action: "task_moved" })).toMatchObject([
    { details: expect.not.objectContaining({ token_id: id }), ip_address: null },
    { details: { actor: "Acme's buyer" }, ip_address: "127.0.0.9" },
  ]);
  expect((await bearer(token)("GET /audit")).text).toContain("Acme's buyer");
});
