import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { onTestFinished } from "vitest";

/** A folder that goes when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "errandry-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/**
 * Retries `check` until it stops throwing. The limit only bounds a failing test. A check that runs a command rests for
 * as long as it took, or it would take the processor from what it waits for.
 */
export async function eventually(check) {
  for (const endAt = performance.now() + 40_000; ; ) {
    const startAt = performance.now();
    try {
      return await check();
    } catch (error) {
      if (performance.now() > endAt) throw error;
    }
    await setTimeout(Math.min(Math.max(performance.now() - startAt, 25), 1000));
  }
}

/** A zombie has ended, though nobody may be there to collect it. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}

/** A program that only notes how it was called. Gives the PATH that finds it, and a function that lists its calls. */
export function standIn(name) {
  const folder = scratch();
  const log = join(folder, "calls");
  writeFileSync(log, "");
  writeFileSync(join(folder, name), `#!/bin/sh\nprintf '%s\\0' "$@" >>'${log}'\nprintf '\\1' >>'${log}'\n`, {
    mode: 0o755,
  });
  const calls = () =>
    readFileSync(log, "utf8")
      .split("\0\x01")
      .slice(0, -1)
      .map((call) => call.split("\0"));
  return { PATH: folder + delimiter + process.env.PATH, calls };
}

/** A loopback HTTP server that records its requests. `answer` gets each one, and the response. */
export async function httpServer(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const seen = { url: request.url, headers: request.headers, body: JSON.parse((await text(request)) || "null") };
    requests.push(seen);
    answer(seen, response.setHeader("content-type", "application/json"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

// Each test worker has a range of its own, below the one that the system hands out.
const PORTS = 1000;
const FIRST_PORT = 10_000 + Number(process.env.VITEST_POOL_ID ?? 0) * PORTS;
let portsTried = Math.floor(Math.random() * PORTS);

/** A port that nothing listens on, and that no other test is about to. */
export async function freePort() {
  for (;;) {
    const port = FIRST_PORT + (portsTried++ % PORTS);
    const server = createServer().listen(port, "127.0.0.1");
    if (await once(server, "listening").catch(() => false)) {
      await new Promise((closed) => server.close(closed));
      return port;
    }
  }
}

export function chatCompletion(content, usage, finish = "stop") {
  const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: finish }];
  return JSON.stringify({ id: "1", created: 1, model: "stand-in", choices, usage });
}
