// What the processes of a node tell each other about the mailbox, which only one of them reads at a time.

import type { Problem } from "../base/error.js";
import { fact } from "../store/facts.js";
import type { Db } from "../store/schema.js";
import type { MailCursor } from "./types.js";

export interface MailboxState {
  cursor: MailCursor | null;
  /** All mail that had arrived by this time has been read. */
  sweptAtMs: number;
  /** A process that does not hold the mailbox wants it read up to this time. */
  wantedAtMs: number;
  failure: { atMs: number; problem: Problem } | null;
}

const state = fact<MailboxState>("mailbox");

export async function readMailbox(db: Db): Promise<MailboxState> {
  return (await state.read(db)) ?? { cursor: null, sweptAtMs: 0, wantedAtMs: 0, failure: null };
}

export async function changeMailbox(tx: Db, changes: Partial<MailboxState>): Promise<void> {
  await state.write(tx, { ...(await readMailbox(tx)), ...changes });
}
