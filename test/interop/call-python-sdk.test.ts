import { test } from "vitest";
import { expectSdkAgent, pythonAgent } from "./agents.js";

test.each([
  ["JSONRPC", "1.0"],
  ["HTTP+JSON", "1.0"],
  ["JSONRPC", "0.3"],
  ["HTTP+JSON", "0.3"],
])("a node calls an agent of the official Python SDK, on %s of %s", async (binding, version) => {
  // There it wants a file in base64 twice, which the protocol does not say and nothing on its card shows.
  const takesFiles = binding === "JSONRPC" || version === "1.0";
  await expectSdkAgent(await pythonAgent("a2a-sdk.txt", "sdk_agent.py", binding, version), takesFiles);
});
