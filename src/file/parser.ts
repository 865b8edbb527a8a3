// A program: a .docx, .xlsx or PDF file on standard input, and its text, or the rows of one sheet, on standard output.
// document.ts starts it.

import { createRequire } from "node:module";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { Worker } from "node:worker_threads";
import { MAX_PARSER_BYTES, type ParserMode } from "./types.js";

interface DocxElement {
  type: string;
  value?: string;
  children?: DocxElement[];
}

const DOCX_ENDINGS: Record<string, string> = { tab: "\t", break: "\n", paragraph: "\n\n" };

function docxText({ type, value = "", children = [] }: DocxElement): string {
  return type === "text" ? value : children.map(docxText).join("") + (DOCX_ENDINGS[type] ?? "");
}

/** The library's own plain text drops line breaks, which joins 10 and 20 into 1020. Only its converter shows the tree. */
async function readDocx(bytes: Buffer): Promise<string> {
  const { default: mammoth } = await import("mammoth");
  let text = "";
  const transformDocument = (document: DocxElement): DocxElement => {
    text = docxText(document);
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer: bytes }, { transformDocument, includeEmbeddedStyleMap: false });
  return text;
}

async function readPdf(bytes: Buffer): Promise<string> {
  // Only drawing needs the optional canvas package, but without it the library fails to load for want of this name.
  Object.assign(globalThis, { DOMMatrix: class {} });
  const { getDocument } = await import("pdfjs-dist/legacy/build/pdf.mjs");
  // Many Chinese PDFs name a standard character map in place of embedding one.
  const cMapUrl = `${dirname(createRequire(import.meta.url).resolve("pdfjs-dist/package.json"))}/cmaps/`;
  const document = await getDocument({ data: new Uint8Array(bytes), cMapUrl, isEvalSupported: false, verbosity: 0 })
    .promise;
  const pages: string[] = [];
  for (let number = 1; number <= document.numPages; number++) {
    const { items } = await (await document.getPage(number)).getTextContent();
    pages.push(items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join(""));
  }
  return pages.join("\n\n");
}

async function read(bytes: Buffer, kind: ParserMode, sheet: string): Promise<string> {
  if (kind === "pdf") return readPdf(bytes);
  if (kind === "docx") return readDocx(bytes);
  const { sheetLines, workbookText } = await import("./sheets.js");
  return kind === "xlsx" ? workbookText(bytes) : sheetLines(bytes, JSON.parse(sheet));
}

const [mode, sheet = "null"] = process.argv.slice(2) as [ParserMode, string?];
// A heap limit does not bound buffers, and a parser that is busy runs no timer. Another thread has to watch.
const watch = `setInterval(() => process.memoryUsage.rss() > ${MAX_PARSER_BYTES[mode]} && process.kill(process.pid, "SIGKILL"), 50)`;
new Worker(watch, { eval: true }).unref();
// The libraries' warnings must not become part of the text.
console.log = console.error;
process.stdout.write(await read(await buffer(process.stdin), mode, sheet));
