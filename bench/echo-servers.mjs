// An A2A agent that says back what it is told, made of the SDK alone or of a node. Each runs in a process of its own.

import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import { join } from "node:path";
import { timeStatements } from "./statement-times.mjs";
import { offer } from "./support.mjs";

const PLENTY = 1e9;
let node;
let takeTally;
let packets = 0;

offer({
  async sdk(folder) {
    const { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } = await import("@a2a-js/sdk");
    const { AgentEvent, DefaultRequestHandler } = await import("@a2a-js/sdk/server");
    const { DatabaseTaskStore } = await import("@a2a-js/sdk/server/database");
    const { jsonRpcHandler, UserBuilder } = await import("@a2a-js/sdk/server/express");
    const { Kysely, SqliteDialect } = await import("kysely");
    const path = join(folder, "tasks.db");
    execFileSync(process.execPath, [
      "node_modules/@a2a-js/sdk/dist/cli/a2a_db.js",
      "upgrade",
      "--url",
      `sqlite:${path}`,
    ]);
    const database = new (await import("better-sqlite3")).default(path);
    database.pragma("journal_mode = WAL");
    database.pragma("synchronous = FULL");
    const executor = {
      async execute({ taskId, contextId, userMessage }, bus) {
        const ids = { taskId, contextId };
        const task = Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } });
        const status = (state) =>
          AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status: { state } }));
        const artifact = { artifactId: "result", parts: [{ text: userMessage.parts[0].content.value }] };
        bus.publish(AgentEvent.task({ ...task, history: [userMessage] }));
        bus.publish(status("TASK_STATE_WORKING"));
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ ...ids, artifact })));
        bus.publish(status("TASK_STATE_COMPLETED"));
        bus.finished();
      },
    };
    const card = AgentCard.fromJSON({
      supportedInterfaces: [{ url: "http://127.0.0.1/a2a", protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
    });
    const store = new DatabaseTaskStore(new Kysely({ dialect: new SqliteDialect({ database }) }));
    const requestHandler = new DefaultRequestHandler(card, store, executor);
    const server = (await import("express"))
      .default()
      .use("/a2a", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
      .listen(0, "127.0.0.1");
    await once(server, "listening");
    return { url: `http://127.0.0.1:${server.address().port}`, key: "none" };
  },

  /** With `key`, it is a further instance of a node that has been set up. */
  async errandry(home, { databaseUrl = "", key, library = "../dist/index.js" } = {}) {
    const { createNode, openNode, serve } = await import(library);
    const provider = ({ description }) => ({ result: description, usage: { totalTokens: 100 } });
    node = await (key ? openNode : createNode)({ home, databaseUrl, name: "Echo", provider });
    if (!key) {
      for (const limit of ["maxRequestsPerMinute", "maxTokensPerPeerPerDay", "maxTokensPerDay"])
        await node.config.set(limit, PLENTY);
      await node.config.set("maxConcurrentTasks", 64);
      await node.peers.addCaller({ id: "bench", dialect: "a2a" });
    }
    return { url: (await serve(node, { port: 0 })).url, key: key ?? (await node.peers.issueKey("bench")).key };
  },

  async check(count) {
    await node.sync();
    const { ok, entries } = await node.audit.verify();
    assert(ok && entries >= 3 * count, "the audit log has each task's arrival, start and end");
  },

  /** Those since the last call. Timing costs a little, so it begins only at the first. */
  statements() {
    takeTally ??= timeStatements();
    return takeTally();
  },

  /** Counts the writes to that port from now on. */
  countPackets(port) {
    for (const method of ["_write", "_writev"]) {
      const original = Socket.prototype[method];
      Socket.prototype[method] = function (...args) {
        if (this.remotePort === port) packets++;
        return original.apply(this, args);
      };
    }
  },

  packets: () => packets,

  cpu: () => process.cpuUsage(),

  /** In bytes, once the garbage is gone. */
  memory() {
    globalThis.gc();
    return process.memoryUsage();
  },
});
