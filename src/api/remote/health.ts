// Whether the node can do its work. Anyone may ask, so the answer names no address, path or cause.

import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { within } from "../../base/within.js";
import { readMailbox } from "../../message/mailbox.js";
import type { Context } from "../../runtime/context.js";
import type { Answer } from "../../runtime/endpoint.js";
import { mailAccount, readSettings } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";

/** Longer than any one command may take, so a sweep that is this late is not merely slow. */
const SWEEP_GRACE_MS = 15 * MINUTE_MS;

const READ_MS = 3 * SECOND_MS;

export async function mailboxHealth(db: Db, nowMs: number): Promise<"ok" | "failing" | "none"> {
  if (!(await mailAccount.read(db))) return "none";
  const { failure, sweptAtMs } = await readMailbox(db);
  const dueMs = sweptAtMs + (await readSettings(db)).mailPollSeconds * SECOND_MS;
  return failure || nowMs > dueMs + SWEEP_GRACE_MS ? "failing" : "ok";
}

export async function giveHealth({ store, world }: Context, draining?: AbortSignal): Promise<Answer> {
  const reading = store.read((db) => mailboxHealth(db, world.nowMs()));
  const mailbox = await within(READ_MS, reading, "unknown");
  const database = mailbox === "unknown" || store.isFailing() ? "failing" : "ok";
  const status = draining?.aborted ? "draining" : database === "failing" || mailbox === "failing" ? "failing" : "ok";
  return {
    status: status === "ok" ? 200 : 503,
    body: { status, database, mailbox },
    headers: { "Cache-Control": "no-store" },
  };
}
