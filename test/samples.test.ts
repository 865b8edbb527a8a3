// The corpus in fixtures/mail/, each mail through the command line, on a copy of one node that has really sent its task.

import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startMailServer } from "../src/demo/mail-server.js";
import { createNode, openNode } from "../src/index.js";
import { start } from "./support/cli.js";
import { cardOf } from "./support/guests.js";
import { GUEST, TASK_ID } from "./support/letters.js";
import { scratch } from "./support/scratch.js";

const EXPECTED = JSON.parse(readFileSync("test/fixtures/mail/expected.json", "utf8"));
const THEIR_ID = "<b41c07e2-5d1a-4c3e-9a60-7f3a20260807@host.test>";
const STATUS = { result: "completed", bounce: "failed" };

test("R16 to R20: all 30 samples give their outcome", { timeout: 240_000 }, async () => {
  const server = await startMailServer(["bossagents@host.test", GUEST]);
  onTestFinished(server.close);
  const home = scratch();
  const node = await createNode({ home, name: "Host" });
  await node.setMail(server.mailbox("bossagents@host.test").account);
  await node.peers.add(cardOf("guest", { type: "email", address: GUEST }));
  await node.delegate({ id: TASK_ID, to: "guest", capability: "web-search", input: { topic: "冷链" }, maxRetries: 2 });
  await node.flush();
  const { messageId } = (await node.tasks.show(TASK_ID)).mail;
  await node.close();

  expect(Object.keys(EXPECTED)).toHaveLength(30);
  for (const [name, { outcome, acceptable = [outcome], output }] of Object.entries(EXPECTED)) {
    const copy = scratch();
    cpSync(home, copy, { recursive: true });
    const input = Buffer.from(
      readFileSync(join("test/fixtures/mail", name), "latin1").replaceAll(THEIR_ID, messageId),
      "latin1",
    );
    const { stdout } = await start(["--home", copy, "--json", "message", "import", "-"], { input }).ended;
    const taken = JSON.parse(stdout);
    const after = await openNode({ home: copy });
    // No sample can echo the secret in the mailed id, so a result counts once the owner has vouched for it.
    const isResult = taken.reason?.code === "waits_for_owner";
    if (isResult) await after.approvals.approve((await after.approvals.list())[0].id);
    const got = isResult ? "result" : taken.outcome;
    expect.soft(acceptable, `${name} ${stdout}`).toContain(got);
    const task = await after.tasks.show(TASK_ID).finally(() => after.close());
    expect
      .soft([task.status, task.output], name)
      .toEqual([STATUS[got] ?? "dispatched", got === "result" ? output : null]);
  }
});
