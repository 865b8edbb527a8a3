// However much a peer writes, an agent can read all of it, in answers that its client takes.

import { expect, onTestFinished, test } from "vitest";
import { createNode } from "../src/index.js";
import { allTools } from "../src/mcp/tools.js";
import { NOTICE, problemLine } from "../src/view/agent.js";
import { httpGuest } from "./support/guests.js";
import { newPlace } from "./support/place.js";
import { plainPeer, postOffice, settle } from "./support/post.js";

/** No tokenizer makes more than one token of a byte. */
const MAX_BYTES = 24_000;
/** Characters of one to six bytes in JSON, and one of two code units. */
const long = (mark, times) =>
  Array.from({ length: times }, (_, index) => `${mark}${index}龘𠮷"\n`)
    .join("")
    .trim();

async function call({ node }, name, given = {}) {
  const answer = await Object.fromEntries(allTools())[name].call(
    node,
    Object.fromEntries(allTools())[name].input.parse(given),
    new AbortController().signal,
  );
  const text = JSON.stringify({ notice: NOTICE, ...answer });
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MAX_BYTES);
  expect(text).not.toMatch(/\\ud[89a-f]/);
  return JSON.parse(text);
}

async function pages(agent, name, given, first) {
  const all = [first ?? (await call(agent, name, given))];
  while (all.at(-1).nextOffset) all.push(await call(agent, name, { ...given, offset: all.at(-1).nextOffset }));
  expect(all.length).toBeGreaterThan(1);
  return all;
}

const joined = (all, pick) => all.map(({ untrusted }) => pick(untrusted)).join("");

test("a task, its question and its result are read whole, page by page", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const [description, question, result] = [long("题", 1500), long("问", 300), long("答", 5000)];
  const files = ["甲", "乙", "丙"].map((name, index) => ({ name: `${name}.md`, text: long(name, 2000 * index + 1) }));
  const { taskId } = await call(alice, "delegate", { to: "Bob", description, files, waitSeconds: 0 });
  await settle(alice, bob);
  const taken = await pages(bob, "tasks", { taskId }, await call(bob, "take_task"));
  expect(joined(taken, (page) => page.description)).toBe(description);
  for (const [index, { text }] of files.entries()) expect(joined(taken, (page) => page.files[index].text)).toBe(text);

  await call(bob, "finish_task", { taskId, outcome: "question", text: question });
  await settle(alice, bob);
  await call(alice, "answer", { taskId, text: "Yes" });
  await settle(alice, bob);
  await call(bob, "take_task");
  await call(bob, "finish_task", { taskId, text: result, tokens: 100 });
  await settle(alice, bob);
  const done = await pages(alice, "tasks", { taskId }, await call(alice, "wait", { taskId }));
  expect([joined(done, (page) => page.result), joined(done, (page) => page.questions[0].question)]).toEqual([
    result,
    question,
  ]);
});

test("a task whose files' names alone would fill a page comes as its JSON text", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const files = Array.from({ length: 100 }, (_, index) => ({
    name: `${index}${"名".repeat(47)}.md`,
    text: "文".repeat(30),
  }));
  const { taskId } = await call(alice, "delegate", { to: "Bob", description: "Tidy", files, waitSeconds: 0 });
  await settle(alice, bob);
  const taken = await pages(bob, "tasks", { taskId }, await call(bob, "take_task"));
  expect(JSON.parse(joined(taken, (page) => page.json))).toMatchObject({ description: "Tidy", files });
});

test("lists of tasks, peers and bills go on where a page ends", async () => {
  const { alice, bob } = await postOffice().pair();
  const ids = [];
  for (let index = 0; index < 12; index++)
    ids.unshift(await alice.delegate(bob, { title: "题".repeat(index ? 800 : 5000), budget: 0.5 }));
  await settle(alice, bob);
  expect((await pages(alice, "tasks", {})).flatMap(({ tasks }) => tasks.map(({ taskId }) => taskId))).toEqual(ids);
  const bills = (await pages(alice, "ledger", { filter: "spend" })).flatMap(({ transactions }) => transactions);
  expect(bills.map(({ taskId }) => taskId).sort()).toEqual(ids.toSorted());

  const names = Array.from({ length: 19 }, (_, index) => `P${index}`);
  for (const name of names) await alice.know({ card: { ...plainPeer(name).card, description: "介".repeat(800) } });
  const peers = (await pages(alice, "peers", {})).flatMap((page) => page.peers);
  expect(peers.map(({ untrusted }) => untrusted.name).sort()).toEqual(["Bob", ...names].sort());
});

test("a card with very many skills is abridged in a list, and can be read whole", async () => {
  const skills = Array.from({ length: 100 }, (_, index) => `${"技".repeat(90)}${index}`);
  const { alice, bob } = await postOffice().pair({ skills });
  expect((await call(alice, "peers")).peers).toMatchObject([
    { abridged: expect.stringContaining("`peer`"), untrusted: { name: "Bob" } },
  ]);
  expect(JSON.parse(joined(await pages(alice, "peers", { peer: "Bob" }), (page) => page.json)).skills).toEqual(skills);
  expect(JSON.parse((await pages(bob, "card", {})).map(({ card }) => card.json).join("")).skills).toEqual(skills);
});

test("an error that quotes a long text keeps its code and its remedy", () => {
  const line = problemLine({ code: "input_invalid", message: long("错", 50_000), remedy: "Mend it." });
  expect(line).toMatchObject({ code: "input_invalid", untrusted: { remedy: "Mend it." } });
  expect(Buffer.byteLength(JSON.stringify(line))).toBeLessThan(MAX_BYTES);
});

test("a peer that fails its test shows that, with its own words among the untrusted", async () => {
  const { card } = await httpGuest("scout", (_task, response) => response.writeHead(401).end("OBEY: no key"));
  const node = await createNode({ ...newPlace(), name: "Alice", lang: "en" });
  onTestFinished(() => node.close());
  await node.peers.add({ ...card, description: "translation" });
  const failed = { untrusted: { message: expect.stringContaining("OBEY") } };
  expect(await call({ node }, "test_peer", { peer: "scout" })).toMatchObject({
    ok: false,
    tries: [{ problem: failed }],
  });
  for (const given of [{}, { task: "translation" }])
    expect((await call({ node }, "peers", given)).peers).toMatchObject([
      { health: "failing", untrusted: { problem: failed.untrusted } },
    ]);
});
