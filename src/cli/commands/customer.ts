// customer and data.

import { openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import type { Command } from "commander";
import type { CustomerView } from "../../api/customers/customers.js";
import type { FileOptions, Whose } from "../../api/customers/data.js";
import { wholeNumber } from "../../base/arguments.js";
import { readBytes } from "../files.js";
import type { Shell } from "../shell.js";

function addCustomer(customer: Command, shell: Shell): void {
  const show = (view: CustomerView): Promise<void> =>
    shell.print(view, (screens) => screens.customerList(shell, [view]));
  customer
    .command("add <customer>")
    .description(shell.help("customerAdd"))
    .action(async (id: string) => show(await (await shell.node()).customers.add(id)));
  customer
    .command("list")
    .description(shell.help("customerList"))
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ limit }: { limit?: string }) => {
      const customers = await (await shell.node()).customers.list({ limit: shell.limit(limit) });
      await shell.print(customers, (screens) => screens.customerList(shell, customers));
    });
  for (const [verb, description] of [
    ["bind", "customerBind"],
    ["unbind", "customerUnbind"],
  ] as const) {
    customer
      .command(`${verb} <customer> <peer>`)
      .description(shell.help(description))
      .action(async (id: string, peer: string) => show(await (await shell.node()).customers[verb](id, peer)));
  }
}

/** A file is read as it is loaded. A pipe cannot be read twice, as finding its encoding needs, so it is held in memory. */
async function openData(path: string, limit: number): Promise<Blob | Buffer> {
  const found = path === "-" ? null : await stat(path).catch(() => null);
  return found?.isFile() ? openAsBlob(path) : readBytes(path, { maxMessageBytes: limit }, "data_too_large");
}

function addData(data: Command, shell: Shell): void {
  const owned = (verb: string, description: Parameters<Shell["help"]>[0]): Command =>
    data
      .command(verb)
      .description(shell.help(description))
      .option("--customer <customer>", shell.help("dataCustomer"))
      .option("--public", shell.help("dataPublic"));
  owned("put <collection> <file>", "dataPut")
    .option("--sheet <name>", shell.help("dataSheet"))
    .option("--encoding <name>", shell.help("dataEncoding"))
    .option("--delimiter <mark>", shell.help("dataDelimiter"))
    .option("--header-line <line>", shell.help("dataHeaderLine"))
    .option("--skip-lines <lines>", shell.help("dataSkipLines"))
    .option("--keep-lines <lines>", shell.help("dataKeepLines"))
    .action(async (collection: string, file: string, flags: Whose & Partial<Record<keyof FileOptions, string>>) => {
      const node = await shell.node();
      const headerLine =
        flags.headerLine === undefined ? undefined : wholeNumber("--header-line", flags.headerLine, 1, 1e6);
      const opened = await openData(file, await node.config.get("maxDataBytes"));
      const report = await node.data.put(collection, opened, { ...flags, headerLine });
      await shell.print(report, (screens) => screens.loadReport(shell, report));
    });
  owned("list", "dataList")
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ limit, ...whose }: Whose & { limit?: string }) => {
      const collections = await (await shell.node()).data.list({ ...whose, limit: shell.limit(limit) });
      await shell.print(collections, (screens) => screens.collectionList(shell, collections));
    });
  owned("remove <collection>", "dataRemove").action(async (collection: string, whose: Whose) => {
    const removed = await (await shell.node()).data.remove(collection, whose);
    await shell.print(removed, () => shell.say("removed", { name: removed.collection }));
  });
}

export function addCustomerCommands(program: Command, shell: Shell): void {
  addCustomer(program.command("customer").description(shell.help("customer")), shell);
  addData(program.command("data").description(shell.help("data")), shell);
}
