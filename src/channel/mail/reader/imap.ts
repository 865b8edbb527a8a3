// One connection to the mailbox. It opens each folder read-only, so it can change no flag.

import type { FetchMessageObject, ImapFlow, ImapFlowError, ListResponse, MailboxObject, SearchObject } from "imapflow";
import { fail, messageOf, NodeError, type Problem, problem } from "../../../base/error.js";
import { readAddress } from "../../../base/names.js";
import { DAY_MS, SECOND_MS } from "../../../base/time.js";
import type { MailCursor } from "../../../message/mailbox.js";
import { connectionProblem } from "../../network.js";
import { mayBeReport } from "../parse/report-signs.js";
import { byAnyRoute } from "../route.js";
import { loginProblem } from "../sender/refusals.js";
import { type Login, nameOf, serverWords } from "../server.js";
import { CONNECT_TIMEOUT_MS, clientOver } from "./imap-client.js";

/** A download gets the time that it would take at 20 kB a second. */
const SLOWEST_BYTES_PER_MS = 20;
const BATCH = 200;

export const INBOX = "INBOX";
/** For servers that mark no folder as Junk. */
const JUNK_NAME = /^(junk|junk ?e-?mail|spam|bulk|bulk mail|垃圾邮件|垃圾郵件|垃圾箱)$/i;
const SIGNS_OF_A_REPORT = ["content-type", "return-path", "x-failed-recipients"];

/** RFC 5530: a login refused for one of these says nothing against the password. */
const TEMPORARY_REFUSALS = new Set(["UNAVAILABLE", "LIMIT", "INUSE", "SERVERBUG", "THROTTLED", "OVERQUOTA"]);
/** The library's words for a server that offers no way to log in with our secret. They come with no code. */
const NO_WAY_IN = /^(Login is disabled|No matching authentication method)$/;

/** What is known of a mail before it is downloaded. */
export interface Heading {
  uid: number;
  subject: string;
  address: string | null;
  transportId: string | null;
  sizeBytes: number;
  receivedAtMs: number | null;
  isSeen: boolean;
  /** The server lists it, and says nothing of it. */
  isWithheld: boolean;
  mayBeReport: boolean;
}

function headingOf({
  uid,
  envelope,
  size,
  internalDate,
  flags,
  headers,
}: Partial<FetchMessageObject> & { uid: number }): Heading {
  const [subject, address] = [envelope?.subject ?? "", readAddress(envelope?.from?.[0]?.address)];
  const lines = (headers?.toString("latin1") ?? "").replace(/\r?\n[ \t]/g, " ");
  return {
    uid,
    subject,
    address,
    mayBeReport: mayBeReport({ subject, address }, (key) => new RegExp(`^${key}:(.*)`, "im").exec(lines)?.[1]),
    transportId: envelope?.messageId ?? null,
    sizeBytes: size ?? 0,
    receivedAtMs: (internalDate && new Date(internalDate).getTime()) || null,
    isWithheld: !envelope,
    isSeen: flags?.has("\\Seen") ?? false,
  };
}

/** A server may answer for one mail over several lines, which `fetchAll` keeps apart. */
function merged(rows: FetchMessageObject[] | null): FetchMessageObject[] {
  const byUid = new Map<number, FetchMessageObject>();
  for (const row of rows ?? []) byUid.set(row.uid, { ...byUid.get(row.uid), ...row });
  return [...byUid.values()];
}

function wordsOf(error: unknown): string {
  const { responseText, response } = error as ImapFlowError;
  return responseText ?? (typeof response === "string" && response ? response : messageOf(error));
}

export class Inbox {
  readonly #login: Login;
  readonly #onNews: () => void;
  readonly #closing = new AbortController();
  /** From `open` on. */
  #client!: ImapFlow;
  #folder: MailboxObject | null = null;
  #junk: string[] = [];

  /** `onNews` is a hint that a sweep is worth making: mail has come, or the connection has closed. */
  constructor(login: Login, onNews: () => void = () => {}) {
    this.#login = login;
    this.#onNews = onNews;
  }

