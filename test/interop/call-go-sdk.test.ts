import { test } from "vitest";
import { agentOf, expectSdkAgent } from "./agents.js";
import { goProgram } from "./go.js";

test.each(["JSONRPC", "HTTP+JSON"])("a node calls an agent of the official Go SDK, on %s", async (binding) => {
  await expectSdkAgent(await agentOf(await goProgram("agent"), binding));
});
