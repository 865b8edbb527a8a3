import { countApprovals } from "../../approval/queries.js";
import { type Explanation, explain, type Problem } from "../../base/error.js";
import { iso } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import { readEvents } from "../../feed/queries.js";
import { deferredMails, readMailbox } from "../../message/mailbox.js";
import { countMessages, listMessages } from "../../message/queries.js";
import type { MessageRecord } from "../../message/types.js";
import { fingerprint, isCollectable } from "../../peer/peer.js";
import { listPeers } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import { isServed } from "../../runtime/jobs/handlers.js";
import { passphraseHash } from "../../settings/passphrase.js";
import { mailAccount, readIdentity, readRunners, readSettings } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { countTasks, listTasks } from "../../task/queries.js";
import { OPEN_STATUSES } from "../../task/task.js";
import { failingPeers } from "../../view/health.js";
import { viewFunds } from "../../view/ledger.js";
import { failingSchedules } from "../../view/schedule-health.js";
import type { StatusView } from "../../view/shapes/index.js";
import { viewChannels } from "./channels.js";
import { viewNotices } from "./notices.js";

const TASKS_LOOKED_AT = 20;

function reasonsOf(unsent: MessageRecord[], lang: Lang): Explanation[] {
  const reasons = unsent.flatMap(({ problem }) => (problem ? [explain(problem, lang)] : []));
  return [...new Map(reasons.map((each) => [each.message, each])).values()];
}

/** Why tasks' messages are unsent. One about our card holds nothing up, and counts only where its peer is named. */
export async function whyUnsent({ store, lang }: Context, peerId?: string): Promise<Explanation[]> {
  const unsent = await store.read((db) => listMessages(db, { states: ["queued", "sending"] }));
  return reasonsOf(
    unsent.filter((message) => message.taskKey !== null || message.peerId === peerId),
    lang,
  );
}

async function whyBlocked(db: Db): Promise<Problem | null> {
  for (const { key } of await listTasks(db, { role: "provider", statuses: ["pending"] }, TASKS_LOOKED_AT)) {
    const note = (await readEvents(db, { taskKey: key, names: ["runner_blocked", "in_progress"] })).at(-1)?.note;
    if (note?.name === "runner_blocked") return note.trouble;
  }
  return null;
}

export function viewStatus({ store, vault, home, world, lang }: Context): Promise<StatusView> {
  return store.read(async (db) => {
    const { agentId, signingKey } = await readIdentity(db);
    const { name, url } = await readSettings(db);
    const account = await mailAccount.read(db);
    const { sweptAtMs, failure, pause, junkProblem, cursors } = await readMailbox(db);
    const unread = junkProblem ?? deferredMails({ cursors })[0]?.problem ?? null;
    const isPaused = pause && (pause.untilMs ?? Number.POSITIVE_INFINITY) > world.nowMs();
    const trouble = failure?.problem ?? (isPaused ? pause.problem : unread);
    const unsent = await listMessages(db, { states: ["queued", "sending"] });
    const [runner, ...capabilityRunners] = await readRunners(db);
    const peers = await listPeers(db);
    const blocked = await whyBlocked(db);
    const keyTrouble = await vault.problem(db, "signingKey");
    return {
      agentId,
      name,
      fingerprint: fingerprint(signingKey),
      home,
      masterKeyProblem: keyTrouble && explain(keyTrouble, lang),
      serving: await isServed(db, world.nowMs()),
      url,
      mail: account && {
        address: account.address,
        lastSweepAt: iso(sweptAtMs),
        problem: trouble && explain(trouble, lang),
      },
      channels: await viewChannels(db, lang),
      runner,
      capabilityRunners,
      runnerProblem: blocked && explain(blocked, lang),
      hasPassphrase: (await passphraseHash.read(db)) !== null,
      notices: await viewNotices(db, { lang }),
      ...(await viewFunds(db)),
      peers: peers.length,
      polledPeers: peers.filter((peer) => peer.traits.answers === "polled" || isCollectable(peer)).length,
      failingPeers: await failingPeers(db, peers, lang),
      failingSchedules: await failingSchedules(db, lang),
      openTasks: {
        requester: await countTasks(db, { role: "requester", statuses: OPEN_STATUSES }),
        provider: await countTasks(db, { role: "provider", statuses: OPEN_STATUSES }),
      },
      approvals: await countApprovals(db, { status: "open" }),
      unreadable: await countMessages(db, { states: ["unreadable"] }),
      outbox: { waiting: unsent.length, problems: reasonsOf(unsent, lang) },
    };
  });
}
