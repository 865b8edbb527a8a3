// Other people's A2A servers, as a node meets them.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { requester } from "../support/field-agent.js";
import { eventually, freePort } from "../support/scratch.js";
import { python } from "./lab.js";

/** Starts a server that takes its port as its last argument, and adds it to a new node. */
export async function agentOf(program, ...args) {
  const port = await freePort();
  const child = spawn(program, [...args, String(port)], { stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const exited = once(child, "exit");
  onTestFinished(() => child.kill("SIGKILL") && exited);
  const [origin, client] = [`http://127.0.0.1:${port}`, await requester()];
  await Promise.race([
    eventually(() => fetch(`${origin}/.well-known/agent-card.json`)),
    exited.then(() => Promise.reject(new Error(log))),
  ]);
  const peer = await client.node.peers.add(origin);
  // A framework's card names port 8000 until it is told otherwise, and nothing may be sent there.
  expect(new URL(peer.gatewayUrl).origin).toBe(origin);
  expect(await client.node.peers.test(peer.agentId)).toMatchObject({ ok: true });
  return { ...client, origin, peer };
}

export async function pythonAgent(requirements, script, ...args) {
  const folder = join(import.meta.dirname, "python");
  return agentOf(await python(join(folder, requirements)), "-B", join(folder, script), ...args);
}

/** The agents made of the official SDKs sign their cards, and do what the task's one word says. */
export async function expectSdkAgent({ node, peer, origin, ask, begin }, takesFiles = true) {
  expect(peer).toMatchObject({ name: "Scout", cardSignature: { keysUrl: `${origin}/keys` } });
  expect(peer.warnings.map(({ code }) => code)).toEqual(["credential_absent"]);
  const card = await (await fetch(`${origin}/.well-known/agent-card.json`)).json();
  await expect(node.peers.add({ ...card, name: "Altered" })).rejects.toMatchObject({ code: "a2a_signature_wrong" });

  const files = takesFiles ? [{ name: "a.csv", bytes: Buffer.from("甲,乙") }] : [];
  expect(await ask({ description: "三家厂商", input: { n: 1 }, files })).toMatchObject({
    status: "completed",
    output: { n: 1 },
    result: { content: "echo: 三家厂商", files: files.map(() => ({ sizeBytes: 7 })) },
  });
  expect((await ask({ description: "link" })).result).toMatchObject({
    content: "",
    files: [{ name: "report.txt", sizeBytes: 6 }, { sizeBytes: 2 }],
  });
  expect((await ask({ description: "reply" })).result.content).toBe("Hello");
  expect(await ask({ description: "fail" })).toMatchObject({ status: "failed", error: { message: "No luck" } });

  const { taskId, questions } = await ask({ description: "ask" });
  await node.tasks.answer(taskId, "Lisbon");
  expect([questions[0].question, (await node.tasks.wait(taskId)).result.content]).toEqual([
    "Which city?",
    "echo: Lisbon",
  ]);

  const slow = await begin({ description: "slow" });
  await node.flush();
  await node.tasks.cancel(slow);
  await eventually(async () => {
    await node.sync();
    expect((await node.tasks.show(slow)).timeline.at(-1).event).toBe("cancel_confirmed");
  });
}
