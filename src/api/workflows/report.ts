// A run's report, as data and as a document, and the run's files.

import { z } from "zod";
import { fail } from "../../base/error.js";
import { printable } from "../../base/escape.js";
import type { Lang } from "../../catalogue/phrase.js";
import type { GivenFile } from "../../file/types.js";
import type { Context } from "../../runtime/context.js";
import type { StoredFile } from "../../view/report/files.js";
import type { ReportOptions } from "../../view/report/report.js";
import type { Outline, Report } from "../../view/shapes/index.js";
import { flag, local, someText, text, yesOrNo } from "../fields.js";
import { Download, operation } from "../operation.js";
import { type SavedFile, saveFiles } from "../tasks/files.js";
import { resolveRun } from "../tasks/resolve.js";

const DOCUMENTS = { markdown: ["md", "text/markdown"], html: ["html", "text/html"] } as const;
const ANY_FILE = "application/octet-stream";

/** Without the vendors, a file's name may differ. */
const NAMING = {
  /** False leaves out the agents' names and ids. The default is the workflow's, or true. */
  vendors: flag("--vendors", "reportVendors", yesOrNo, "reportNoVendors"),
  /** The copy to send out: by default it has no chain and no vendors, and it has nothing that a customer may not read. */
  forCustomer: flag("--for-customer", "reportForCustomer", yesOrNo),
};
export const SHOWN = {
  /** False leaves out the chain of tasks. The default is the workflow's, or true. */
  chain: flag("--chain", "reportChain", yesOrNo, "reportNoChain"),
  ...NAMING,
};
export const pictures = flag("--pictures", "reportPictures", yesOrNo, "reportNoPictures");
const REPORT = { id: text, lang: local(z.enum(["en", "zh"]).optional()), ...SHOWN };

type Which = ReportOptions & { id: string; lang?: Lang };

const runFiles = () => import("../../view/report/files.js");

async function report(context: Context, { id, lang = context.lang, ...options }: Which): Promise<Report> {
  const { store, world, customerId } = context;
  const { viewReport } = await import("../../view/report/report.js");
  return store.read(async (db) =>
    viewReport(db, await resolveRun(context, db, id), world.nowMs(), { customerId, lang }, options),
  );
}

/** Under the names that this report of the run has for them. */
async function storedFiles(context: Context, { runId, files }: Report): Promise<StoredFile[]> {
  const { storedFilesOf } = await runFiles();
  const stored = await context.store.read(async (db) => storedFilesOf(db, await resolveRun(context, db, runId)));
  const keys = new Map(stored.map(({ sha256, key }) => [sha256, key]));
  return files.flatMap((file) => {
    const key = keys.get(file.sha256);
    return key === undefined ? [] : { ...file, key };
  });
}

async function readFile(context: Context, file: StoredFile): Promise<GivenFile> {
  const { bytesOf } = await runFiles();
  return { name: file.uniqueName, bytes: await context.store.read((db) => bytesOf(db, file)) };
}

async function outline(context: Context, { pictures, ...which }: Which & { pictures?: boolean }): Promise<Outline> {
  const whole = await report(context, which);
  const laidOut = (await import("../../view/report/outline.js")).outline(whole, which.lang ?? context.lang);
  if (!pictures || laidOut.pictures.length === 0) return laidOut;
  const { dataUrlOf } = await import("../../file/pictures.js");
  const files = new Map((await storedFiles(context, whole)).map((file) => [file.sha256, file]));
  const embedded: Outline["pictures"] = [];
  for (const { sha256 } of laidOut.pictures) {
    const file = files.get(sha256);
    embedded.push({ sha256, url: file ? dataUrlOf((await readFile(context, file)).bytes) : null });
  }
  return { ...laidOut, pictures: embedded };
}

async function render(
  context: Context,
  { format, pictures = format === "html", ...which }: Which & { format: "markdown" | "html"; pictures?: boolean },
): Promise<string> {
  const laidOut = await outline(context, { ...which, pictures });
  // Whoever gets it may print it in a terminal.
  return printable(
    format === "html"
      ? await (await import("../../view/report/html.js")).toHtml(laidOut, which.lang ?? context.lang)
      : (await import("../../view/report/markdown.js")).toMarkdown(laidOut),
  );
}

export const reportOperations = {
  /** A run has a report at any time, which says what is missing from it. */
  "workflows.report": operation({ input: REPORT, args: ["id"], effect: "reads", run: report }),

  /** That report as a document. Markdown only names its pictures, unless `pictures` is true. */
  "workflows.render": operation({
    input: { ...REPORT, format: z.enum(["markdown", "html"]).default("markdown"), pictures },
    args: ["id"],
    effect: "reads",
    run: render,
  }),

  "workflows.download": operation({
    internal: true,
    input: { id: text, format: z.enum(["json", "markdown", "html"]).default("json"), ...SHOWN, pictures },
    forCustomers: true,
    async run(context, { format, pictures = true, ...which }) {
      if (format === "json") return report(context, which);
      const [extension, type] = DOCUMENTS[format];
      return new Download(`${which.id}.${extension}`, type, await render(context, { ...which, format, pictures }));
    },
    output: ({ report }) => report,
    http: {
      route: "GET /runs/{id}/report",
      id: "getReport",
      summary: "A run's report.",
      downloads: ["text/markdown", "text/html"],
    },
  }),

  "workflows.outline": operation({
    internal: true,
    input: { id: text, ...SHOWN, pictures: yesOrNo.describe("Give each picture as a data: URL.") },
    forCustomers: true,
    run: outline,
    output: ({ outline }) => outline,
    http: {
      route: "GET /runs/{id}/outline",
      id: "getOutline",
      summary: "That report as headings, lists and tables, in which no text is markup.",
    },
  }),

  /** The files that a run was given, and those of its steps' results. */
  "workflows.files": operation({
    input: { id: text, ...NAMING },
    args: ["id"],
    forCustomers: true,
    run: async (context, which) => (await report(context, which)).files,
    output: ({ runFiles }) => runFiles,
    http: {
      route: "GET /runs/{id}/files",
      id: "listRunFiles",
      summary: "The files that a run was given, and those of its steps' results.",
      answer: (files) => ({ files }),
    },
  }),

  /** One of those, with its bytes. */
  "workflows.file": operation({
    input: { id: text, sha256: text, ...NAMING },
    args: ["id", "sha256"],
    forCustomers: true,
    async run(context, { sha256, ...which }) {
      const file = (await storedFiles(context, await report(context, which))).find((each) => each.sha256 === sha256);
      return readFile(context, file ?? fail("task_file_unknown"));
    },
    http: {
      route: "GET /runs/{id}/files/{sha256}",
      id: "getRunFile",
      summary: "One of a run's files.",
      downloads: [ANY_FILE],
      answer: ({ name, bytes }) => new Download(name, ANY_FILE, bytes),
    },
  }),

  /** Saves them all in a folder, under safe names, and over nothing. */
  "workflows.saveFiles": operation({
    input: { id: text, folder: flag("--out <dir>", "filesOut", someText), ...NAMING },
    args: ["id", "folder"],
    async run(context, { folder, ...which }) {
      const saved: SavedFile[] = [];
      // One at a time, since a list's files together may not fit in memory.
      for (const file of await storedFiles(context, await report(context, which)))
        saved.push(...(await saveFiles(folder, [await readFile(context, file)])));
      return saved;
    },
  }),
};
