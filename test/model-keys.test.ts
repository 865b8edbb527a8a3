// A model's key travels over HTTPS or to loopback, unless the owner names its host.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { askModel } from "../src/base/model/ask.js";
import { user } from "./support/cli.js";
import { tamper } from "./support/place.js";
import { postOffice, settle } from "./support/post.js";
import { scratch } from "./support/scratch.js";

const PLAIN = "http://models.test:8000/v1";

function openclawConfig(provider) {
  const configFile = join(scratch(), "openclaw.json");
  const providers = { own: { baseUrl: PLAIN, apiKey: "a-key", ...provider } };
  writeFileSync(configFile, JSON.stringify({ agents: { defaults: { model: "own/m" } }, models: { providers } }));
  return { kind: "openclaw", program: "cat", configFile };
}

const apiKey = "a-key";

test.each([
  ["a model", (node, more) => node.setRunner({ kind: "model", baseUrl: PLAIN, model: "m", apiKey, ...more })],
  ["the meter", (node, more) => node.setRunner({ kind: "command", program: "cat", meter: PLAIN, apiKey, ...more })],
  ["OpenClaw behind the meter", (node, more) => node.setRunner({ ...openclawConfig(), ...more })],
  ["OpenClaw by itself", (node, more) => node.setRunner({ ...openclawConfig({ headers: { a: "b" } }), ...more })],
  ["a planner", (node, more) => node.planners.add({ baseUrl: PLAIN, model: "m", apiKey, ...more })],
])("the key of %s goes over plain HTTP only to the host that the owner names", async (_what, set) => {
  const { node } = await postOffice().agent("Bob", { manual: true });
  for (const allowHttp of [undefined, "other.test", "models.test:1"])
    await expect(set(node, { allowHttp })).rejects.toMatchObject({ code: "model_key_needs_tls" });
  for (const allowHttp of ["models.test", "Models.test:8000"]) await set(node, { allowHttp });
});

test("the command line refuses it with the flag to add, and needs none for HTTPS, loopback or no key", async () => {
  const alice = await user("Alice");
  const set = (url, ...more) => ["runner", "set", "model", "--base-url", url, "--model", "m", ...more];
  const refusal = await alice.refusal(set(PLAIN, "--api-key-stdin"), { input: apiKey });
  expect(refusal.remedy).toContain("--allow-http models.test");
  for (const args of [
    set(PLAIN, "--api-key-stdin", "--allow-http", "models.test"),
    set("https://models.test/v1", "--api-key-stdin"),
    set("http://localhost:11434/v1", "--api-key-stdin"),
    set(PLAIN),
  ])
    await alice.json(args, { input: apiKey });
});

test("a runner that was stored with such a URL sends nothing, and its tasks wait for the owner", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  await bob.node.setRunner({ kind: "model", baseUrl: "https://models.test/v1", model: "m", apiKey });
  tamper(bob, "update facts set value = replace(value, 'https:', 'http:') where name = 'runners'");
  const id = await alice.delegate(bob);
  await settle(alice, bob);
  const { status, timeline } = await bob.task(id);
  expect([status, timeline.at(-1).code]).toEqual(["pending", "model_key_needs_tls"]);
  expect((await bob.node.doctor()).checks.at(-1).problem.code).toBe("model_key_needs_tls");
});

test("nor does a stored planner, or the demo", async () => {
  const asking = askModel({ baseUrl: PLAIN, model: "m", apiKey }, { system: "", prompt: "Hi", maxOutputTokens: 9 });
  await expect(asking).rejects.toMatchObject({ code: "model_key_needs_tls" });
});
