import type { TaskInbound } from "../../../message/types.js";
import { idFrom, NAME } from "./names.js";

/** A2A's messages say nothing of who sent them, which only the call shows. `mark` is the same for a repeat. */
export function enveloped(
  taskId: string,
  mark: string,
  content: Pick<TaskInbound, "message" | "blobs" | "ids" | "traits">,
  senderId: string | null = null,
): TaskInbound {
  const blank = { senderName: null, recipientId: null, expiresAtMs: null, isSignedBy: async () => false };
  return { ...blank, dialect: NAME, taskId, messageId: idFrom(taskId, mark), senderId, ...content };
}
