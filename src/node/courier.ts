// The one way out: takes a message from the outbox to the first channel that will carry it.

import { problem, problemOf } from "../base/error.js";
import { beginSend, type Dispatch, finishSend, prepareSend } from "../engine/outbox.js";
import type { Handoff } from "../message/types.js";
import type { Context } from "./context.js";
import { takeIn } from "./intake.js";

/** Over several channels, the outcome that stands is the one nearest to having arrived. */
const NEARNESS: Handoff["outcome"][] = ["refused", "later", "unknown", "sent"];

async function tryChannels(
  context: Context,
  id: string,
  { wire, peer }: Dispatch,
  signal: AbortSignal,
): Promise<Handoff> {
  let best: Handoff | null = null;
  for (const channel of context.channels) {
    const destination = await channel.destination(peer);
    if (destination === null) continue;
    await context.engine.run(beginSend, id, channel.name, destination);
    // A channel answers for all that happens on the wire. It throws only before that, as when a secret cannot be read.
    const handoff = await channel
      .send(destination, wire, peer, signal)
      .catch((error: unknown): Handoff => ({ outcome: "later", problem: problemOf(error) }));
    if (!best || NEARNESS.indexOf(handoff.outcome) >= NEARNESS.indexOf(best.outcome)) best = handoff;
    if (handoff.outcome === "sent" || (handoff.outcome === "unknown" && !peer.traits.deduplicates)) break;
  }
  const why = peer.address
    ? problem("no_mailbox", { peer: peer.name })
    : problem("no_route", { peer: peer.name, id: peer.id });
  return best ?? { outcome: "later", problem: why };
}

/** Gives false if the message is still to be sent. */
export async function deliver(context: Context, id: string, signal: AbortSignal): Promise<boolean> {
  const dispatch = await context.engine.run(prepareSend, id);
  if (!dispatch) return true;
  const handoff = await tryChannels(context, id, dispatch, signal);
  await context.engine.run(finishSend, id, handoff);
  if (handoff.outcome !== "sent") return false;
  if (handoff.reply) await takeIn(context, handoff.reply);
  return true;
}
