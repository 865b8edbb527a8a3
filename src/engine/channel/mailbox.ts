// The mailbox's progress and troubles, in both directions.

import type { Problem } from "../../base/error.js";
import { MINUTE_MS } from "../../base/time.js";
import {
  changeMailbox,
  deferredMails,
  type MailboxState,
  type MailCursor,
  noteRead,
  readMailbox,
} from "../../message/mailbox.js";
import { giveBack, type MailUse, outflow, type Pace, takeTurn } from "../../message/pacing.js";
import type { Hindrance } from "../../message/transport.js";
import { mailAccount } from "../../settings/queries.js";
import { hurryOutbox } from "../outbound/outbox.js";
import type { UnitOfWork } from "../unit.js";

/** A server that is in trouble may withhold every mail for a while, and they should still be read in order. */
const MAX_WITHHELD = { times: 3, forMs: 5 * MINUTE_MS };

/** How far a folder is read, with the hashes of the mails that were taken from it, or that a whole sweep is done. */
type Progress =
  { folder: string; cursor: MailCursor; hashes: string[] } | Pick<MailboxState, "sweptAtMs" | "junkProblem">;

/** A reader of an account that `mail set` has since replaced must not move the new one's cursor. */
export async function noteProgress(unit: UnitOfWork, revision: string, progress: Progress): Promise<void> {
  if ((await mailAccount.read(unit.db))?.revision !== revision) return;
  const { cursors, failure, junkProblem } = await readMailbox(unit.db);
  if ("sweptAtMs" in progress) {
    await changeMailbox(unit.db, { ...progress, failure: null, ...(!progress.junkProblem && { withheld: [] }) });
    if (progress.junkProblem && !junkProblem)
      await unit.announce({ name: "mailbox_down", trouble: progress.junkProblem });
    if (failure) await unit.announce({ name: "mailbox_up" });
    return;
  }
  for (const hash of progress.hashes) await noteRead(unit.db, hash, unit.nowMs);
  const moved = { cursors: [...new Map(cursors).set(progress.folder, progress.cursor)] };
  await changeMailbox(unit.db, moved);
  const [first] = deferredMails(moved);
  if (first && deferredMails({ cursors }).length === 0)
    await unit.announce({ name: "mailbox_down", trouble: first.problem });
}

/** Gives true once the server has withheld this mail for so long that the mail behind it should go first. */
export async function noteWithheld(unit: UnitOfWork, mail: string): Promise<boolean> {
  const { withheld } = await readMailbox(unit.db);
  const { times, sinceMs } = withheld.find((each) => each.mail === mail) ?? { times: 0, sinceMs: unit.nowMs };
  const others = withheld.filter((each) => each.mail !== mail);
  await changeMailbox(unit.db, { withheld: [...others, { mail, times: times + 1, sinceMs }] });
  return times + 1 >= MAX_WITHHELD.times && unit.nowMs - sinceMs >= MAX_WITHHELD.forMs;
}

/** Counts a mail against the pace, or says why it must wait. */
export async function reserveMail(unit: UnitOfWork, pace: Pace, use: MailUse): Promise<Hindrance | null> {
  const turn = takeTurn(await outflow.read(unit.db), pace, use, unit.nowMs);
  if ("problem" in turn) return turn;
  await outflow.write(unit.db, turn);
  return null;
}

export async function releaseMail(unit: UnitOfWork, use: MailUse): Promise<void> {
  const stored = await outflow.read(unit.db);
  if (stored) await outflow.write(unit.db, giveBack(stored, use));
}

export async function pauseMail(unit: UnitOfWork, problem: Problem, forMs: number | null): Promise<void> {
  await changeMailbox(unit.db, { pause: { problem, untilMs: forMs && unit.nowMs + forMs } });
}

/** Both logins have just been seen to work. */
export async function resumeMail(unit: UnitOfWork): Promise<void> {
  if ((await readMailbox(unit.db)).failure) await unit.announce({ name: "mailbox_up" });
  await changeMailbox(unit.db, { failure: null, pause: null });
  await hurryOutbox(unit);
}

export async function noteMailboxFailure(
  unit: UnitOfWork,
  revision: string | undefined,
  problem: Problem,
): Promise<void> {
  if ((await mailAccount.read(unit.db))?.revision !== revision) return;
  const { failure } = await readMailbox(unit.db);
  await changeMailbox(unit.db, { failure: { atMs: unit.nowMs, problem } });
  if (failure?.problem.code !== problem.code) await unit.announce({ name: "mailbox_down", trouble: problem });
}

export async function askForSweep(unit: UnitOfWork): Promise<void> {
  await changeMailbox(unit.db, { wantedAtMs: unit.nowMs });
}
