// Comparing our books with a friend's, and settling the balance.

import { only } from "../../base/arguments.js";
import { explain, fail, type Problem, problem } from "../../base/error.js";
import { iso, SECOND_MS } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import { netEarnedFrom } from "../../billing/ledger.js";
import { readReckoning } from "../../billing/statement.js";
import { dealingWords } from "../../catalogue/dealings.js";
import { fill } from "../../catalogue/phrase.js";
import {
  askedIn,
  compareBooks,
  offerSettlement,
  openOffer,
  sendStatement,
  takeTheirFigure,
} from "../../engine/money/statements.js";
import { decideApproval } from "../../engine/task/approvals.js";
import { resolvePeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import { runUntil } from "../../runtime/background.js";
import type { Context } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import type { SettlementView, StatementView } from "../../view/shapes/index.js";
import { decimal, flag, signal, someText, text, yesOrNo } from "../fields.js";
import type { Checked } from "../input.js";
import { operation } from "../operation.js";

const ASKING = {
  peer: text,
  /** How long to wait for its answer, in seconds. The default is 60. */
  timeout: flag("--timeout <seconds>", "statementTimeout", decimal(600).default(60)),
  signal,
};

/** Gives a warning if no answer came in time. The request is repeated all the same, and its answer is kept. */
async function fetchStatement(
  { root }: Context,
  peer: Peer,
  { timeout, signal }: Omit<Checked<typeof ASKING>, "peer">,
): Promise<Problem[]> {
  const blanks = { peer: peer.name, id: peer.id };
  if (peer.trustLevel === "blocked") fail("peer_blocked", blanks);
  if (!supports(peer.traits, "statements") || !peer.signingKey) fail("peer_gives_no_statements", blanks);
  await root.engine.run(sendStatement, peer);
  const isAnswered = async (): Promise<boolean> =>
    (await root.store.read((db) => readReckoning(db, peer.id))).ask?.isAnswered === true;
  await root.lifetime.run((stop) => runUntil(root, stop, { peerId: peer.id }, isAnswered, timeout * SECOND_MS), signal);
  return (await isAnswered()) ? [] : [problem("statement_is_old", blanks)];
}

async function viewStatement(
  { lang, world }: Context,
  db: Db,
  peer: Peer,
  warnings: Problem[],
): Promise<StatementView> {
  const { book, theirs, tasks, differences, isAgreed } = await compareBooks(db, peer, world.nowMs());
  const { settled, offers } = await readReckoning(db, peer.id);
  const [net, theirNet] = [book.netMicros, 0 - theirs.netMicros].map((all) =>
    fromMicros(all - (settled?.netMicros ?? 0)),
  ) as [number, number];
  const listed: StatementView["differences"] = differences.map(
    ({ taskId, role, oursMicros, theirsMicros, isPending }) => ({
      taskId,
      role,
      ours: fromMicros(oursMicros),
      theirs: fromMicros(theirsMicros),
      pending: isPending,
      remedy: fill(dealingWords[isPending ? "mendsItself" : "mendByHand"], lang, { id: peer.id, task: taskId }),
    }),
  );
  const totals = { taskId: null, role: null, ours: net, theirs: theirNet, pending: false };
  return {
    agentId: peer.id,
    name: peer.name,
    agreed: isAgreed,
    net,
    theirNet,
    tasks,
    differences:
      isAgreed || listed.length > 0
        ? listed
        : [{ ...totals, remedy: fill(dealingWords.mendTotals, lang, { id: peer.id }) }],
    asOf: iso(theirs.atMs),
    offeredBy: (await openOffer(db, peer.id)) ? "peer" : offers.length > 0 ? "us" : null,
    warnings: warnings.map((each) => explain(each, lang)),
  };
}

const peerOf = ({ store }: Context, word: string): Promise<Peer> => store.read((db) => resolvePeer(db, word));

export const statementOperations = {
  /** Asks a friend's node for its signed account of your dealings, and compares that with yours, task by task. */
  "peers.statement": operation({
    help: "peerStatement",
    input: ASKING,
    args: ["peer"],
    effect: "idempotent",
    async run(context, { peer: word, ...waiting }) {
      const peer = await peerOf(context, word);
      const warnings = await fetchStatement(context, peer, waiting);
      return context.store.scan((db) => viewStatement(context, db, peer, warnings));
    },
    output: ({ statement }) => statement,
    http: { route: "POST /peers/{peer}/statement", id: "compareBooks" },
    cli: { usage: "peer statement <peer>", examples: ["Bob"], show: "statement" },
    mcp: {
      tool: "peer_statement",
      description:
        "Compares the ledger with a friend's own, task by task (对账), and says who owes whom and which entries differ. It changes neither. Only the owner can mend a difference, or settle the balance.",
      takes: ["peer"],
    },
  }),

  /** Makes our figure for a task that of the friend's statement, and moves the difference in the node's funds. */
  "peers.mend": operation({
    help: "peerMend",
    input: { ...ASKING, task: someText },
    args: ["peer", "task"],
    passphrase: "peer mend",
    async run(context, { peer: word, task, ...waiting }) {
      const peer = await peerOf(context, word);
      // Its owner may have mended the same difference meanwhile.
      const warnings = await fetchStatement(context, peer, waiting);
      return context.engine.run(async (unit) => {
        const { differences } = await compareBooks(unit.db, peer, unit.nowMs);
        const exact = differences.find(({ taskId }) => taskId === task);
        const alike = differences.filter(({ taskId }) => taskId.startsWith(task));
        await takeTheirFigure(unit, peer, exact ?? only(alike, task, () => fail("difference_unknown", { id: task })));
        await sendStatement(unit, peer);
        return viewStatement(context, unit.db, peer, warnings);
      });
    },
    output: ({ statement }) => statement,
    http: { route: "POST /peers/{peer}/mend", id: "mendBooks" },
    cli: { usage: "peer mend <peer> <task>", examples: ["Bob 3f2a"], sends: true, show: "statement" },
  }),

  /**
   * Says that the balance with a friend was evened outside. Once both owners have, both books record it, and no funds
   * move. If the friend's owner has said so first, this agrees to the amount that it named.
   */
  "peers.settle": operation({
    help: "peerSettle",
    input: {
      ...ASKING,
      /** For a peer that gives no statements: only our own book records it. */
      alone: flag("--alone", "settleAlone", yesOrNo),
    },
    args: ["peer"],
    passphrase: "peer settle",
    async run(context, { peer: word, alone = false, ...waiting }): Promise<SettlementView> {
      const peer = await peerOf(context, word);
      if (alone && supports(peer.traits, "statements")) fail("peer_must_agree", { peer: peer.name });
      if (!alone && !(await context.store.read((db) => openOffer(db, peer.id))))
        await fetchStatement(context, peer, waiting);
      return context.engine.run(async (unit) => {
        const offered = await openOffer(unit.db, peer.id);
        if (offered) await decideApproval(unit, offered.id, true);
        const amountMicros = offered ? askedIn(offered).amountMicros : await offerSettlement(unit, peer, alone);
        return {
          agentId: peer.id,
          name: peer.name,
          settled: alone || offered !== undefined,
          amount: fromMicros(amountMicros),
          net: fromMicros(await netEarnedFrom(unit.db, peer.id)),
        };
      });
    },
    output: ({ settlement }) => settlement,
    http: { route: "POST /peers/{peer}/settle", id: "settleBalance" },
    cli: { usage: "peer settle <peer>", examples: ["Bob"], sends: true, show: "settlement" },
  }),
};
