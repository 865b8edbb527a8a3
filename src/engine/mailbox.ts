// The mailbox reader's progress and troubles.

import type { Problem } from "../base/error.js";
import { changeMailbox, type MailboxState, readMailbox } from "../message/mailbox.js";
import { mailAccount } from "../settings/queries.js";
import type { Step } from "./engine.js";

/** A reader of an account that `mail set` has since replaced must not move the new one's cursor. */
export async function noteProgress(
  step: Step,
  revision: string,
  progress: Partial<Pick<MailboxState, "cursor" | "sweptAtMs">>,
): Promise<void> {
  if ((await mailAccount.read(step.db))?.revision !== revision) return;
  const recovered = progress.sweptAtMs !== undefined && (await readMailbox(step.db)).failure !== null;
  await changeMailbox(step.db, recovered ? { ...progress, failure: null } : progress);
  if (recovered) await step.announce({ name: "mailbox_up" });
}

export async function noteMailboxFailure(step: Step, problem: Problem): Promise<void> {
  const { failure } = await readMailbox(step.db);
  await changeMailbox(step.db, { failure: { atMs: step.nowMs, problem } });
  if (failure?.problem.code !== problem.code) await step.announce({ name: "mailbox_down", trouble: problem });
}

export async function askForSweep(step: Step): Promise<void> {
  await changeMailbox(step.db, { wantedAtMs: step.nowMs });
}
