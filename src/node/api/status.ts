import { countApprovals } from "../../approval/queries.js";
import { type Explanation, explain } from "../../base/error.js";
import { iso } from "../../base/time.js";
import { readMailbox } from "../../message/mailbox.js";
import { countMessages, listMessages } from "../../message/queries.js";
import { fingerprint } from "../../peer/peer.js";
import { listPeers } from "../../peer/queries.js";
import { mailAccount, readIdentity, readRunner, readSettings } from "../../settings/queries.js";
import type { RunnerConfig } from "../../settings/types.js";
import { isLeased } from "../../store/leases.js";
import { countTasks } from "../../task/queries.js";
import { OPEN_STATUSES } from "../../task/task.js";
import type { Context } from "../context.js";
import { SERVING_LEASE } from "../lanes.js";
import { type Funds, viewFunds } from "./ledger.js";

export interface StatusView extends Funds {
  agentId: string;
  name: string;
  fingerprint: string;
  home: string;
  /** Some process is doing the node's work, as `serve` does. */
  serving: boolean;
  url: string | null;
  mail: { address: string; lastSweepAt: string; problem: Explanation | null } | null;
  runner: RunnerConfig;
  peers: number;
  openTasks: { requester: number; provider: number };
  approvals: number;
  unreadable: number;
  /** The messages not yet sent, and each different reason why. */
  outbox: { waiting: number; problems: Explanation[] };
}

export function viewStatus({ store, home, world, lang }: Context): Promise<StatusView> {
  return store.read(async (db) => {
    const { agentId, signingKey } = await readIdentity(db);
    const { name, url } = await readSettings(db);
    const account = await mailAccount.read(db);
    const { sweptAtMs, failure } = await readMailbox(db);
    const unsent = await listMessages(db, { states: ["queued", "sending"] });
    const problems = unsent.flatMap(({ problem }) => (problem ? [explain(problem, lang)] : []));
    return {
      agentId,
      name,
      fingerprint: fingerprint(signingKey),
      home,
      serving: await isLeased(db, SERVING_LEASE, world.nowMs()),
      url,
      mail: account && {
        address: account.address,
        lastSweepAt: iso(sweptAtMs),
        problem: failure && explain(failure.problem, lang),
      },
      runner: await readRunner(db),
      ...(await viewFunds(db)),
      peers: (await listPeers(db)).length,
      openTasks: {
        requester: await countTasks(db, { role: "requester", statuses: OPEN_STATUSES }),
        provider: await countTasks(db, { role: "provider", statuses: OPEN_STATUSES }),
      },
      approvals: await countApprovals(db, { status: "open" }),
      unreadable: await countMessages(db, { states: ["unreadable"] }),
      outbox: { waiting: unsent.length, problems: [...new Map(problems.map((each) => [each.message, each])).values()] },
    };
  });
}
