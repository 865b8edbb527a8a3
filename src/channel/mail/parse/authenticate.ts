// Whether a mail's From domain stands behind it.

import type { DNSResolver } from "mailauth";
import type { Resolver } from "../../../base/net/resolver.js";
import { type Mail, splitHead } from "./parse.js";

const MAX_SIGNATURES = 8;
/** The library looks for each name in h= among all the headers. */
const MAX_SIGNATURE_LENGTH = 8000;
const MAX_HEADERS = 500;
/** Needed even where a mail has none: without its Content-Type, a mail's attachments would read as its sender's words. */
const ALWAYS_SIGNED = ["from", "subject", "content-type"];
/**
 * The headers that decide what we read. To tells whose words a quotation is. A second one, put above the signed one,
 * would change what we read and leave the signature good.
 */
const DECIDING = [...ALWAYS_SIGNED, "to", "content-transfer-encoding", "content-disposition"];
/** The library reads d= as a URL to align it, and as it stands to find the key. A NUL in s= would end the name early. */
const KEY_NAME = /^[\w-]+(\.[\w-]+)+$/;

/** The fields of mailauth's result that its typings leave out. */
interface Verified {
  status: { result: string; aligned?: unknown };
  algo?: string;
  signingHeaders?: { keys: string };
}

function valuesOf({ headers }: Mail, key: string): string[] {
  return headers.filter((header) => header.key === key).map(({ value }) => value);
}

function isUnambiguous(mail: Mail): boolean {
  return mail.address !== null && mail.hasPlainHead && DECIDING.every((key) => valuesOf(mail, key).length <= 1);
}

/** `names` is a signature's list of headers, as in its h=. */
function coversHeaders(mail: Mail, names: string): boolean {
  const signed = names.toLowerCase().split(/\s*:\s*/);
  return DECIDING.every((key) => signed.includes(key) || !(ALWAYS_SIGNED.includes(key) || valuesOf(mail, key).length));
}

/** We have no use for ARC, and the library's reader of its results lets a sender write to Object.prototype. */
function fieldsWithoutArc(head: string): string[] {
  return head.split(/(?<=\n)(?![ \t])/).filter((field) => !/^arc-/i.test(field));
}

/**
 * A signature must be aligned with From, and cover the deciding headers and the whole body. Null if there is such a one,
 * and DNS cannot be asked for its key just now.
 */
export async function hasAlignedDkim(
  mail: Mail,
  raw: Uint8Array,
  resolver: Resolver,
  atMs: number,
): Promise<boolean | null> {
  const own = valuesOf(mail, "dkim-signature");
  if (own.length === 0 || own.length > MAX_SIGNATURES || !isUnambiguous(mail)) return false;
  if (mail.headers.length > MAX_HEADERS || own.some(({ length }) => length > MAX_SIGNATURE_LENGTH)) return false;
  const [{ dkimVerify }, { default: readTags }] = await Promise.all([
    import("mailauth/lib/dkim/verify.js"),
    import("mailauth/lib/parse-dkim-headers.js"),
  ]);
  const { head, rest } = splitHead(raw);
  const fields = fieldsWithoutArc(head);
  // With l=, anyone can add to the body. The library also prints to standard output where l= is wrong.
  if (fields.some((field) => /^dkim-signature:/i.test(field) && readTags(Buffer.from(field, "latin1")).parsed.l))
    return false;
  const findKey: Resolver = async (name, type) => (KEY_NAME.test(name) ? resolver(name, type) : []);
  const verified = await dkimVerify(Buffer.concat([Buffer.from(fields.join(""), "latin1"), rest]), {
    resolver: findKey as DNSResolver,
    curTime: new Date(atMs),
  }).catch(() => null);
  if (verified?.headerFrom.map((each) => each.toLowerCase()).join() !== mail.address) return false;
  const results = (verified.results as Verified[])
    .filter(({ status, algo = "" }) => status.aligned && /sha256$/i.test(algo))
    .filter(({ signingHeaders }) => coversHeaders(mail, signingHeaders?.keys ?? ""))
    .map(({ status }) => status.result);
  return results.includes("pass") || (results.includes("temperror") ? null : false);
}

