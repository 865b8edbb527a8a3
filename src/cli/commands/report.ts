// workflow report.

import { flag } from "../../api/fields.js";
import { oneOf } from "../../base/arguments.js";
import { jsonText, printable } from "../../screen/escape.js";
import { command, type Declared } from "../command.js";
import { writeOut } from "../files.js";
import type { Shell } from "../shell.js";

const FORMATS = ["markdown", "json", "html"] as const;

async function report(
  shell: Shell,
  { run: id, format: given, out }: { run: string; format?: string; out?: string },
): Promise<void> {
  const { workflows } = await shell.node();
  const usual = /\.html?$/i.test(out ?? "")
    ? "html"
    : (out === undefined ? shell.json : /\.json$/i.test(out))
      ? "json"
      : "markdown";
  const format = oneOf("--format", given === "md" ? "markdown" : (given ?? usual), FORMATS);
  const text =
    format === "json" ? `${jsonText(await workflows.report(id))}\n` : printable(await workflows.render(id, { format }));
  if (out !== undefined) return writeOut(shell, out, text);
  if (shell.json && format !== "json") return shell.print({ format, text }, () => text);
  process.stdout.write(text);
}

export const reportCommands: Declared[] = [
  command(
    {
      usage: "workflow report <run>",
      help: "workflowReport",
      fields: { format: flag("--format <format>", "reportFormat"), out: flag("--out <file>", "reportOut") },
      examples: ["7c1e --out report.html"],
    },
    report,
  ),
];
