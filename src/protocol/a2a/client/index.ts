// This node as a client of A2A agents.

import assert from "node:assert";
import type { Problem } from "../../../base/error.js";
import { isObject } from "../../../base/json/json.js";
import { accessTo, Tokens } from "../../../channel/http/oauth.js";
import type { Addressee } from "../../../runtime/channel.js";
import type { Context } from "../../../runtime/context.js";
import type { Client } from "../../../runtime/protocol.js";
import { readSettings } from "../../../settings/queries.js";
import { A2aClient } from "./calls.js";
import { checkSignature, discover } from "./discover.js";

/** A2A has no error code for a key that is refused, and some servers send that as any other error, with status 200. */
const ABOUT_THE_KEY = /unauth|authenticat|authori[sz]|forbidden|credential|api.?key|\btoken|密钥|令牌|鉴权|认证|授权/i;

/** Only an agent that speaks the protocol, and has taken our key, can say that it has no such task, or keeps none. */
function isAboutTheTask({ code, blanks }: Problem): boolean {
  return code === "a2a_task_gone" || (code === "a2a_refused" && !ABOUT_THE_KEY.test(String(blanks.detail)));
}

export function clientOf(context: Context): Client {
  const { store, world } = context;
  const tokens = new Tokens(() => world.nowMs());

  async function callsTo(peer: Addressee): Promise<A2aClient> {
    const { url, binding } = peer;
    assert(url && binding, "an A2A agent is called at its URL");
    const { maxMessageBytes: maxReplyBytes, maxFileBytes } = await store.read(readSettings);
    return new A2aClient({ ...peer, url, binding }, await accessTo(context, tokens, peer), {
      maxReplyBytes,
      maxFileBytes,
    });
  }

  return {
    send: async (peer, text, signal, keepWaiting) => (await callsTo(peer)).send(text, signal, keepWaiting),
    lookUp: async (peer, lookup, signal) => (await callsTo(peer)).lookUp(lookup, signal),
    watch: async (peer, ...rest) => (await callsTo(peer)).watch(...rest),
    async probe(peer, signal) {
      const handoff = await (await callsTo(peer)).lookUp({ remoteId: world.newId() }, signal);
      return handoff.outcome === "sent" || isAboutTheTask(handoff.problem) ? null : handoff.problem;
    },
    discover: (url, keys, isUnvetted) => discover({ ...context, isUnvetted }, url, keys),
    async verify(document, registration, isUnvetted) {
      const [found, { url }] = [{ registration, warnings: [] }, registration.card];
      return url && isObject(document) ? checkSignature({ ...context, isUnvetted }, document, found, url) : found;
    },
  };
}
