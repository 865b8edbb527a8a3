import type { CollectionView, CustomerView, LoadReport } from "../view/shapes/index.js";
import { fields, localTime, table } from "./layout.js";
import type { Wording } from "./wording.js";

const MAX_SKIPPED_SHOWN = 20;

export function customerList(words: Wording, customers: CustomerView[]): string {
  if (customers.length === 0) return words.say("noCustomers");
  return table([
    [words.say("customer"), words.say("boundPeers")],
    ...customers.map(({ customerId, peers }) => [customerId, peers.join(", ") || words.say("none")]),
  ]);
}

export function collectionList(words: Wording, collections: CollectionView[]): string {
  if (collections.length === 0) return words.say("noCollections");
  return table([
    (["collection", "customer", "records", "time"] as const).map((key) => words.say(key)),
    ...collections.map(({ collection, customerId, records, updatedAt }) => [
      collection,
      customerId ?? words.say("public"),
      records,
      localTime(updatedAt),
    ]),
  ]);
}

/** Shows how the file was understood, since a wrong guess at its encoding or header is for the owner to see. */
export function loadReport(words: Wording, report: LoadReport): string {
  const { format, encoding, sheet, skipped, skippedLines } = report;
  const more = skipped.length - MAX_SKIPPED_SHOWN;
  return fields([
    [words.say("collection"), report.collection],
    [words.say("customer"), report.customerId ?? words.say("public")],
    [words.say("records"), report.records],
    [words.say("format"), sheet === null ? `${format}, ${encoding}` : format],
    [words.say("sheet"), sheet],
    [words.say("otherSheets"), report.otherSheets.join(", ")],
    [
      words.say("encodingSample"),
      report.encodingSample.length > 0 ? words.say("checkEncoding", { words: report.encodingSample.join(" ") }) : null,
    ],
    ...skipped
      .slice(0, MAX_SKIPPED_SHOWN)
      .map((text, index): [string, string] => [words.say("skippedLine", { line: skippedLines[index] ?? 0 }), text]),
    ["", more > 0 ? words.say("moreSkipped", { count: more }) : null],
    [words.say("firstRecord"), report.firstRecord && JSON.stringify(report.firstRecord)],
  ]);
}
