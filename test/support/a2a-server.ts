// A node that serves A2A callers, with a runner that does what each task's words say.

import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { served } from "./admin.js";
import { ANSWER } from "./post.js";
import { eventually } from "./scratch.js";

export const BILLING = "urn:errandry:a2a:billing:v1";
/** Longer than Python's httpx waits for a stream that says nothing. */
const SLOW_MS = 5500;

/** `hold` works until `release` is called. `keyFor` registers a caller. */
export async function servedToCallers() {
  const [jobs, held] = [[], []];
  const provider = async (job, signal) => {
    jobs.push(job);
    const { description, questions, input, files } = job;
    if (description === "hold") await new Promise((go) => held.push(go) && signal.addEventListener("abort", go));
    if (description === "slow") await sleep(SLOW_MS);
    if (description === "ask" && !questions) return { question: "哪个城市？" };
    if (description === "no") return { reject: "Not my field." };
    if (description === "fail") return { error: { code: "OUT_OF_PAPER", message: "No paper." } };
    if (description === "draw") return { files: [{ name: "图.txt", content: "○" }] };
    if (input) return { result: { got: input }, files: files.map(({ name, text }) => ({ name, content: `${text}!` })) };
    return { ...ANSWER, result: `done: ${questions?.[0].answer ?? description}` };
  };
  const self = await served("Bob", { provider, skills: ["翻译=中英互译"], ownerName: "Bob & Co" });
  const keyFor = async (id, origins) => {
    await self.node.peers.addCaller({ id, dialect: "a2a", origins });
    return (await self.node.peers.issueKey(id)).key;
  };
  const release = async () => {
    await eventually(() => expect(held).not.toEqual([]));
    held.shift()();
  };
  return { ...self, jobs, keyFor, release };
}
