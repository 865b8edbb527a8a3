// One task for a preset, beside its endpoint. It reads the case from standard input, and prints what came of it.

import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { openEndpoint } from "./endpoint.mjs";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "These programs call their makers, so they get no network.");

const built = (path) => import(new URL(`../../../dist/runner/${path}`, import.meta.url));
const [{ presetRunner }, { perform }] = await Promise.all([built("agents/presets.js"), built("perform.js")]);
const { preset, config, key, limits, job, port, tls, first, subtask } = await json(process.stdin);
const requests = await openEndpoint(port, tls, first);
const loading = (async () => presetRunner(preset, config, key, limits))();
const orders = [];
const hireWith = ({ offTheClock }) => ({
  name: "hire",
  description: "Hires another agent.",
  input: z.object({ description: z.string(), input: z.record(z.string(), z.unknown()).optional() }),
  async call(order) {
    orders.push(order);
    return offTheClock(() => setTimeout(subtask.takesMs, { result: subtask.result }));
  },
});
const host = { toolsFor: async (control) => [hireWith(control)] };
const outcome = await perform(loading, job, new AbortController().signal, limits.maxRunSeconds, host);
process.stdout.write(JSON.stringify({ outcome, requests, orders }), () => process.exit());
