import { oneLine } from "../base/escape.js";
import { writeJson } from "../base/json/json.js";
import type { CollectionView, CustomerView, LoadReport, RecordsView } from "../view/shapes/index.js";
import { facts, fields, labelled, list, localTime, paragraphs, percent } from "./layout.js";
import type { Wording } from "./wording.js";

const MAX_SKIPPED_SHOWN = 20;

export function customerList(words: Wording, customers: CustomerView[]): string {
  const rows = customers.map(({ customerId, peers, balance, removedAt }) => ({
    customer: customerId,
    balance,
    boundPeers: removedAt ? words.say("removedOn") : peers.join(", ") || words.say("none"),
  }));
  return list(words, rows) || words.say("noCustomers");
}

export function customerAccount(words: Wording, account: CustomerView): string {
  const { customerId: customer, balance, held, available, spent, spentThisMonth, creditLimit, monthlyCap } = account;
  return facts(words, {
    customer,
    balance: `${balance} AgentToken`,
    held,
    available,
    spent,
    spentThisMonth,
    markup: percent(account.markup),
    creditLimit,
    monthlyCap: monthlyCap ?? words.say("none"),
    boundPeers: account.peers.join(", ") || words.say("none"),
    removedOn: account.removedAt && localTime(account.removedAt),
  });
}

export function collectionList(words: Wording, collections: CollectionView[]): string {
  const rows = collections.map(({ collection, customerId, records, updatedAt }) => ({
    collection,
    customer: customerId ?? words.say("public"),
    records,
    time: localTime(updatedAt),
  }));
  return list(words, rows) || words.say("noCollections");
}

export function records(words: Wording, view: RecordsView): string {
  const lines = view.items.map((record) => oneLine(writeJson(record))).join("\n");
  return paragraphs(
    collectionList(words, [view]),
    lines,
    view.next !== null && words.say("moreRecords", { offset: view.next }),
  );
}

/** Shows how the file was understood, since a wrong guess at its encoding or header is for the owner to see. */
export function loadReport(words: Wording, report: LoadReport): string {
  const { format, encoding, sheet, skipped, skippedLines } = report;
  const sample = report.encodingSample.join(" ");
  const more = skipped.length - MAX_SKIPPED_SHOWN;
  return fields([
    ...labelled(words, {
      collection: report.collection,
      customer: report.customerId ?? words.say("public"),
      records: report.records,
      format: sheet === null ? `${format}, ${encoding}` : format,
      sheet,
      otherSheets: report.otherSheets.join(", "),
      encodingSample: sample && words.say("checkEncoding", { words: sample }),
    }),
    ...skipped
      .slice(0, MAX_SKIPPED_SHOWN)
      .map((text, index): [string, string] => [words.say("skippedLine", { line: skippedLines[index] ?? 0 }), text]),
    ["", more > 0 ? words.say("moreSkipped", { count: more }) : null],
    [words.say("firstRecord"), report.firstRecord && JSON.stringify(report.firstRecord)],
  ]);
}
