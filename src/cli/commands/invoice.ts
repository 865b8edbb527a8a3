// invoice show.

import { flag } from "../../api/fields.js";
import { oneOf } from "../../base/arguments.js";
import { jsonText } from "../../base/escape.js";
import { command, type Declared } from "../command.js";
import { writeOut } from "../files.js";

const FORMATS = ["json", "csv", "html"] as const;

export const invoiceCommands: Declared[] = [
  command(
    {
      usage: "invoice show <invoice>",
      help: "invoiceShow",
      fields: { format: flag("--format <format>", "invoiceFormat"), out: flag("--out <file>", "invoiceOut") },
      examples: ["INV-000001", "INV-000001 --out invoice.html", "INV-000001 --format csv"],
    },
    async (shell, { invoice: id, format: given, out }) => {
      const { invoices } = await shell.node();
      const invoice = await invoices.show(id);
      if (given === undefined && out === undefined)
        return shell.print(invoice, (screens) => screens.invoiceInFull(shell, invoice));
      const format = oneOf("--format", given ?? /\.(json|csv)$/.exec(out?.toLowerCase() ?? "")?.[1] ?? "html", FORMATS);
      const text = format === "json" ? `${jsonText(invoice)}\n` : await invoices.render(id, { format });
      if (out !== undefined) return writeOut(shell, out, text);
      if (shell.json && format !== "json") return shell.print({ format, text }, () => text);
      process.stdout.write(text);
    },
  ),
];
