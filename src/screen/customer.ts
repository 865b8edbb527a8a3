import type { CustomerView } from "../api/customers/customers.js";
import type { CollectionView, LoadReport } from "../api/customers/data.js";
import type { Shell } from "../cli/shell.js";
import { fields, localTime, table } from "./layout.js";

const MAX_SKIPPED_SHOWN = 20;

export function customerList(shell: Shell, customers: CustomerView[]): string {
  if (customers.length === 0) return shell.say("noCustomers");
  return table([
    [shell.say("customer"), shell.say("boundPeers")],
    ...customers.map(({ customerId, peers }) => [customerId, peers.join(", ") || shell.say("none")]),
  ]);
}

export function collectionList(shell: Shell, collections: CollectionView[]): string {
  if (collections.length === 0) return shell.say("noCollections");
  return table([
    (["collection", "customer", "records", "time"] as const).map((key) => shell.say(key)),
    ...collections.map(({ collection, customerId, records, updatedAt }) => [
      collection,
      customerId ?? shell.say("public"),
      records,
      localTime(updatedAt),
    ]),
  ]);
}

/** Shows how the file was understood, since a wrong guess at its encoding or header is for the owner to see. */
export function loadReport(shell: Shell, report: LoadReport): string {
  const { format, encoding, sheet, skipped, skippedLines } = report;
  const more = skipped.length - MAX_SKIPPED_SHOWN;
  return fields([
    [shell.say("collection"), report.collection],
    [shell.say("customer"), report.customerId ?? shell.say("public")],
    [shell.say("records"), report.records],
    [shell.say("format"), sheet === null ? `${format}, ${encoding}` : format],
    [shell.say("sheet"), sheet],
    [shell.say("otherSheets"), report.otherSheets.join(", ")],
    [
      shell.say("encodingSample"),
      report.encodingSample.length > 0 ? shell.say("checkEncoding", { words: report.encodingSample.join(" ") }) : null,
    ],
    ...skipped
      .slice(0, MAX_SKIPPED_SHOWN)
      .map((text, index): [string, string] => [shell.say("skippedLine", { line: skippedLines[index] ?? 0 }), text]),
    ["", more > 0 ? shell.say("moreSkipped", { count: more }) : null],
    [shell.say("firstRecord"), report.firstRecord && JSON.stringify(report.firstRecord)],
  ]);
}
