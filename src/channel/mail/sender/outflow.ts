// What the mail channel needs of the node: a login, its turn, and a pause that every process obeys.

import { MINUTE_MS } from "../../../base/time.js";
import { pauseMail, releaseMail, reserveMail } from "../../../engine/channel/mailbox.js";
import { readMailbox } from "../../../message/mailbox.js";
import type { Hindrance, Pace } from "../../../message/types.js";
import type { Context } from "../../../runtime/context.js";
import { mailAccount, readSettings } from "../../../settings/queries.js";
import type { Db } from "../../../store/schema.js";
import type { MailNeeds } from "../channel.js";
import { storedLogin } from "../login.js";
import { usualPace } from "../providers.js";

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

export function mailNeeds(parts: Pick<Context, "store" | "vault" | "engine" | "world">): MailNeeds {
  const { store, engine, world } = parts;
  const paused = async (): Promise<Hindrance | null> => {
    const { pause } = await store.read(readMailbox);
    const retryAtMs = pause?.untilMs ?? world.nowMs() + LOOK_AGAIN_MS;
    return pause && retryAtMs > world.nowMs() ? { problem: pause.problem, retryAtMs } : null;
  };
  return {
    account: () => store.read(mailAccount.read),
    login: (signal) => storedLogin(parts, "smtp", signal),
    paused,
    pause: (why, forMs) => engine.run(pauseMail, why, forMs),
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
  };
}
