import type { CustomerView } from "../../node/api/customers.js";
import type { CollectionView, LoadReport } from "../../node/api/data.js";
import type { Shell } from "../shell.js";
import { fields, localTime, table } from "./layout.js";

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
  return fields([
    [shell.say("collection"), report.collection],
    [shell.say("customer"), report.customerId ?? shell.say("public")],
    [shell.say("records"), report.records],
    [shell.say("format"), `${report.format}, ${report.encoding}`],
    [shell.say("skippedLines"), report.skipped.join(" / ")],
    [shell.say("firstRecord"), report.firstRecord && JSON.stringify(report.firstRecord)],
  ]);
}
