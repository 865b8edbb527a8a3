import { test } from "vitest";
import { BINDINGS, expectEveryOperation, pythonCaller } from "./caller.js";

test.each(BINDINGS)("the official Python SDK makes every call in %s, streamed and not", async (binding) => {
  await expectEveryOperation(await pythonCaller("a2a-sdk.txt", "sdk_caller.py"), binding);
});
