// Sends mail within the account's rate limits, and obeys a pause that any of the node's processes has begun.

import { MINUTE_MS } from "../../../base/time.js";
import { pauseMail, releaseMail, reserveMail } from "../../../engine/channel/mailbox.js";
import { readMailbox } from "../../../message/mailbox.js";
import type { Pace } from "../../../message/pacing.js";
import type { Hindrance } from "../../../message/transport.js";
import type { Sender } from "../../../runtime/channel.js";
import type { Context } from "../../../runtime/context.js";
import { mailAccount, readSettings } from "../../../settings/queries.js";
import type { Db } from "../../../store/schema.js";
import { storedLogin } from "../login.js";
import { usualPace } from "../providers.js";
import type { SessionNeeds, SmtpSession } from "./smtp.js";

/** Ending a pause hurries the outbox, so this is only a fallback. */
const LOOK_AGAIN_MS = 15 * MINUTE_MS;

async function readPace(db: Db): Promise<Pace> {
  const [settings, account] = [await readSettings(db), await mailAccount.read(db)];
  const usual = usualPace(account?.smtp.host ?? "");
  return {
    perMinute: settings.maxMailsPerMinute || usual.perMinute,
    perDay: settings.maxMailsPerDay || usual.perDay,
    repliesPerPeerPerHour: settings.maxRepliesPerPeerPerHour || usual.repliesPerPeerPerHour,
  };
}

export function mailSender(context: Context): Sender {
  const { store, engine, world } = context;
  const paused = async (): Promise<Hindrance | null> => {
    const { pause } = await store.read(readMailbox);
    const retryAtMs = pause?.untilMs ?? world.nowMs() + LOOK_AGAIN_MS;
    return pause && retryAtMs > world.nowMs() ? { problem: pause.problem, retryAtMs } : null;
  };
  const needsOf = (revision: string): SessionNeeds => ({
    login: (signal) => storedLogin(context, "smtp", signal),
    paused,
    async pause(why, forMs) {
      // A refusal of a login that has since been replaced says nothing of the new one.
      if ((await store.read(mailAccount.read))?.revision === revision) await engine.run(pauseMail, why, forMs);
    },
  });
  let current: { revision: string; session: SmtpSession } | null = null;
  return {
    destination: async (peer) => ((await store.read(mailAccount.read)) ? peer.address : null),
    async inTurn(use, send) {
      const pace = await store.read(readPace);
      const counts = Object.values(pace).some(Number.isFinite);
      const hindrance = (await paused()) ?? (counts ? await engine.run(reserveMail, pace, use) : null);
      if (hindrance) return { outcome: "later", ...hindrance };
      const handoff = await send();
      // What became of the mail matters more than its count.
      if (counts && (handoff?.outcome ?? "later") === "later") await engine.run(releaseMail, use).catch(() => {});
      return handoff;
    },
    async send(to, wire, _peer, signal) {
      const [{ SmtpSession }, { compose }] = await Promise.all([import("./smtp.js"), import("./compose.js")]);
      const account = await store.read(mailAccount.read);
      if (!account) throw new Error("a mailbox is never unset");
      const { revision, address: from } = account;
      if (current?.revision !== revision) current = { revision, session: new SmtpSession(needsOf(revision)) };
      return current.session.submit({ from, to, ...(await compose(from, to, wire)) }, signal);
    },
    close: () => current?.session.close(),
  };
}
