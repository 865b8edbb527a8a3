import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { abortAfter } from "./async.js";

test("a time limit outlives a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const signal = abortAfter(new AbortController().signal, 300);
  await new Promise(setImmediate);
  runInNewContext("gc")();
  if (!signal.aborted) await once(signal, "abort");
  expect(signal.reason.name).toBe("TimeoutError");
});
