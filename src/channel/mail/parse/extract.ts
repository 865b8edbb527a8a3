// Finds the one message in a mail that a person or a model may have written. It never picks between two readings.

import canonicalize from "canonicalize";
import { type Problem, problem, problemOf } from "../../../base/error.js";
import { type JsonLimits, parseJson, wellFormed } from "../../../base/json/json.js";
import { repairedObjects } from "../../../base/json/repair.js";
import { saysForward } from "../../../base/mail-subject.js";
import { NOT_TEXT } from "./html.js";
import { headerOf, type Mail } from "./parse.js";
import { type Section, sectionsOf } from "./sections.js";

const MAX_CANDIDATES = 20;
const CONTEXT_LENGTH = 60;
/** The second is what U+FFFD turns into when its UTF-8 is taken for GBK. */
const DAMAGE = /[\ufffc\ufffd]|锟斤拷/;
const AS_A_VALUE = /["”]\s*[:：]\s*\[?\s*$/;
const GOES_ON = /^\s*[,，]\s*["“][^"”]*["”]\s*[:：]/;

/** What the codec is looking for. */
export interface Sought {
  /** Found in every message, with whatever kind of quotes. */
  marker: RegExp;
  /** Whether this is only a message of ours, or a task, that has come back. */
  isEcho(text: string): boolean;
  limits: JsonLimits;
}

interface Candidate {
  text: string;
  /** The same for two texts of the same value. */
  canonical: string;
}

interface Reading {
  found: Candidate[];
  flaw: Problem | null;
  /** Where an echo ends that nothing else comes before. */
  echoEnd?: number;
}

const NOTHING: Reading = { found: [], flaw: null };

function joined(readings: Reading[]): Reading {
  const found = new Map(readings.flatMap((each) => each.found).map((each) => [each.canonical, each]));
  return { found: [...found.values()], flaw: readings.find(({ flaw }) => flaw)?.flaw ?? null };
}

function isEmpty({ found, flaw }: Reading): boolean {
  return found.length === 0 && flaw === null;
}

function isSound({ found, flaw }: Reading): boolean {
  return found.length > 0 && flaw === null;
}

class Search {
  readonly #sought: Sought;
  #parsed = 0;

  constructor(sought: Sought) {
    this.#sought = sought;
  }

  /** An attached mail counts only if it is the sender's own. */
  mail(mail: Mail): Reading {
    const body = this.#body(mail);
    const own = mail.attached.filter(({ address }) => address !== null && address === mail.address);
    const beside = joined([...mail.files.map(({ text }) => this.text(text)), ...own.map((each) => this.mail(each))]);
    // Someone who doubts that pasted text will survive attaches it too.
    const isCopy =
      body.flaw && beside.found.some(({ text }) => squashed(mail.plain + mail.html).includes(squashed(text)));
    return joined([isCopy ? { ...body, flaw: null } : body, beside]);
  }

  /** The two forms of a body say the same, unless the client has spoilt one. */
  #body(mail: Mail): Reading {
    const [plain, html] = [this.#sections(mail, mail.plain), this.#sections(mail, mail.html)];
    if (html.flaw?.code === "mail_not_as_shown") return html;
    if (!isSound(plain)) return isSound(html) || isEmpty(plain) ? html : plain;
    if (!isSound(html)) return plain;
    const [ofPlain = "", ofHtml = ""] = [plain, html].map(({ found }) =>
      found.map(({ canonical }) => canonical).join(),
    );
    // Either may have lost a run of spaces, and neither makes one up.
    if (collapsed(ofPlain) === collapsed(ofHtml))
      return ofPlain.length > ofHtml.length || ofPlain === ofHtml ? plain : html;
    return isLossyCopy(collapsed(unadorned(ofPlain)), collapsed(unadorned(ofHtml))) ? html : joined([plain, html]);
  }

  #sections(mail: Mail, body: string): Reading {
    const { address, subject } = mail;
    if (!this.#sought.marker.test(body)) return NOTHING;
    const sections = sectionsOf(body);
    const isForward = saysForward(subject) || sections[0]?.text.trim() === "";
    const isOwn = ({ author, isForwarded }: Section): boolean =>
      author === null ||
      ((isForward || isForwarded) &&
        author
          .toLowerCase()
          .split(/[^\w.+@'-]+/)
          .includes(address ?? "@"));
    const own = joined(sections.filter(isOwn).map(({ text }) => this.text(text)));
    if (!isEmpty(own)) return own;
    // A reply may stand below the task that it quotes, with no mark to part the two.
    const { text = "", author = "", isForwarded } = sections[1] ?? {};
    const named = /[\w.+-]{1,64}@[\w.-]+\w/.exec(author ?? "")?.[0].toLowerCase();
    const isOurs = !isForwarded && (named === undefined || headerOf(mail, "to")?.toLowerCase().includes(named));
    const { echoEnd } = isOurs ? this.text(text) : NOTHING;
    return echoEnd === undefined ? NOTHING : this.text(text.slice(echoEnd));
  }

  text(text: string): Reading {
    const { marker, isEcho, limits } = this.#sought;
    if (!marker.test(text)) return NOTHING;
    const flawed = (flaw: Problem): Reading => ({ found: [], flaw });
    const reading: Reading = { found: [], flaw: null };
    let [restStart, isAfterBreak] = [0, false];
    for (const { start, end, text: object } of repairedObjects(text)) {
      isAfterBreak ||= object === null;
      if (object === null || !marker.test(object)) continue;
      const isInner = isAfterBreak && AS_A_VALUE.test(text.slice(Math.max(start - CONTEXT_LENGTH, 0), start));
      if (isInner || GOES_ON.test(text.slice(end, end + CONTEXT_LENGTH)) || marker.test(text.slice(restStart, start)))
        reading.flaw = problem("mail_json_broken");
      restStart = end;
      if (++this.#parsed > MAX_CANDIDATES) return flawed(problem("mail_ambiguous"));
      try {
        const canonical = canonicalize(wellFormed(parseJson(object, limits))) ?? object;
        if (isEcho(object)) reading.echoEnd ??= isEmpty(reading) ? end : undefined;
        else if (object.includes(NOT_TEXT)) return flawed(problem("mail_not_as_shown"));
        else if (DAMAGE.test(object)) reading.flaw = problem("mail_characters_damaged");
        else reading.found.push({ text: object, canonical });
      } catch (error) {
        reading.flaw = problemOf(error);
      }
    }
    return marker.test(text.slice(restStart)) ? { ...reading, flaw: problem("mail_json_broken") } : reading;
  }
}

function squashed(text: string): string {
  return text.replace(/[\s\u200b]+/g, "");
}

function collapsed(text: string): string {
  return text.replace(/\s+/g, " ");
}

/** The same, but for question marks in place of characters that the copy's encoding lacks. */
function isLossyCopy(copy: string, whole: string): boolean {
  let index = 0;
  for (const character of whole) {
    if (copy.startsWith(character, index)) index += character.length;
    else if (character > "\x7f" && copy[index] === "?") index += copy.startsWith("??", index) ? character.length : 1;
    else return false;
  }
  return index === copy.length;
}

const ENTITIES: Record<string, string> = { nbsp: " ", lt: "<", gt: ">", amp: "&" };

/** Without the entities that QQ leaves in its plain text, Outlook's targets after links, and Gmail's stars for bold. */
function unadorned(text: string): string {
  return text
    .replace(/&(nbsp|lt|gt|amp);/g, (_, name: string) => ENTITIES[name] ?? "")
    .replace(/<(https?|mailto):[^<>\s]*>|\*/g, "");
}

export type Extract = { message: string } | { flaw: Problem } | null;

/** Null if the mail has nothing of its own that looks like a message. A bare text has no quotations. */
export function extractMessage(source: Mail | string, sought: Sought): Extract {
  const search = new Search(sought);
  const { found, flaw } = typeof source === "string" ? search.text(source) : search.mail(source);
  if (flaw) return { flaw };
  if (found.length > 1) return { flaw: problem("mail_ambiguous") };
  return found[0] ? { message: found[0].text } : null;
}

/** All that the mail says, for a person to read and mend. */
export function wholeText({ plain, html, files, attached }: Mail, marker: RegExp): string {
  const flat = (text: string): string => squashed(text).replaceAll(">", "");
  const differs = plain.trim() === "" || (marker.test(html) && flat(html) !== flat(plain));
  const texts = files.map(({ text }) => text).filter((text) => marker.test(text));
  return [plain, differs ? html : "", ...texts, ...attached.map((each) => wholeText(each, marker))]
    .map((text) => text.trim())
    .filter(Boolean)
    .join("\n\n");
}

/** What the sender wrote above anything that it quotes. */
export function ownText({ plain, html, files }: Mail): string {
  const body = plain.trim() || html.trim() || (files.find(({ type }) => type.includes("json"))?.text ?? "");
  return sectionsOf(body)[0]?.text.trim() ?? "";
}
