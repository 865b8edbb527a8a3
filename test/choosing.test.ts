import { expect, test } from "vitest";
import { plainPeer, postOffice } from "./support/post.js";

async function withPeers(cards) {
  const alice = await postOffice().agent("Alice", { topup: 100 });
  for (const [name, fields] of Object.entries(cards))
    await alice.know({ card: { ...plainPeer(name).card, ...fields } });
  return { alice, find: async (text) => (await alice.node.peers.find(text)).map(({ name }) => name) };
}

test("the best fit comes first however dear, equal fits go by price, and the task says why", async () => {
  const { alice, find } = await withPeers({
    Dear: { skills: ["translation"], ratePerKToken: 0.05 },
    Cheap: { skills: ["cooking", "travel", "翻译"], ratePerKToken: 0.02 },
    Lawyer: { skills: ["legal translation"], ratePerKToken: 0.5 },
    Free: { skills: ["weather"], ratePerKToken: 0 },
    Barred: { skills: ["translation"], ratePerKToken: 0 },
  });
  await alice.node.peers.set("Barred", { trustLevel: "blocked" });
  expect(await find("把这份合同翻译成英文")).toEqual(["Lawyer", "Cheap", "Dear"]);
  const { counterpartyName, timeline } = await alice.node.delegate({ description: "Translate this letter" });
  expect(counterpartyName).toBe("Cheap");
  expect(timeline[1].note).toBe(
    "Cheap fits by: 翻译. Price per 1,000 tokens: 0.024. Tasks completed for us: 0 of 0. Rating: -. Standing: 44 of 100.",
  );
});

test("at one fit and one price, the record with us decides", async () => {
  const skills = { skills: ["搜索"] };
  const { alice, find } = await withPeers({ Poor: skills, New: skills, Good: skills });
  for (const [name, status] of [
    ["Poor", "failed"],
    ["Good", "completed"],
  ]) {
    const id = await alice.delegate({ name });
    await alice.round();
    await alice.receive(plainPeer(name).letter(alice, "task_result", id, { status, result: "x" }));
  }
  expect(await find("帮我搜索新闻")).toEqual(["Good", "New", "Poor"]);
});

test("with no plausible match, nothing is sent or held, even if there is only one peer", async () => {
  const { alice } = await withPeers({ Only: { skills: ["translation"], description: "A helpful OpenClaw agent" } });
  await expect(alice.node.delegate({ description: "Please help me fix my bicycle" })).rejects.toMatchObject({
    code: "no_match",
  });
  expect([await alice.round(), await alice.node.tasks.list()]).toEqual([[], []]);
});
