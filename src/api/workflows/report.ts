// A run's report, as data and as a document.

import { z } from "zod";
import type { Lang } from "../../catalogue/phrase.js";
import type { Context } from "../../runtime/context.js";
import type { Block, Report } from "../../view/shapes/index.js";
import { local, text } from "../fields.js";
import { Download, operation } from "../operation.js";
import { resolveRun } from "../tasks/resolve.js";

const DOCUMENTS = { markdown: ["md", "text/markdown"], html: ["html", "text/html"] } as const;
const REPORT = { id: text, lang: local(z.enum(["en", "zh"]).optional()) };

type Which = { id: string; lang?: Lang };

async function report(context: Context, { id, lang = context.lang }: Which): Promise<Report> {
  const { store, world, customerId } = context;
  const { viewReport } = await import("../../view/report/report.js");
  return store.read(async (db) =>
    viewReport(db, await resolveRun(context, db, id), world.nowMs(), { customerId, lang }),
  );
}

async function outline(
  context: Context,
  { id, lang = context.lang }: Which,
): Promise<{ title: string; blocks: Block[] }> {
  const whole = await report(context, { id, lang });
  return { title: whole.title, blocks: (await import("../../view/report/outline.js")).outline(whole, lang) };
}

async function render(
  context: Context,
  { id, lang = context.lang, format }: Which & { format: "markdown" | "html" },
): Promise<string> {
  const { title, blocks } = await outline(context, { id, lang });
  return format === "html"
    ? (await import("../../view/report/html.js")).toHtml(title, blocks, lang)
    : (await import("../../view/report/markdown.js")).toMarkdown(blocks);
}

export const reportOperations = {
  /** A run has a report at any time, which says what is missing from it. */
  "workflows.report": operation({ input: REPORT, args: ["id"], effect: "reads", run: report }),

  /** That report as a document. */
  "workflows.render": operation({
    input: { ...REPORT, format: z.enum(["markdown", "html"]).default("markdown") },
    args: ["id"],
    effect: "reads",
    run: render,
  }),

  "workflows.download": operation({
    internal: true,
    input: { id: text, format: z.enum(["json", "markdown", "html"]).default("json") },
    forCustomers: true,
    async run(context, { id, format }) {
      if (format === "json") return report(context, { id });
      const [extension, type] = DOCUMENTS[format];
      return new Download(`${id}.${extension}`, type, await render(context, { id, format }));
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
    input: { id: text },
    forCustomers: true,
    run: outline,
    output: ({ outline }) => outline,
    http: {
      route: "GET /runs/{id}/outline",
      id: "getOutline",
      summary: "That report as headings, lists and a table, all of plain text.",
    },
  }),
};
