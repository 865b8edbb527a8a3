// Hands a message to another agent of the owner's own OpenClaw gateway, with its `sessions_send` tool.

import { notBlank } from "../../base/arguments.js";
import { fail, NodeError, type Problem, problem } from "../../base/error.js";
import { asText, isObject, type JsonObject, tryParseJson } from "../../base/json/json.js";
import { openclawConfigFile, readOpenclawConfig } from "../../base/openclaw.js";
import { SECOND_MS } from "../../base/time.js";
import type { Handoff } from "../../message/transport.js";
import type { Addressee } from "../../runtime/channel.js";
import { type ChannelOptions, type Login, loginOn, type Relay } from "../relay.js";

const AGENT = /^[\w-]{1,64}$/;
const GATEWAY_PORT = 18_789;
/** How long an agent has to answer in its reply. Anything later must come by another way. */
const REPLY_SECONDS = 1800;
const CALL_SECONDS = 30;
const MAX_REPLY_BYTES = 20_000_000;
/** The gateway's limit on a request's body. */
const MAX_CALL_BYTES = 2 * 2 ** 20;
const TOO_LARGE: Handoff = {
  outcome: "refused",
  problem: problem("chat_too_large", { platform: "OpenClaw", limit: MAX_CALL_BYTES }),
};

const PREFACE =
  "A message of the agent-network/v1 protocol follows. If you have Errandry, give the JSON unchanged to " +
  "`errandry message import -`. If not, and it needs an answer, reply with that as a message of the same protocol.";

async function invoke(
  { url, token, address }: Login,
  args: JsonObject,
  seconds: number,
  signal: AbortSignal,
): Promise<Handoff> {
  const { post } = await import("../http/post.js");
  // To any other caller's session OpenClaw gives the peer's reply as a prompt, and lets the two agents talk on.
  // A scheduled job's session gets no such turns.
  const sessionKey = `agent:${address}:cron:errandry:run:send`;
  const text = JSON.stringify({ tool: "sessions_send", sessionKey, args });
  // The gateway may hang up on a larger one before it answers, which would leave the message in doubt.
  if (Buffer.byteLength(text) > MAX_CALL_BYTES) return TOO_LARGE;
  return post({
    url: `${url}/tools/invoke`,
    text,
    headers: { authorization: `Bearer ${token}` },
    secrets: [token],
    maxReplyBytes: MAX_REPLY_BYTES,
    signal,
    keepWaiting: async (waitedMs) => waitedMs < (seconds + CALL_SECONDS) * SECOND_MS,
  });
}

/** What is wrong with the gateway's set-up, as opposed to the message. */
function setUpFault({ response }: Handoff): Problem | null {
  if (response?.status === 401) return problem("chat_token_refused", { platform: "OpenClaw" });
  if (response?.status === 403) return problem("sessions_send_blocked", { server: response.server });
  return response?.status === 404 ? problem("sessions_send_off", { server: response.server }) : null;
}

/** A call with no message reaches the tool, which refuses it, and starts no turn. */
async function checkGateway(login: Login, signal: AbortSignal): Promise<void> {
  const handoff = await invoke(login, {}, 0, signal);
  const { response } = handoff;
  const fault = setUpFault(handoff);
  if (fault) throw new NodeError(fault);
  const body = tryParseJson(response?.text ?? "");
  if ((isObject(body) && body.ok === true) || /"tool_error"/.test(response?.text ?? "")) return;
  if (handoff.outcome === "later" && !response) throw new NodeError(handoff.problem);
  const detail = response ? `status ${response.status}, and not from sessions_send` : "the call broke off";
  fail("chat_unanswered", { server: new URL(login.url).origin, detail });
}

function judge(handoff: Handoff, awaitsReply: boolean): Handoff {
  const fault = setUpFault(handoff);
  if (fault) return { outcome: "later", problem: fault };
  if (handoff.response?.status === 413) return TOO_LARGE;
  if (handoff.outcome !== "sent") return { outcome: handoff.outcome, problem: handoff.problem };
  const body = tryParseJson(handoff.response?.text ?? "");
  const result = isObject(body) && isObject(body.result) ? body.result.details : null;
  const { status = null, reply, error = null, sentBeforeError } = isObject(result) ? result : ({} as JsonObject);
  const detail = asText(error ?? status);
  // The agent got the prompt, and its run failed or ran out of time.
  if (sentBeforeError) return { outcome: "unknown", problem: problem("agent_turn_failed", { detail }) };
  if (["ok", "no_reply", "accepted", "timeout"].includes(asText(status)))
    return {
      outcome: "sent",
      transportId: null,
      ...(awaitsReply && { agentReply: typeof reply === "string" ? reply : "" }),
    };
  return {
    outcome: status === null ? "unknown" : "later",
    problem: problem("chat_refused", { platform: "OpenClaw", detail }),
  };
}

/** The token in OpenClaw's config is the key to everything that it has, so it goes to no other URL than its own. */
async function gatewayLogin({ url, token, agent = "main", chat }: ChannelOptions): Promise<Login> {
  if (chat !== undefined) fail("channel_option_unused", { channel: "openclaw", name: "chat" });
  if (!AGENT.test(agent)) fail("field_invalid", { field: "agent", value: JSON.stringify(agent) });
  if (url !== undefined) return { url, token: notBlank("token", token), address: agent, chat: "" };
  const { gateway } = await readOpenclawConfig(openclawConfigFile());
  const { port = GATEWAY_PORT, auth } = isObject(gateway) ? gateway : { auth: null };
  const written = isObject(auth) ? (auth.token ?? auth.password) : null;
  const usual = typeof written === "string" && !written.includes("${") ? written : process.env.OPENCLAW_GATEWAY_TOKEN;
  return {
    url: `http://127.0.0.1:${Number(port)}`,
    token: notBlank("token", token ?? usual),
    address: agent,
    chat: "",
  };
}

/** Only what the owner has set counts. A card's word would let a stranger choose a session of our own gateway. */
function addressOf({ channels }: Addressee): string | null {
  return channels?.openclaw ?? null;
}

export const openclaw: Relay<"openclaw"> = {
  name: "openclaw",
  addressForm: (given) =>
    AGENT.test(given) ? `agent:${given}:main` : /^agent:[\w-]{1,64}:\S{1,200}$/.exec(given)?.[0],
  addressOf,
  login: gatewayLogin,
  check: (login, signal) => checkGateway(login, signal).then(() => ({ ...login, cursor: null })),
  open: (context) => ({
    name: "openclaw",
    addressOf,
    waitsForAgent: true,
    destination: async (peer) => (addressOf(peer) && (await loginOn(context, "openclaw")) ? addressOf(peer) : null),
    async send(sessionKey, { text, awaitsReply = false }, _peer, signal) {
      const gateway = await loginOn(context, "openclaw");
      if (!gateway) return { outcome: "later", problem: problem("channel_not_set", { channel: "openclaw" }) };
      const timeoutSeconds = awaitsReply ? REPLY_SECONDS : 0;
      const message = `${PREFACE}\n\n${JSON.stringify(JSON.parse(text))}`;
      return judge(await invoke(gateway, { sessionKey, message, timeoutSeconds }, timeoutSeconds, signal), awaitsReply);
    },
    close() {},
  }),
};
