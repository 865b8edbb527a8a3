// The way in. A protocol's codec reads what a channel has brought, and the engine's `receive` decides what it does.
// The response to a call of ours reaches `receive` from whoever made the call: send.ts, or jobs/follow.ts.

import { codeOf, fail, type Problem, problemOf } from "../base/error.js";
import { findObjects, withPlainIndents } from "../base/json/pasted.js";
import { receivePolledCall, type Taken } from "../engine/inbound/polled.js";
import { type Gate, receive } from "../engine/inbound/receive.js";
import { keepUnreadable } from "../engine/inbound/unreadable.js";
import type { Push, TaskInbound } from "../message/envelope.js";
import type { IntakeResult, RawMessage } from "../message/transport.js";
import { readIdentity, readSettings } from "../settings/queries.js";
import type { Codec, Keyring } from "./codec.js";
import type { Context } from "./context.js";

const MAX_MESSAGES_IN_A_TEXT = 100;

/** A raw message that came by no mail. */
export function bareRawMessage(channel: string, text: string, atMs: number): RawMessage {
  return { channel, subject: null, text, atMs, address: null, transportId: null, raw: null };
}

/** The body of a call to us, or of the response to a call of ours. */
export function byHttp({ world }: Context, text: string, caller: RawMessage["caller"]): RawMessage {
  return { ...bareRawMessage("http", text, world.nowMs()), caller };
}

/** What a peer answered when we called it. */
export function responseOf(context: Context, peerId: string, text: string, attempt?: number): RawMessage {
  return byHttp(context, text, { ipAddress: null, calledPeerId: peerId, attempt });
}

/** The messages in a text, which may be a whole chat. */
export function messagesIn(text: string, codecs: Codec[]): string[] {
  const pieces = findObjects(withPlainIndents(text)).map((piece) => piece.text);
  const sealed = codecs.flatMap(({ friendship }) => friendship?.salvage(text) ?? []);
  const open = pieces.filter(
    (piece) => codecs.some(({ marker }) => marker.test(piece)) && !(sealed.length > 0 && /"(jwe|sealed)"/.test(piece)),
  );
  const found = [...new Set([...sealed, ...open])];
  return found.length > MAX_MESSAGES_IN_A_TEXT ? fail("json_several", { count: found.length }) : found;
}

/** A relay, such as a chat, carries only the protocol that friends speak. */
export async function friendMessagesIn({ protocols }: Context, text: string): Promise<string[]> {
  return messagesIn(text, [await protocols.codec()]);
}

/** A raw message with its seal opened, if it has one. */
export async function unsealed({ store, vault, protocols }: Context, rawMessage: RawMessage): Promise<RawMessage> {
  const keyring = (): Promise<Keyring> =>
    store.read(async (db) => ({
      agentId: (await readIdentity(db)).agentId,
      privateKeys: JSON.parse((await vault.read(db, "sealingKeys")) ?? "[]"),
    }));
  for (const { friendship } of await protocols.standalone()) {
    const text = await friendship?.unseal(rawMessage.text, keyring, await store.read(readSettings));
    if (text != null) return { ...rawMessage, text, isSealed: true };
  }
  return rawMessage;
}

/** Keeps what cannot be read for the owner, less any secret in it. */
export async function takeInUnreadable(
  { engine, protocols }: Context,
  rawMessage: RawMessage,
  why: Problem,
): Promise<IntakeResult> {
  const text = (await protocols.standalone()).reduce((rest, { conceal }) => conceal?.(rest) ?? rest, rawMessage.text);
  return engine.run(keepUnreadable, text === rawMessage.text ? rawMessage : { ...rawMessage, text, raw: null }, why);
}

/**
 * Resolves once the outcome is committed. It rejects only if the store or the master key fails, or the gate is shut: no
 * message can block the next. `codec` is that of the route, if it came by one.
 */
export async function takeIn(
  context: Context,
  given: RawMessage,
  { codec, gate }: { codec?: Codec; gate?: Gate } = {},
): Promise<IntakeResult> {
  const { store, engine, protocols } = context;
  let rawMessage = given;
  try {
    rawMessage = await unsealed(context, given);
    const inbound = await (codec ?? protocols).read(rawMessage, await store.read(readSettings));
    return await engine.runConcurrently(receive, { rawMessage, inbound }, gate);
  } catch (error) {
    // Without the master key no seal opens, and the message must still be there once the key is back.
    if (/^(store_failed|rate_limited|master_key_)/.test(codeOf(error))) throw error;
    return takeInUnreadable(context, rawMessage, problemOf(error));
  }
}

/**
 * For a message that is part of a call, and that only the caller's key says who sent. The caller waits for its task, so
 * whatever is wrong is thrown for it to be told, and nothing is set aside.
 */
export function takeInCall(
  context: Context,
  caller: RawMessage["caller"],
  text: string,
  inbound: TaskInbound,
  push: Push | null = null,
): Promise<Taken> {
  const senderId = caller?.keyHolderId ?? null;
  return context.engine.runConcurrently(
    receivePolledCall,
    byHttp(context, text, caller),
    { ...inbound, senderId },
    push,
  );
}
