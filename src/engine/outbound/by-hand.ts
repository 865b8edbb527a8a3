// Messages that the owner carries.

import { fail } from "../../base/error.js";
import { findMessage } from "../../message/queries.js";
import { findPeer } from "../../peer/queries.js";
import { getTask } from "../../task/queries.js";
import type { UnitOfWork } from "../unit.js";
import { compose } from "./compose.js";
import { beginSend, finishSend, prepareSend } from "./send.js";

/** The text of a message that waits to be sent, which from then on counts as sent. Null if it has lost its point. */
export async function handOut(unit: UnitOfWork, id: string): Promise<string | null> {
  const begun = (await prepareSend(unit, id)) && (await beginSend(unit, id, "hand", null));
  if (!begun) return null;
  await finishSend(unit, id, { outcome: "sent", transportId: null });
  return begun.wire.text;
}

/** Also gives again a message that has gone out before, by whatever channel. */
export async function copyOut(unit: UnitOfWork, id: string): Promise<string> {
  const first = await findMessage(unit.db, { id, direction: "out" });
  const text = first?.state === "queued" ? await handOut(unit, id) : null;
  if (text !== null) return text;
  const message = await findMessage(unit.db, { id, direction: "out", states: ["sent", "unknown", "failed"] });
  const peer = await findPeer(unit.db, "id", message?.peerId ?? null);
  const task = message?.taskKey ? await getTask(unit.db, message.taskKey) : null;
  if (!message || !peer || task?.bodiesDroppedAtMs !== undefined) fail("message_not_exportable", { id });
  await unit.audit("message_exported", { agentId: peer.id, taskId: message.taskId, details: { type: message.type } });
  return (await compose(unit, { message, task, peer }, "hand")).text;
}
