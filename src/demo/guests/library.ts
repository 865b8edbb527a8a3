// What the explorer searches: the documents in its owner's folders, and the entries of the feeds that its owner lists.

import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { DomUtils, parseDocument, parseFeed } from "htmlparser2";
import { parse } from "yaml";
import { textOfFile } from "../../api/document.js";
import { abortAfter, readUpTo } from "../../base/async.js";
import { guessText } from "../../base/encoding.js";
import { fail, messageOf } from "../../base/error.js";
import { isObject, type JsonObject } from "../../base/json/json.js";
import { isHttpUrl } from "../../base/names.js";
import { SECOND_MS } from "../../base/time.js";
import { prose } from "../summarise.js";
import { textsIn } from "./evidence.js";

const READABLE = /\.(md|markdown|txt|html?|pdf|docx|xml|rss|atom)$/i;
const MAX_BYTES = 10_000_000;
const FEED_MS = 15 * SECOND_MS;

export interface Document {
  /** A feed entry's link, or a file's path from its folder's name on. */
  url: string;
  title: string;
  date: string | null;
  /** Whom it is about, if its front matter says. */
  company: string | null;
  note: string | null;
  tags: string;
  text: string;
}

export interface Library {
  documents: Document[];
  /** The files and feeds that gave no text. */
  unread: string[];
}

function textOfHtml(html: string): string {
  const page = parseDocument(html.replace(/<\/(p|div|li|h\d|tr)>|<br\b/gi, "\n\n$&"));
  for (const hidden of DomUtils.findAll(({ name }) => /^(head|title|script|style|nav)$/.test(name), page.children))
    DomUtils.removeElement(hidden);
  return DomUtils.textContent(page);
}

function entriesOf(xml: string, place: string): Document[] {
  return (parseFeed(xml)?.items ?? []).map(({ link, title = place, description = "", pubDate }) => ({
    url: link ?? place,
    title,
    date: pubDate?.toJSON()?.slice(0, 10) ?? null,
    company: null,
    note: null,
    tags: "",
    text: prose(textOfHtml(description) || title).join("\n"),
  }));
}

function frontMatter(head: string): JsonObject {
  try {
    const fields: unknown = parse(head, { schema: "failsafe", logLevel: "error" });
    return isObject(fields) ? fields : {};
  } catch {
    return {};
  }
}

async function readDocuments(path: string, url: string): Promise<Document[]> {
  const whole = (await stat(path)).size > MAX_BYTES ? null : await textOfFile(await readFile(path));
  if (whole === null) return [];
  if (/\.(xml|rss|atom)$/i.test(path)) return entriesOf(whole, url);
  const [, head = "", body = ""] =
    /^(?:---\r?\n(.*?)\r?\n---\r?\n)?(.*)$/s.exec(/\.html?$/i.test(path) ? textOfHtml(whole) : whole) ?? [];
  const fields = frontMatter(head);
  const field = (name: string): string | null => textsIn(fields[name]).join(" ") || null;
  const heading = /\.html?$/i.test(path) ? /<title>([^<]+)/i.exec(whole) : /^#+ +(.+)/m.exec(body);
  const title = field("title") ?? heading?.[1]?.trim() ?? basename(path).replace(/\.\w+$/, "");
  const text = prose(body).filter(Boolean).join("\n");
  const about = { date: field("date"), company: field("company"), note: field("note"), tags: field("tags") ?? "" };
  return text ? [{ url, title, ...about, text }] : [];
}

async function fetchFeed(url: string, stop: AbortSignal): Promise<Document[]> {
  const { download } = await import("../../base/net/outbound.js");
  const response = await download(url, abortAfter(stop, FEED_MS));
  const bytes = response.ok && response.body && (await readUpTo(response.body, MAX_BYTES));
  return bytes ? entriesOf((await guessText(bytes))?.text ?? "", withoutQuery(url)) : [];
}

/** A private feed has its key there. */
function withoutQuery(url: string): string {
  return url.replace(/[?#].*/, "");
}

export async function readLibrary(places: string[], signal: AbortSignal): Promise<Library> {
  const library: Library = { documents: [], unread: [] };
  const take = async (name: string, reading: Promise<Document[]>): Promise<void> => {
    const documents = await reading.catch(() => []);
    if (documents.length === 0) library.unread.push(name);
    library.documents.push(...documents);
  };
  for (const place of places) {
    if (isHttpUrl(place)) {
      await take(withoutQuery(place), fetchFeed(place, signal));
      continue;
    }
    const names = await readdir(place, { recursive: true }).catch((error: unknown) =>
      fail("file_unreadable", { path: place, detail: messageOf(error) }),
    );
    for (const name of names.filter((each) => READABLE.test(each) && !/(^|[\\/])\./.test(each)).sort()) {
      const url = relative(join(place, ".."), join(place, name)).replaceAll("\\", "/");
      await take(url, readDocuments(join(place, name), url));
    }
  }
  return library;
}
