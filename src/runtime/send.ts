// The one way out: takes a message from the outbox to the first channel that will carry it.

import { codeOf, problem, problemOf } from "../base/error.js";
import { isObject, tryParseJson } from "../base/json/json.js";
import { SECOND_MS } from "../base/time.js";
import { receiveReply } from "../engine/inbound/polled.js";
import { beginSend, finishSend, leaveSend, type Prepared, prepareSend } from "../engine/outbound/send.js";
import { RETRY } from "../message/delivery.js";
import type { Reply } from "../message/envelope.js";
import type { Handoff, HttpResponse, RawMessage } from "../message/transport.js";
import { readSettings } from "../settings/queries.js";
import { getTask } from "../task/queries.js";
import { awaitsOutcome, nextAlarmMs, pollsPeer } from "../task/task.js";
import type { Task, TaskError } from "../task/types.js";
import type { Channel, KeepWaiting } from "./channel.js";
import { type Context, report } from "./context.js";
import { friendMessagesIn, responseOf, takeIn, takeInUnreadable, unsealed } from "./intake.js";
import { persist } from "./until.js";

const CALL_MS = 30 * SECOND_MS;
/** How long the outcome of a send, which may hold a result, waits for the database. A command may be waiting too. */
const CONCLUDE_MS = 60 * SECOND_MS;

/** Over several channels, the outcome that stands is the one nearest to having arrived. */
const NEARNESS: Handoff["outcome"][] = ["refused", "later", "unknown", "sent"];

interface Attempt {
  handoff: Handoff;
  /** As it stood when the send began. Null if none did, or the message is about our card. */
  task: Task | null;
  channel?: string;
}

/** The call of a dispatch may bring the result, so it stays open for as long as the task's own alarms allow. */
async function keepWaitingFor(
  { store, world, protocols }: Context,
  prepared: Prepared,
  begun: Task | null,
): Promise<KeepWaiting> {
  if (begun && pollsPeer(begun) && awaitsOutcome(begun)) {
    // We ask for an answer at once, but some providers give one only when they are done.
    return async (waitedMs) => waitedMs < CALL_MS || awaitsOutcome(await store.read((db) => getTask(db, begun.key)));
  }
  if (!prepared.isDispatch || !begun) {
    const limitMs =
      (begun?.role === "provider" && (await protocols.codec(prepared.recipient.dialect)).callbackMs) || CALL_MS;
    return async (waitedMs) => waitedMs < limitMs;
  }
  let settledAtMs: number | null = null;
  return async (waitedMs) => {
    const task = await store.read((db) => getTask(db, begun.key));
    if (task.attempt === begun.attempt && task.slot === "taken") return world.nowMs() < nextAlarmMs(task);
    // A provider that has just called back gets a moment to finish its response.
    settledAtMs ??= waitedMs;
    return waitedMs === settledAtMs;
  };
}

/** Null if the channel is no way to this peer. */
async function tryChannel(
  context: Context,
  channel: Channel,
  id: string,
  prepared: Prepared,
  signal: AbortSignal,
): Promise<Attempt | null> {
  try {
    const destination = await channel.destination(prepared.recipient);
    if (destination === null) return null;
    let task: Task | null = null;
    const send = async (): Promise<Handoff | null> => {
      const begun = await context.engine.runConcurrently(beginSend, id, channel.name, destination);
      if (!begun) return null;
      task = begun.task;
      return channel.send(
        destination,
        begun.wire,
        prepared.recipient,
        signal,
        await keepWaitingFor(context, prepared, task),
      );
    };
    const use = { kind: prepared.isRequest ? "request" : "reply", peerId: prepared.recipient.id } as const;
    const handoff = await (channel.inTurn?.(use, send) ?? send());
    // The mail server is our own, so its no for now says nothing of the peer, and costs a dispatch no attempt.
    if (handoff?.outcome === "later" && channel.name === "mail")
      return { task, handoff: { retryAtMs: context.world.nowMs() + RETRY.mostMs, ...handoff } };
    return handoff && { task, handoff, channel: channel.name };
  } catch (error) {
    // A channel answers for all that happens on the wire. It throws only before that, as when a secret cannot be read.
    return { task: null, handoff: { outcome: "later", problem: problemOf(error) } };
  }
}

async function tryChannels(context: Context, id: string, prepared: Prepared, signal: AbortSignal): Promise<Attempt> {
  let best: Attempt | null = null;
  for (const channel of context.channels) {
    const attempt = await tryChannel(context, channel, id, prepared, signal);
    if (!attempt) continue;
    const { outcome, response } = attempt.handoff;
    if (!best || NEARNESS.indexOf(outcome) >= NEARNESS.indexOf(best.handoff.outcome)) best = attempt;
    // A dispatch that was answered at all did arrive, and what follows is the task's to decide.
    if (outcome === "sent" || (outcome === "unknown" && !prepared.mayRepeat) || (response && prepared.isDispatch))
      break;
  }
  const { name: peer, id: peerId, address } = prepared.recipient;
  const channel = context.channels.find(({ addressOf }) => addressOf?.(prepared.recipient))?.name;
  const unshared = channel ? problem("no_channel", { peer, channel }) : problem("no_route", { peer, id: peerId });
  const why = address ? problem("no_mailbox", { peer }) : unshared;
  return best ?? { task: null, handoff: { outcome: "later", problem: why } };
}

