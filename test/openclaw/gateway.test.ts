// A gateway is slow to start, so one serves every story here.

import { expect, test } from "vitest";
import { user } from "../support/cli.js";
import { modelServer } from "../support/model.js";
import { BILL, plainPeer } from "../support/post.js";
import { eventually, freePort } from "../support/scratch.js";
import { openclawHome } from "./lab.js";

const PEER_TOKEN = "token-for-alice-0123456789";
const carol = plainPeer();

/** The gateway's upkeep threads share a lock with its turns. On a busy machine a turn can give up on it, after 5 s. */
const OWN_LOCK = { retry: { count: 2, condition: /another OpenClaw process owns state-/ } };

const promptOf = ({ body }) =>
  body.messages.findLast(({ role, content }) => role === "user" && typeof content === "string")?.content ?? "";

/** The model answers a request of the protocol as its skill would have it, and anything else in words. */
function reply(request) {
  const envelope = JSON.parse(/^\{"protocol".*\}$/m.exec(promptOf(request))?.[0] ?? "{}");
  if (envelope.messageType !== "task_request") return { text: "Three rivals." };
  const payload = { status: "completed", result: `完成：${envelope.payload.description}`, bill: BILL };
  const { body } = carol.letter({ id: envelope.fromAgentId }, "task_result", envelope.taskId, payload);
  return { text: `Here it is.\n\`\`\`json\n${JSON.stringify(body, null, 2)}\n\`\`\`` };
}

test(
  "through a real gateway, tasks go and come back by A2A and by sessions_send, and a notice wakes the owner's agent",
  OWN_LOCK,
  async () => {
    const [model, port, url] = [await modelServer(reply), await freePort(), `http://127.0.0.1:${await freePort()}`];
    const caller = await user("Caller", { init: ["--url", url] });
    await caller.json(["peer", "add", "--id", "openclaw", "--dialect", "a2a"]);
    const { key: outboundToken } = await caller.json(["peer", "key", "openclaw"]);
    const defaults = { model: { primary: "stand-in/m1" }, skipBootstrap: true, systemAgent: { agentId: "main" } };
    const openclaw = openclawHome(model, {
      plugins: { allow: ["a2a"], slots: { memory: "none" } },
      agents: {
        ownership: "explicit",
        defaults: { ...defaults, heartbeat: { agentId: "main", target: "none" } },
        entries: {
          main: { workspace: "~/main" },
          worker: { workspace: "~/worker", skills: [], tools: { deny: ["*"] } },
        },
      },
      bindings: [{ agentId: "worker", match: { channel: "a2a", accountId: "*" } }],
      channels: {
        a2a: {
          enabled: true,
          exposeAgents: ["worker"],
          peers: { alice: { token: PEER_TOKEN, url: `${url}/a2a`, outboundToken } },
        },
      },
      gateway: {
        mode: "local",
        bind: "loopback",
        port,
        controlUi: { enabled: false },
        auth: { mode: "token", token: "test-gateway-token" },
        tools: { allow: ["sessions_send"] },
      },
    });
    openclaw.begin(["gateway", "run"]);
    const [alice] = await Promise.all([user("Alice", { env: openclaw.env, init: ["--topup", "2"] }), caller.serve()]);
    await expect
      .poll(() => fetch(`http://127.0.0.1:${port}/readyz`).then(({ ok }) => ok), { timeout: 200_000, interval: 500 })
      .toBe(true);

    const peer = await alice.json(["peer", "add", `http://127.0.0.1:${port}`, "--credential-stdin"], {
      input: PEER_TOKEN,
    });
    expect(peer).toMatchObject({ name: "OpenClaw", capabilities: [{ capability_id: "worker" }] });
    const byA2a = await alice.json(["delegate", "--to", "OpenClaw", "--wait", "列出竞品"]);
    expect(byA2a).toMatchObject({ status: "completed", result: { content: "Three rivals." }, bill: null });
    expect(JSON.stringify(model.requests)).toContain("列出竞品");

    await alice.json(["channel", "set", "openclaw"]);
    const { email: _email, ...card } = carol.card;
    await alice.json(["peer", "add", JSON.stringify(card), "--no-friend-request"]);
    await alice.json(["peer", "set", "Carol", "--channel", "openclaw=worker"]);
    const bySession = await alice.json(["delegate", "--to", "Carol", "--wait", "翻译"]);
    expect(bySession).toMatchObject({ result: { content: "完成：翻译" }, bill: { status: "approved" } });
    await eventually(() => expect(model.requests.map(promptOf).join()).toContain('"bill_approved"'));
    // The peer's reply has reached no agent that has tools.
    expect(model.requests.filter(({ body }) => body.tools?.length)).toEqual([]);

    await openclaw.json("message", "send", "--channel", "a2a", "--target", "alice", "--message", "From OpenClaw");
    expect(await caller.json(["task", "list"])).toMatchObject([{ role: "provider", description: "From OpenClaw" }]);

    // OpenClaw puts a wake-up off for a minute if other work displaces it, so it comes last and alone.
    await alice.json(["notify", "set", "--openclaw", "agent"]);
    await alice.json(["notify", "test"]);
    await expect
      .poll(() => JSON.stringify(model.requests), { timeout: 100_000 })
      .toContain("[Errandry] This is a test.");
  },
);
