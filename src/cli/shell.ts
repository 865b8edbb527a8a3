// What every command has around it: the language, the node, the two output streams and the exit code.

import type { Node } from "../api/node.js";
import type { CreateOptions, OpenOptions } from "../api/open.js";
import { wholeNumber } from "../base/arguments.js";
import { type Explanation, explain, problem } from "../base/error.js";
import { help } from "../catalogue/help.js";
import { type BlanksFor, fill, type Lang } from "../catalogue/phrase.js";
import { screens } from "../catalogue/screens.js";
import { words } from "../catalogue/words.js";
import { jsonText, oneLine, printable } from "../screen/escape.js";

export const EXIT = { done: 0, failed: 1, usage: 2, unfinished: 3 } as const;

const ROWS_ON_SCREEN = 20;
/** Under npm, one Ctrl+C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 1000;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export type ScreenKey = keyof typeof screens;
export type Screens = typeof import("../screen/index.js");

/** A reader such as `head` may close the pipe early. The command still finishes what it was doing. */
export function surviveClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
}

export class Shell {
  readonly lang: Lang;
  readonly json: boolean;
  home: string | undefined;
  /** As it came on standard input. */
  passphrase: string | undefined;
  askPassphrase: (() => Promise<string | undefined>) | undefined;
  exitCode: number = EXIT.done;
  #node: Node | null = null;
  readonly #interrupted = new AbortController();
  readonly #interrupt = (): void => {
    if (this.#interrupted.signal.aborted) return;
    this.#interrupted.abort();
    setTimeout(() => this.#releaseSignals(), ECHO_MS).unref();
  };

  constructor(lang: Lang, json: boolean) {
    this.lang = lang;
    this.json = json;
  }

  /** A value cannot break out of the line that the phrase gives it. */
  say<Key extends ScreenKey>(key: Key, ...[blanks]: BlanksFor<(typeof screens)[Key][0]>): string {
    const entries = Object.entries(blanks ?? {}).map(([name, value]) => [name, oneLine(String(value))]);
    return fill(screens[key], this.lang, Object.fromEntries(entries));
  }

  word(value: keyof typeof words | null): string {
    return value === null ? "" : fill(words[value], this.lang);
  }

  help(key: keyof typeof help): string {
    return fill(help[key], this.lang);
  }

  async node(): Promise<Node> {
    this.#node ??= await (await import("../api/open.js")).openNode(this.#opening());
    return this.#node;
  }

  /** The node that a workspace is to be imported into, which is made if there is none. */
  async nodeFor(workspace: string): Promise<Node> {
    this.#node ??= await (await import("../api/open.js")).openForWorkspace(workspace, this.#opening());
    return this.#node;
  }

  async createNode(options: CreateOptions): Promise<Node> {
    this.#node = await (await import("../api/open.js")).createNode({ ...options, home: this.home, lang: this.lang });
    return this.#node;
  }

  limit(given: string | undefined): number | undefined {
    if (given !== undefined) return wholeNumber("--limit", given, 1, 1e9);
    return this.json ? undefined : ROWS_ON_SCREEN;
  }

  /** The command's one answer: `data` with --json, and otherwise what `render` makes of it. */
  async print(data: unknown, render: (screens: Screens) => string): Promise<void> {
    const text = this.json ? jsonText(data) : printable(render(await import("../screen/index.js")));
    process.stdout.write(`${text}\n`);
  }

  /** A line of a command that runs on. With --json it goes to standard error, which leaves one document on standard output. */
  log(text: string): void {
    (this.json ? process.stderr : process.stdout).write(`${printable(text)}\n`);
  }

  /** Progress and advice, beside the answer. */
  aside(text: string): void {
    process.stderr.write(`${printable(text)}\n`);
  }

  warn({ message, remedy }: Explanation): void {
    this.aside(`${this.say("warning", { message })}\n${oneLine(remedy)}`);
  }

  printError(error: Explanation): void {
    if (this.json) process.stdout.write(`${jsonText({ error })}\n`);
    else this.aside(`${this.say("error", { message: error.message })}\n${oneLine(error.remedy)}`);
  }

  /** Sends what a command has queued, so that it leaves without `serve`. What cannot leave yet is kept, and said. */
  async flush(peerId?: string): Promise<void> {
    for (const reason of await (await this.node()).flush({ peerId })) this.warn(reason);
  }

  /** With `forPeers`, it is no matter where every peer is polled. */
  async warnIfUnreachable(forPeers = false): Promise<void> {
    const { mail, url, channels, peers, polledPeers } = await (await this.node()).status();
    if (mail || url || channels.length > 0 || (forPeers && peers > 0 && peers === polledPeers)) return;
    this.warn(explain(problem("no_way_back"), this.lang));
  }

  /** Aborts on Ctrl+C or SIGTERM, so that the command can stop in good order. A second one ends the process at once. */
  interruption(): AbortSignal {
    for (const name of STOP_SIGNALS) process.on(name, this.#interrupt);
    return this.#interrupted.signal;
  }

  async close(): Promise<void> {
    await this.#node?.close();
    this.#releaseSignals();
  }

  #opening(): OpenOptions {
    return { home: this.home, lang: this.lang, passphrase: this.askPassphrase };
  }

  #releaseSignals(): void {
    for (const name of STOP_SIGNALS) process.off(name, this.#interrupt);
  }
}