async function readResponse(
  context: Context,
  { recipient, isDispatch }: Prepared,
  task: Task | null,
  response: HttpResponse,
): Promise<{ reply: Reply; rawMessage: RawMessage }> {
  // Only a dispatch is counted before its call. Any other request's response would seem to be of an earlier attempt.
  const asCame = responseOf(context, recipient.id, response.text ?? "", isDispatch ? task?.attempt : undefined);
  const rawMessage = await unsealed(context, asCame).catch(() => asCame);
  const reply = (await context.protocols.codec(recipient.dialect)).readReply(
    rawMessage.isSealed ? { ...response, text: rawMessage.text } : response,
    { task, isDispatch },
    await context.store.read(readSettings),
  );
  return { reply, rawMessage };
}

/** It is taken in before the send is ended, so that a crash between the two loses no result. */
async function takeInAgentReply(
  context: Context,
  { recipient }: Prepared,
  { task, channel = "" }: Attempt,
  agentReply: string,
): Promise<void> {
  const rawMessage = { ...responseOf(context, recipient.id, agentReply), channel, namedTaskId: task?.taskId };
  let isAnswered = false;
  for (const text of await friendMessagesIn(context, agentReply).catch(() => [])) {
    // An agent may quote what it was sent.
    const document = tryParseJson(text);
    if (isObject(document) && document.toAgentId === recipient.id) continue;
    const { outcome, keptId } = await takeIn(context, { ...rawMessage, text });
    isAnswered ||= outcome === "applied" || (outcome === "duplicate" && keptId === undefined);
  }
  // It may have done the work, and said so in prose.
  if (!isAnswered)
    await takeInUnreadable(context, rawMessage, problem(agentReply === "" ? "agent_silent" : "reply_has_no_message"));
}

/** The channel may know more than the response shows, such as that a proxy may have written it. */
function advised(fault: TaskError, handoff: Handoff): TaskError {
  const advice = "problem" in handoff ? handoff.problem.advice : undefined;
  return advice && typeof fault.message !== "string" ? { ...fault, message: { ...fault.message, advice } } : fault;
}

/** A result in the response is committed with the end of its send. A crash between the two would lose it. */
async function conclude(context: Context, id: string, prepared: Prepared, attempt: Attempt): Promise<void> {
  const { handoff, task: begun } = attempt;
  const { engine, store } = context;
  const { response } = handoff;
  if (handoff.outcome === "sent" && handoff.agentReply !== undefined)
    await takeInAgentReply(context, prepared, attempt, handoff.agentReply);
  if (!response) return engine.runConcurrently(finishSend, id, handoff);
  // A provider that is polled answers with the whole task, which may have moved on here since the call began.
  const task = begun?.traits.answers === "polled" ? await store.read((db) => getTask(db, begun.key)) : begun;
  const { reply, rawMessage } = await readResponse(context, prepared, task, response);
  if (!reply || "fault" in reply)
    return engine.runConcurrently(finishSend, id, handoff, reply ? advised(reply.fault, handoff) : undefined);
  try {
    await engine.runConcurrently(async (unit) => {
      await finishSend(unit, id, handoff);
      await receiveReply(unit, { rawMessage, inbound: reply.inbound });
    });
  } catch (error) {
    if (codeOf(error) === "store_failed") throw error;
    await engine.runConcurrently(finishSend, id, handoff);
    await report(context, error);
  }
}

/** Whether the send would stay open until the peer's agent has done the work. */
async function waitsForAgent({ channels }: Context, { awaitsReply, recipient }: Prepared): Promise<boolean> {
  const gateway = channels.find((channel) => channel.waitsForAgent);
  return awaitsReply && Boolean(await gateway?.destination(recipient).catch(() => null));
}

/**
 * Gives false if the message may still have to be sent. A command waits for an agent's reply to its own message, but not
 * to one that an earlier command left behind.
 */
export async function deliver(
  context: Context,
  id: string,
  signal: AbortSignal,
  isForCommand: boolean = false,
): Promise<boolean> {
  const prepared = await context.engine.runConcurrently(prepareSend, id);
  if (!prepared) return true;
  if (isForCommand && prepared.isDelayed && (await waitsForAgent(context, prepared))) {
    await context.engine.runConcurrently(leaveSend, id);
    return false;
  }
  const attempt = await tryChannels(context, id, prepared, signal);
  await persist(context, CONCLUDE_MS, signal, () => conclude(context, id, prepared, attempt));
  return attempt.handoff.outcome === "sent";
}