  async open(): Promise<void> {
    await byAnyRoute(this.#login, this.#closing.signal, async (open) => {
      this.#client = clientOver(await open(), this.#login);
      this.#client.on("error", this.#onNews).on("close", this.#onNews).on("exists", this.#onNews);
      await this.#command(
        () => this.#client.connect(),
        (error) => this.#loginProblem(error),
        CONNECT_TIMEOUT_MS + this.#login.timeoutMs,
      );
    });
    await this.enter(INBOX);
  }

  get isConnected(): boolean {
    return this.#client.usable;
  }

  /** The server says by itself when mail comes. */
  get announces(): boolean {
    return this.#client.capabilities.has("IDLE") || this.#client.capabilities.has("IMAP4rev2");
  }

  /** A server that announces nothing may also show an open folder as it was when it was opened. */
  async enter(folder: string): Promise<void> {
    if (this.#folder?.path === folder && this.announces) return;
    this.#folder = null;
    this.#folder = await this.#command(() => this.#client.mailboxOpen(folder, { readOnly: true }));
  }

  /** Some servers make the folder only when the first mail lands in it, so until then they are asked each time. */
  async junkFolders(): Promise<string[]> {
    if (this.#junk.length > 0) return this.#junk;
    const folders = await this.#command(() => this.#client.list({ listOnly: true }));
    const isJunk = ({ name, flags }: ListResponse): boolean =>
      (flags.has("\\Junk") || JUNK_NAME.test(name)) && !flags.has("\\Noselect") && !flags.has("\\NonExistent");
    this.#junk = folders.filter(isJunk).map(({ path }) => path);
    return this.#junk;
  }

  /** The end of the inbox, and of each Junk folder that opens. */
  async ends(): Promise<[string, MailCursor][]> {
    const ends: [string, MailCursor][] = [];
    for (const folder of [INBOX, ...(await this.junkFolders())]) {
      const opened = await this.enter(folder).then(
        () => true,
        (error: unknown) => (folder !== INBOX && this.isConnected ? false : Promise.reject(error)),
      );
      if (opened) ends.push([folder, await this.end()]);
    }
    return ends;
  }

  /** False only where the server says so, without the folder being opened. */
  async hasMailAfter(folder: string, cursor: MailCursor | undefined): Promise<boolean> {
    const status = await this.#command(() => this.#client.status(folder, { uidNext: true, uidValidity: true }));
    const { uidNext, uidValidity } = status || {};
    return !cursor || !uidNext || String(uidValidity) !== cursor.uidValidity || uidNext - 1 > cursor.uid;
  }

  /** A cursor at the end of the open folder, as it was when it was opened. Some servers leave UIDNEXT out. */
  async end(): Promise<MailCursor> {
    const { uidValidity, uidNext, exists } = this.#opened();
    const last = !uidNext && exists > 0 && (await this.#command(() => this.#client.fetchOne("*", { uid: true })));
    return { uidValidity: String(uidValidity), uid: uidNext ? uidNext - 1 : last ? last.uid : 0, oldUpToUid: 0 };
  }

  /**
   * The stored cursor. If there is none, or the server has renumbered the folder since, one that stands before the first
   * mail that may be younger than `sinceMs`. A search knows only days, and in the server's own time zone.
   */
  async resume(stored: MailCursor | undefined, sinceMs: number): Promise<MailCursor> {
    if (stored?.uidValidity === String(this.#opened().uidValidity)) return stored;
    const end = await this.end();
    const young = await this.#search({ since: new Date(sinceMs - 2 * DAY_MS) });
    return { ...end, uid: young.reduce((least, uid) => Math.min(least, uid - 1), end.uid), oldUpToUid: end.uid };
  }

  /** The mail above `uid`, in batches: oldest first, or newest first. */
  async *headingsAfter(uid: number, order: "oldest" | "newest" = "oldest"): AsyncGenerator<Heading[]> {
    await this.#command(() => this.#client.noop());
    const found = await this.#search({ uid: `${uid + 1}:*` });
    // RFC 3501, 6.4.8: `n:*` includes the last mail even when its UID is below n.
    const uids = found.filter((each) => each > uid).sort((a, b) => (order === "oldest" ? a - b : b - a));
    for (let start = 0; start < uids.length; start += BATCH) {
      yield this.#headings(uids.slice(start, start + BATCH));
    }
  }

  /** Null if the mail is no longer in the folder. */
  async headingAt(uid: number): Promise<Heading | null> {
    await this.#command(() => this.#client.noop());
    const isThere = (await this.#search({ uid: String(uid) })).includes(uid);
    return isThere ? ((await this.#headings([uid]))[0] ?? null) : null;
  }

  /** One mail that the server cannot read may fail the whole batch, which is then halved. */
  async #headings(uids: number[]): Promise<Heading[]> {
    const query = { envelope: true, size: true, internalDate: true, flags: true, headers: SIGNS_OF_A_REPORT };
    const range = `${Math.min(...uids)}:${Math.max(...uids)}`;
    const mails = await this.#command(() => this.#orRefused(this.#client.fetchAll(range, query, { uid: true })));
    if (!mails && uids.length > 1) {
      const half = uids.length >> 1;
      return [...(await this.#headings(uids.slice(0, half))), ...(await this.#headings(uids.slice(half)))];
    }
    const byUid = new Map(
      merged(mails)
        .filter(({ envelope }) => envelope)
        .map((mail) => [mail.uid, mail]),
    );
    return uids.map((uid) => headingOf(byUid.get(uid) ?? { uid }));
  }

  /** Null where the server says no, unless to slow us down. The library's empty answer on a closed connection is none. */
  async #orRefused<T>(fetching: Promise<T>): Promise<T | null> {
    const fetched = await fetching.catch((error: ImapFlowError) =>
      error.responseStatus === "NO" && error.code !== "ETHROTTLE" ? null : Promise.reject(error),
    );
    if (!this.#client.usable) throw new Error("connection closed");
    return fetched;
  }

  /** The mail, or its first `mostBytes`. Null if the server withholds it. */
  async download(uid: number, sizeBytes: number, mostBytes: number = sizeBytes): Promise<Buffer | null> {
    const source = mostBytes < sizeBytes ? { start: 0, maxLength: mostBytes } : true;
    const fetchSource = async (): Promise<Buffer | undefined> => {
      const mail = await this.#orRefused(this.#client.fetchOne(String(uid), { source }, { uid: true }));
      return mail ? mail.source : undefined;
    };
    const raw = await this.#command(fetchSource, undefined, this.#login.timeoutMs + mostBytes / SLOWEST_BYTES_PER_MS);
    return raw?.length ? raw : null;
  }

  /** Several small mails in one command, by UID. Those that are missing are for `download`. */
  async downloadAll(headings: Heading[]): Promise<Map<number, Buffer>> {
    const uids = headings.map(({ uid }) => uid).join();
    const totalBytes = headings.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
    const fetchSources = () => this.#orRefused(this.#client.fetchAll(uids, { source: true }, { uid: true }));
    const mails = await this.#command(
      fetchSources,
      undefined,
      this.#login.timeoutMs + totalBytes / SLOWEST_BYTES_PER_MS,
    );
    return new Map(merged(mails).flatMap(({ uid, source }) => (source?.length ? [[uid, source]] : [])));
  }

  /** Asks the server to announce new mail, until the next command. A server without IDLE is left to the sweeps. */
  idle(): void {
    if (this.announces) this.#client.idle().catch(() => this.close());
  }

  close(): void {
    this.#closing.abort();
    this.#client?.close();
  }

  #search(query: SearchObject): Promise<number[]> {
    return this.#command(async () => {
      // Some servers refuse a search in an empty folder.
      if (this.#client.mailbox && this.#client.mailbox.exists === 0 && this.#client.usable) return [];
      return (await this.#client.search(query, { uid: true })) || Promise.reject(new Error("SEARCH failed"));
    });
  }

  #opened(): MailboxObject {
    if (!this.#folder) throw new Error("the inbox is not open");
    return this.#folder;
  }

  async #command<T>(
    run: () => Promise<T>,
    explain?: (error: unknown) => Problem,
    timeoutMs: number = this.#login.timeoutMs,
  ): Promise<T> {
    // Closing the connection fails whatever waits on it.
    let isOverdue = false;
    const deadline = setTimeout(() => {
      isOverdue = true;
      this.close();
    }, timeoutMs);
    try {
      return await run();
    } catch (error) {
      const server = nameOf(this.#login.server);
      if (isOverdue) fail("server_silent", { server, seconds: Math.round(timeoutMs / SECOND_MS) });
      throw new NodeError(
        explain?.(error) ?? problem("inbox_failed", { server, detail: serverWords(wordsOf(error), this.#login) }),
      );
    } finally {
      clearTimeout(deadline);
    }
  }

  #loginProblem(error: unknown): Problem {
    const { authenticationFailed, responseStatus, serverResponseCode = "" } = error as ImapFlowError;
    if (!authenticationFailed) return connectionProblem(error, nameOf(this.#login.server));
    // The library also says that a login failed where the server never judged it, or went away after taking it.
    const isJudged = Boolean(responseStatus) || NO_WAY_IN.test(messageOf(error));
    return loginProblem(this.#login, wordsOf(error), !isJudged || TEMPORARY_REFUSALS.has(serverResponseCode));
  }
}
