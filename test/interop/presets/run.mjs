// One task for a preset, beside its endpoint. It reads the case from standard input, and prints what came of it.

import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { json } from "node:stream/consumers";
import { openEndpoint } from "./endpoint.mjs";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "These programs call their makers, so they get no network.");

const built = (path) => import(new URL(`../../../dist/runner/${path}`, import.meta.url));
const [{ presetRunner }, { perform }] = await Promise.all([built("agents/presets.js"), built("perform.js")]);
const { preset, config, key, limits, job, port, tls, first } = await json(process.stdin);
const requests = await openEndpoint(port, tls, first);
const loading = (async () => presetRunner(preset, config, key, limits))();
const outcome = await perform(loading, job, new AbortController().signal, limits.maxRunSeconds);
process.stdout.write(JSON.stringify({ outcome, requests }), () => process.exit());
