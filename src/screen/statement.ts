import { oneLine } from "../base/escape.js";
import type { SettlementView, StatementView } from "../view/shapes/index.js";
import { list, localTime, paragraphs, shortId } from "./layout.js";
import type { Wording } from "./wording.js";

function owing(words: Wording, { name: peer, net }: Pick<StatementView, "name" | "net">): string {
  return words.say(net === 0 ? "nobodyOwes" : net > 0 ? "peerOwes" : "youOwe", { peer, amount: Math.abs(net) });
}

export function statement(words: Wording, view: StatementView): string {
  const { name: peer, agentId: id, agreed, tasks, differences, offeredBy } = view;
  const rows = differences.map(({ taskId, role, ours, theirs, remedy }) => ({
    task: taskId === null ? words.say("total") : shortId(taskId),
    role: words.word(role),
    ourBook: ours,
    theirBook: theirs,
    howToMend: oneLine(remedy),
  }));
  const blanks = { peer, tasks, count: differences.length, time: localTime(view.asOf) };
  return paragraphs(
    words.say(agreed ? "booksAgree" : "booksDiffer", blanks),
    list(words, rows),
    owing(words, view),
    offeredBy
      ? words.say(`offeredBy_${offeredBy}`, { peer, id })
      : agreed && view.net !== 0 && words.say("settleIt", { id }),
  );
}

export function settlement(words: Wording, view: SettlementView): string {
  const blanks = { peer: view.name, amount: Math.abs(view.amount) };
  return view.settled
    ? paragraphs(words.say("balanceSettled", blanks), owing(words, view))
    : words.say("settlementOffered", blanks);
}
