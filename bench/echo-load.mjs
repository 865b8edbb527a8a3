import assert from "node:assert";
import { randomUUID } from "node:crypto";
import { Client } from "undici";
import { timeMs } from "./support.mjs";

/** Has each client send 200 bytes and wait for them, for as long as `goesOn` says. Checks every answer. */
async function send(servers, clients, goesOn) {
  let count = 0;
  const work = async (_, index) => {
    const { url, key } = servers[index % servers.length];
    const client = new Client(url);
    const headers = { "content-type": "application/json", "a2a-version": "1.0", authorization: `Bearer ${key}` };
    while (goesOn(count)) {
      count++;
      const messageId = randomUUID();
      const text = messageId.padEnd(200, " and so on").replace(/ $/, ".");
      const params = { message: { messageId, role: "ROLE_USER", parts: [{ text }] } };
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params });
      const answer = await (await client.request({ method: "POST", path: "/a2a", headers, body })).body.json();
      const { status, artifacts } = answer.result?.task ?? assert.fail(JSON.stringify(answer));
      assert.deepEqual([status.state, artifacts?.[0].parts[0].text], ["TASK_STATE_COMPLETED", text]);
    }
    await client.close();
  };
  const ms = await timeMs(() => Promise.all(Array.from({ length: clients }, work)));
  return { count, rate: (1000 * count) / ms };
}

/** Gives tasks a second. */
export const load = async (servers, clients, count) => (await send(servers, clients, (sent) => sent < count)).rate;

/** Gives the count of tasks, and their rate. Those that are open when the time is up are waited for, and counted. */
export function loadFor(servers, clients, seconds) {
  const endAt = performance.now() + 1000 * seconds;
  return send(servers, clients, () => performance.now() < endAt);
}
