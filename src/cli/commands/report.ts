// workflow report, and workflow files.

import { flag } from "../../api/fields.js";
import { OPERATIONS } from "../../api/operations.js";
import { pictures, SHOWN } from "../../api/workflows/report.js";
import { oneOf } from "../../base/arguments.js";
import { jsonText } from "../../base/escape.js";
import { fill } from "../../catalogue/phrase.js";
import { reportWords } from "../../catalogue/report.js";
import type { ReportOptions } from "../../view/report/report.js";
import { command, type Declared } from "../command.js";
import { writeOut } from "../files.js";
import type { Shell } from "../shell.js";

const FORMATS = ["markdown", "json", "html"] as const;

type Order = ReportOptions & { run: string; format?: string; out?: string; pictures?: boolean };

async function report(shell: Shell, { run: id, format: given, out, pictures, ...options }: Order): Promise<void> {
  const { workflows } = await shell.node();
  const usual = /\.html?$/i.test(out ?? "")
    ? "html"
    : (out === undefined ? shell.json : /\.json$/i.test(out))
      ? "json"
      : "markdown";
  const format = oneOf("--format", given === "md" ? "markdown" : (given ?? usual), FORMATS);
  // Markdown on standard output is read as it stands, where a picture would be pages of base64.
  const embeds = pictures ?? (format === "html" || out !== undefined);
  const text =
    format === "json"
      ? `${jsonText(await workflows.report(id, options))}\n`
      : await workflows.render(id, { ...options, format, pictures: embeds });
  if (out !== undefined) return writeOut(shell, out, text);
  if (shell.json && format !== "json") return shell.print({ format, text }, () => text);
  process.stdout.write(text);
}

async function files(
  shell: Shell,
  { run: id, folder, ...options }: ReportOptions & { run: string; folder?: string },
): Promise<void> {
  const { workflows } = await shell.node();
  const listed =
    folder === undefined ? await workflows.files(id, options) : await workflows.saveFiles(id, folder, options);
  await shell.print(listed, (screens) =>
    listed.length === 0
      ? fill(reportWords.noFiles, shell.lang)
      : [
          screens.fileList(listed.map((file) => ("uniqueName" in file ? { ...file, name: file.uniqueName } : file))),
          folder === undefined && fill(reportWords.saveFiles, shell.lang, { id }),
        ],
  );
}

export const reportCommands: Declared[] = [
  command(
    {
      usage: "workflow report <run>",
      help: "workflowReport",
      fields: {
        format: flag("--format <format>", "reportFormat"),
        out: flag("--out <file>", "reportOut"),
        ...SHOWN,
        pictures,
      },
      examples: [
        "run-20270104-001 --out report.html",
        "run-20270104-001 --for-customer --out report.html",
        "run-20270104-001 --no-chain",
      ],
    },
    report,
  ),
  command(
    {
      usage: "workflow files <run>",
      help: "workflowFiles",
      fields: OPERATIONS["workflows.saveFiles"].input,
      examples: ["run-20270104-001 --out results"],
    },
    files,
  ),
];
