// llama.cpp's server, with a real model that is small enough for one thread.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { eventually, freePort } from "../support/scratch.js";
import { installed, python } from "./lab.js";

const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct 12fd25f77366fa6b3b4b768ec3050bf629380bac";
export const KEY = "sk-the-llama-servers-key";

async function modelFile() {
  const recipe = `cat >to_gguf.py <<'END'\n${readFileSync("test/interop/python/to_gguf.py", "utf8")}\nEND
    "${await python("test/interop/python/gguf.txt")}" to_gguf.py ${MODEL} model.gguf
    rm -r source`;
  return `${await installed("smollm2", recipe)}/model.gguf`;
}

export async function llamaServer(...flags) {
  const [folder, model] = await Promise.all([
    installed(
      "llama",
      `micromamba create --quiet --yes --prefix "$PWD/env" --channel conda-forge 'llama.cpp=9222=cpu*'`,
    ),
    modelFile(),
  ]);
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const usual = `--threads 1 --parallel 1 --ctx-size 2048 --temp 0 --metrics --api-key ${KEY} --port ${port}`.split(
    " ",
  );
  const server = spawn(`${folder}/env/bin/llama-server`, ["--model", model, ...usual, ...flags], { stdio: "ignore" });
  const ended = once(server, "exit");
  const stop = () => server.kill() && ended;
  const get = (path) => fetch(origin + path, { headers: { authorization: `Bearer ${KEY}` } });
  await eventually(async () => expect((await get("/health")).status).toBe(200)).catch(async (error) => {
    await stop();
    throw error;
  });
  async function totals() {
    const metrics = await (await get("/metrics")).text();
    return ["prompt_tokens", "tokens_predicted"].map((name) =>
      Number(new RegExp(`^llamacpp:${name}_total (.*)`, "m").exec(metrics)[1]),
    );
  }
  /** What the server's own metrics count while `act` runs. They leave out what it had cached. */
  async function counting(act) {
    const before = await totals();
    await act();
    const [read, written] = (await totals()).map((total, at) => total - before[at]);
    return { read, written };
  }
  return { origin, baseUrl: `${origin}/v1`, counting, stop };
}