/**
 * A server's verdict does not say what the signature that it checked covers, nor always which one that was. So each
 * that could be aligned with From must cover all that we read.
 */
function hasPartialSignature(mail: Mail, domain: string): boolean {
  const ending = domain.split(".").slice(-2).join(".");
  return valuesOf(mail, "dkim-signature").some((value) => {
    const tags = value.toLowerCase().replace(/\s/g, "").split(";");
    const named = (name: string): string[] => tags.flatMap((tag) => (tag.startsWith(`${name}=`) ? tag.slice(2) : []));
    const [lists, isSha256] = [named("h"), named("a").every((algorithm) => algorithm.endsWith("sha256"))];
    const isWhole = named("l").length === 0 && lists.length > 0 && lists.every((list) => coversHeaders(mail, list));
    return named("d").some((signer) => signer.includes(ending)) && !(isWhole && isSha256);
  });
}

/** RFC 8601, without its comments and quoted strings, in which a sender can have words of its own repeated. */
function clausesOf(header: string): string[] {
  let [plain, depth] = ["", 0];
  for (const [token] of header.matchAll(/\\.|"(?:[^"\\]|\\.){0,1000}"|[^"\\()]+|./g)) {
    if (token === "(" || token === ")") depth = Math.max(depth + (token === "(" ? 1 : -1), 0);
    else if (depth === 0) plain += /^["\\]/.test(token) ? (/^"([\w.@-]*)"$/.exec(token)?.[1] ?? "") : token;
  }
  return plain
    .toLowerCase()
    .split(";")
    .map((clause) => clause.trim());
}

const MICROSOFT = /(^|\.)(microsoft|outlook|office365|hotmail)\.com$/;

const DOMAIN_FIELDS: Record<string, RegExp> = {
  dmarc: /\sheader\.from=(\S+)/,
  dkim: /\sheader\.[di]=(\S+)/,
  spf: /\ssmtp\.mailfrom=(\S+)/,
};

/**
 * Whether the mailbox's own server vouches for From. Some servers spread their verdict over several headers, so all
 * count from the first down to one of another server, or to the next hop's Received.
 */
export function hasAlignedVerdict(mail: Mail, serverId: string): boolean {
  const domain = mail.address?.split("@")[1];
  const first = mail.headers.findIndex(({ key }) => key === "authentication-results");
  if (serverId === "" || first < 0 || !domain || !isUnambiguous(mail)) return false;
  const clauses: string[] = [];
  for (const { key, value } of mail.headers.slice(first, first + 100)) {
    if (key === "received") break;
    if (key !== "authentication-results") continue;
    const [id = "", ...results] = clausesOf(value);
    // Microsoft writes one header, with no id. Any other without one is not its own.
    if (id.includes("=") && MICROSOFT.test(serverId)) {
      if (clauses.length === 0) clauses.push(id, ...results);
      break;
    }
    if (id.split(/\s/)[0] !== serverId) break;
    clauses.push(...results);
  }
  // SPF speaks for the whole mail as it was handed over. DMARC may have passed by a signature alone.
  const methods = hasPartialSignature(mail, domain) ? /^(spf)=pass\s/ : /^(dmarc|dkim|spf)=pass\s/;
  const isAligned = (clause: string): boolean => {
    const method = methods.exec(clause)?.[1] ?? "";
    const named = DOMAIN_FIELDS[method]?.exec(clause)?.[1]?.split("@").at(-1);
    return named?.includes(".") === true && `.${domain}`.endsWith(`.${named}`);
  };
  return clauses.some(isAligned) && !clauses.some((clause) => clause.startsWith("dmarc=fail"));
}
