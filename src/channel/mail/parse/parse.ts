// A mail's bytes as its headers and the texts of its parts.

import PostalMime, { type Header } from "postal-mime";
import { fail, messageOf } from "../../../base/error.js";
import { readAddress } from "../../../base/names.js";
import { decodePart, unflowed } from "./charset.js";

/** How many mails may be attached, in all and inside each other. */
const MAX_ATTACHED = 5;
/** A line costs far more to read than a byte does. They are counted as they are sent, and again as they are decoded. */
const MAX_LINES = 1_000_000;
const BYTES_FOR_A_LINE = 20;
const [CR, LF] = [13, 10];
/** RFC 5322, without the obsolete space before the colon. */
const FIELD = /^[!-9;-~]+:/;
/** A saved mail may open with it. */
const MBOX_LINE = /^From [!-9;-~][ -~]*\r?\n/;

export interface Mail {
  subject: string;
  address: string | null;
  transportId: string | null;
  headers: Header[];
  /** No two readers can differ on what its headers are, or on where they end. */
  hasPlainHead: boolean;
  /** The body in plain text, and as its HTML shows it. Either may be empty. */
  plain: string;
  html: string;
  /** The other parts that are text, such as JSON files and delivery reports. */
  files: { type: string; text: string }[];
  attached: Mail[];
}

/**
 * The library's own tree of parts, which is no part of its interface, so its version is pinned. Its interface gives a
 * body only once decoded, with every part run together and no way to tell a wrong label from a right one.
 */
interface Part {
  contentType: { multipart: string | false; parsed: { value: string; params: Record<string, string | undefined> } };
  contentDisposition: { parsed: { value: string; params: Record<string, string | undefined> } };
  content: ArrayBuffer | null;
  childNodes: Part[];
}

class Splitter extends PostalMime {
  declare root: Part;
  /** In place of the step that decodes the parts. */
  async collectNode(): Promise<void> {}
}

function leavesOf(part: Part): Part[] {
  return part.contentType.multipart ? part.childNodes.flatMap(leavesOf) : [part];
}

async function textOf({ contentType: { parsed } }: Part, bytes: Uint8Array): Promise<string> {
  const { charset, format = "", delsp = "" } = parsed.params;
  const isHtml = parsed.value === "text/html";
  const meta = isHtml ? /charset=["']?([\w-]+)/i.exec(Buffer.from(bytes.subarray(0, 1024)).toString("latin1")) : null;
  const text = (await decodePart(bytes, charset ?? meta?.[1])).replace(/\r\n?/g, "\n");
  if (isHtml) return (await import("./html.js")).htmlText(text);
  return /^flowed$/i.test(format) ? unflowed(text, /^yes$/i.test(delsp)) : text;
}

/** The lines before the first empty one, a byte to a character, and the bytes from that one on. */
export function splitHead(raw: Uint8Array): { head: string; rest: Buffer } {
  const bytes = Buffer.from(raw.buffer, raw.byteOffset, raw.byteLength);
  const ends = ["\n\r\n", "\n\n"].map((gap) => bytes.indexOf(gap) + 1 || bytes.length);
  const end = Math.min(...ends);
  return { head: bytes.toString("latin1", 0, end), rest: bytes.subarray(end) };
}

/** At a line that is no header, the library begins the body, where a checker of signatures reads on. */
function isPlain(head: string): boolean {
  const lines = head
    .replace(MBOX_LINE, "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  return lines.every((line, index) => !line.includes("\r") && (FIELD.test(line) || (index > 0 && /^[ \t]/.test(line))));
}

interface Room {
  attached: number;
  lines: number;
  maxLines: number;
}

function countLines(bytes: Uint8Array, room: Room): void {
  for (let index = 0; index < bytes.length; index++) {
    const isEnd = bytes[index] === LF || (bytes[index] === CR && bytes[index + 1] !== LF);
    if (isEnd && ++room.lines > room.maxLines) fail("too_many_lines", { limit: room.maxLines });
  }
}

async function parse(raw: Uint8Array, room: Room): Promise<Mail> {
  countLines(raw, room);
  const splitter = new Splitter();
  const { subject = "", from, messageId = null, headers } = await splitter.parse(raw);
  const mail: Mail = {
    subject: subject.toWellFormed(),
    address: readAddress(from?.address),
    transportId: messageId,
    headers,
    hasPlainHead: isPlain(splitHead(raw).head),
    plain: "",
    html: "",
    files: [],
    attached: [],
  };
  for (const part of leavesOf(splitter.root)) {
    const [type, bytes] = [part.contentType.parsed.value, new Uint8Array(part.content ?? new ArrayBuffer(0))];
    countLines(bytes, room);
    const isBody = part.contentDisposition.parsed.value !== "attachment";
    const isMail =
      /^message\/(rfc822|global)$/.test(type) ||
      /\.eml$/i.test(part.contentDisposition.parsed.params.filename ?? part.contentType.parsed.params.name ?? "");
    if (isMail) {
      if (room.attached-- > 0) mail.attached.push(await parse(bytes, room));
    } else if (isBody && type === "text/plain") mail.plain += `${await textOf(part, bytes)}\n`;
    else if (isBody && type === "text/html") mail.html += `${await textOf(part, bytes)}\n`;
    else if (/^(text|message)\/|json|octet-stream/.test(type))
      mail.files.push({ type, text: await textOf(part, bytes) });
  }
  return mail;
}

export function parseMail(raw: Uint8Array): Promise<Mail> {
  const maxLines = Math.max(MAX_LINES, Math.floor(raw.length / BYTES_FOR_A_LINE));
  return parse(raw, { attached: MAX_ATTACHED, lines: 0, maxLines }).catch((error: unknown) =>
    fail("mail_malformed", { detail: messageOf(error) }),
  );
}

export function headerOf({ headers }: Mail, key: string): string | undefined {
  return headers.find((header) => header.key === key)?.value;
}
