// Reads the mailbox. One process at a time has its lease; the others ask that one to look.

import { pauseFor, Wakeup } from "../../../base/async.js";
import { codeOf, NodeError, problemOf } from "../../../base/error.js";
import { type Backoff, backoffMs, DAY_MS, MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import { askForSweep, noteMailboxFailure } from "../../../engine/channel/mailbox.js";
import { deferredMails, isLockedOut, readMailbox } from "../../../message/mailbox.js";
import { mailsFrom } from "../../../peer/reach.js";
import type { Expected, Reader } from "../../../runtime/channel.js";
import { type Context, report } from "../../../runtime/context.js";
import { until } from "../../../runtime/until.js";
import { mailAccount, readSettings } from "../../../settings/queries.js";
import type { MailAccount } from "../../../settings/types.js";
import { Lease } from "../../../store/leases.js";
import { storedLogin, withInbox } from "../login.js";
import type { Inbox } from "./imap.js";

const RECONNECT: Backoff = { firstMs: SECOND_MS, factor: 2, mostMs: 2 * MINUTE_MS };
/** Servers drop old connections as a matter of course. Losing one that lasted this long is no news for the owner. */
const HEALTHY_AFTER_MS = MINUTE_MS;
const AFTER_STORE_FAILURE_MS = 5 * SECOND_MS;
/** A mail whose sender the server does not tell could be anybody's, and holds up every timer, so not for long. */
const NAMELESS_MAIL_MS = DAY_MS;

async function sweep(context: Context, inbox: Inbox, account: MailAccount): Promise<void> {
  return (await import("./sweep.js")).sweep(context, inbox, account);
}

/** Runs `work` on the open inbox, under the mailbox's lease. Gives false if another process has that. */
function withLease(
  context: Context,
  stop: AbortSignal,
  work: (inbox: Inbox, signal: AbortSignal) => Promise<void>,
  onNews?: () => void,
): Promise<boolean> {
  return new Lease(context.store, context.world, "mailbox").hold(stop, async (signal) => {
    try {
      await withInbox(await storedLogin(context, "imap", signal), (inbox) => work(inbox, signal), { signal, onNews });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  });
}

/** Has all mail so far taken in, by this process or by the one that has the lease. Gives false if `signal` cut it short. */
export async function fetchMail(context: Context, signal: AbortSignal): Promise<boolean> {
  const { store, engine, world } = context;
  const account = await store.read(mailAccount.read);
  if (!account) return true;
  const sinceMs = world.nowMs();
  const isRead = async (): Promise<boolean> => {
    const state = await store.read(readMailbox);
    if (state.failure && state.failure.atMs >= sinceMs) throw new NodeError(state.failure.problem);
    return state.sweptAtMs >= sinceMs;
  };
  const before = await store.read(readMailbox);
  if (before.failure && isLockedOut(before, sinceMs)) throw new NodeError(before.failure.problem);
  for (let asked = false; !signal.aborted; asked = true) {
    const hadLease = await withLease(context, signal, (inbox) => sweep(context, inbox, account)).catch(
      async (error: unknown) => {
        await engine.run(noteMailboxFailure, account.revision, problemOf(error));
        throw error;
      },
    );
    if (hadLease) break;
    if (!asked) await engine.run(askForSweep);
    await until(context, isRead, SECOND_MS, signal);
    if (await isRead()) break;
  }
  return !signal.aborted;
}

/** Keeps one connection, and sweeps on the server's hint, on another process's request, and on a timer. */
async function stayConnected(
  context: Context,
  account: MailAccount,
  stop: AbortSignal,
  isReplaced: () => Promise<boolean>,
): Promise<void> {
  const wakeup = new Wakeup();
  let news = false;
  const onNews = (): void => {
    news = true;
    wakeup.wake();
  };
  const isWanted = async (): Promise<boolean> => {
    const { wantedAtMs, sweptAtMs } = await context.store.read(readMailbox);
    // A request dated in the future means that the clock was set back. It must not keep us sweeping.
    return news || (wantedAtMs > sweptAtMs && wantedAtMs <= context.world.nowMs()) || isReplaced();
  };
  const work = async (inbox: Inbox, signal: AbortSignal): Promise<void> => {
    while (!signal.aborted && !(await isReplaced())) {
      news = false;
      await sweep(context, inbox, account);
      inbox.idle();
      await until(
        context,
        isWanted,
        (await context.store.read(readSettings)).mailPollSeconds * SECOND_MS,
        signal,
        wakeup,
      );
    }
  };
  await withLease(context, stop, work, onNews);
}

/** Reads the mailbox, whenever there is one and no other process reads it, until `signal` aborts. */
async function watchMail(context: Context, signal: AbortSignal): Promise<void> {
  const readAccount = (): Promise<MailAccount | null> => context.store.read(mailAccount.read);
  let failures = 0;
  const round = async (): Promise<void> => {
    const account = await readAccount();
    const isReplaced = async (): Promise<boolean> => (await readAccount())?.revision !== account?.revision;
    const mayLogIn = async (): Promise<boolean> =>
      !isLockedOut(await context.store.read(readMailbox), context.world.nowMs());
    if (!(await mayLogIn())) return until(context, mayLogIn, MINUTE_MS, signal);
    const startedAtMs = context.world.nowMs();
    let pauseMs = SECOND_MS;
    try {
      if (account) await stayConnected(context, account, signal, isReplaced);
    } catch (error) {
      const trouble = problemOf(error);
      const workedForMs = (await context.store.read(readMailbox)).sweptAtMs - startedAtMs;
      failures = workedForMs > HEALTHY_AFTER_MS ? 0 : failures + 1;
      if (failures > 0) await context.engine.run(noteMailboxFailure, account?.revision, trouble);
      pauseMs = backoffMs(RECONNECT, failures) * (0.5 + Math.random());
    }
    // With no mailbox the next round is soon enough, and a busy node is spared a read after every commit.
    await (account ? until(context, isReplaced, pauseMs, signal) : pauseFor(pauseMs, signal));
  };
  while (!signal.aborted) {
    await round().catch(async (error: unknown) => {
      await report(context, error);
      await pauseFor(codeOf(error) === "store_failed" ? AFTER_STORE_FAILURE_MS : RECONNECT.mostMs, signal);
    });
  }
}

/** Whether all that the peer had mailed by `sinceMs` is taken in. It sweeps first if that is needed. */
async function hasRead(
  context: Context,
  { peer, sinceMs, requestChannel }: Expected,
  signal: AbortSignal,
): Promise<boolean> {
  const { store, world } = context;
  // Without a signature or DKIM, no mail answers a request that went by HTTP.
  const mayMail = peer.address && (peer.signingKey || peer.requireDkim || requestChannel !== "http");
  if (!mayMail || !(await store.read(mailAccount.read))) return true;
  const [mailbox, nowMs] = [await store.read(readMailbox), world.nowMs()];
  if (mailbox.sweptAtMs < sinceMs) {
    if (isLockedOut(mailbox, nowMs) || (mailbox.failure && nowMs - mailbox.failure.atMs < MINUTE_MS)) return false;
    // A fetch that fails has said why in the node's status.
    if (!(await fetchMail(context, signal).catch(() => false))) return false;
  }
  return !deferredMails(await store.read(readMailbox)).some((mail) =>
    mail.address === null ? world.nowMs() - mail.sinceMs < NAMELESS_MAIL_MS : mailsFrom(peer, mail.address),
  );
}

export function mailReader(context: Context): Reader {
  return {
    watch: (stop) => watchMail(context, stop),
    catchUp: (signal, expected) => (expected ? hasRead(context, expected, signal) : fetchMail(context, signal)),
    isDurable: true,
  };
}
