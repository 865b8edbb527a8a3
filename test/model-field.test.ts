// Models as public bug reports describe them. Each file in test/fixtures/field/ plays one.

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { chatServer } from "./support/chat.js";
import { expectSoundBooks, postOffice, settle } from "./support/post.js";

const FOLDER = "test/fixtures/field";
const CASES = readdirSync(FOLDER)
  .filter((name) => name.startsWith("model-"))
  .map((name) => [name, JSON.parse(readFileSync(`${FOLDER}/${name}`, "utf8"))]);

test.each(CASES)("%s", async (_name, { before = [], completion, expect: { status, content } }) => {
  const { baseUrl } = await chatServer(...before, completion);
  const { alice, bob } = await postOffice().pair({ manual: true });
  await bob.node.setRunner({ kind: "model", baseUrl, model: "m" });
  const id = await alice.delegate(bob, { description: "List rivals" });
  await settle(alice, bob);
  const task = await alice.task(id);
  expect([task.status, task.result?.content]).toEqual([status, content]);
  expect(task.bill?.tokenCount).toBe(status === "completed" ? completion.usage.total_tokens : undefined);
  await expectSoundBooks(alice, bob);
});
