// Agents that a framework serves with one call and no options. A script stands in for the model.

import { expect, test } from "vitest";
import { pythonAgent } from "./agents.js";

test.each([
  ["Google's ADK", "google-adk.txt", "adk_agent.py"],
  ["Pydantic AI", "pydantic-ai.txt", "pydantic_agent.py"],
])("a node gets the answer of an agent of %s, without its thoughts or its tool's calls", async (_name, ...program) => {
  const { ask, peer } = await pythonAgent(...program);
  expect(peer.warnings).toEqual([]);
  const to = peer.agentId;
  expect(await ask({ to, description: "冷链" })).toMatchObject({
    status: "completed",
    output: null,
    result: { content: "Rivals in 冷链: Northwind", notes: null, files: [] },
  });
  expect(await ask({ to, description: "fail" })).toMatchObject({ status: "failed" });
});
