// What waits to be sent, and when it is next tried.

import { asks, isWanted, wasCostly } from "../../message/delivery.js";
import { addMessage, latestOutgoing, listMessages, type MessageBody, updateMessage } from "../../message/queries.js";
import type { MessageRecord } from "../../message/types.js";
import { findPeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import { eachTask } from "../../task/queries.js";
import { closesAtMs } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";

/** The job group of sends through our mail server or a chat. A peer with its own server has a group to itself. */
export const SHARED_SENDS = "";

export async function putSend(
  unit: UnitOfWork,
  { id, peerId }: Pick<MessageRecord, "id" | "peerId">,
  dueAtMs: number,
): Promise<void> {
  const peer = await findPeer(unit.db, "id", peerId);
  const hasGateway = Object.keys(peer?.channels ?? {}).some((name) => !unit.chats.has(name));
  const hasOwnServer = peer && (peer.url || peer.origins.length > 0 || hasGateway);
  await unit.putJob("send", id, dueAtMs, hasOwnServer ? peer.id : SHARED_SENDS);
}

/** Puts a message in the outbox, and gives its id. */
export async function enqueue(
  unit: UnitOfWork,
  peerId: string,
  task: Task | null,
  content: NonNullable<MessageBody["content"]>,
): Promise<string> {
  const id = unit.newId();
  const fresh = { id, direction: "out", state: "queued", copies: 0, atMs: unit.nowMs } as const;
  const whose = { peerId, taskKey: task?.key, taskId: task?.taskId };
  await addMessage(unit.db, { ...fresh, ...whose, type: content.type, content });
  await putSend(unit, { id, peerId }, unit.nowMs);
  return id;
}

/** The owner has mended something, or asked for a round now: what waits after a failed attempt is tried at once. */
export async function hurryOutbox(unit: UnitOfWork, peerId?: string): Promise<void> {
  for (const message of await listMessages(unit.db, { peerId, states: ["queued"] })) {
    if (message.failures > 0 && !wasCostly(message)) await putSend(unit, message, unit.nowMs);
  }
}

/** A blocked peer is asked nothing. Once it is let back in, what still needs its answer goes out again. */
export async function resumeAsks(unit: UnitOfWork, { id: peerId, traits }: Peer): Promise<void> {
  for await (const task of eachTask(unit.db, { peerId })) {
    if (task.isDormant || unit.nowMs >= closesAtMs(task)) continue;
    const latest = await latestOutgoing(unit.db, task.key);
    if (!latest || !asks(latest.type) || !isWanted(latest, task)) continue;
    if (latest.state === "dropped") await updateMessage(unit.db, latest.id, { state: "queued" });
    if (latest.state === "dropped" || supports(traits, "deduplicates")) await putSend(unit, latest, unit.nowMs);
  }
}
