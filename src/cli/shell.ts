// What every command has around it: the language, the node, the two output streams and the exit code.

import type { Node } from "../api/node.js";
import {
  type CreateOptions,
  createNode,
  type OpenOptions,
  openForWorkspace,
  openNode,
  openOrCreate,
} from "../api/open.js";
import type { Paragraph, Screens } from "../api/operation.js";
import { type Explanation, explain, problem } from "../base/error.js";
import { jsonText, oneLine, printable } from "../base/escape.js";
import { help } from "../catalogue/help.js";
import { fill, type Lang } from "../catalogue/phrase.js";
import { Wording } from "../screen/wording.js";

export const EXIT = { done: 0, failed: 1, usage: 2, unfinished: 3 } as const;

/** Under npm, one Ctrl+C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 1000;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A reader such as `head` may close the pipe early. The command still finishes what it was doing. */
export function surviveClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
}

export class Shell extends Wording {
  readonly json: boolean;
  home: string | undefined;
  /** As it came on standard input. */
  passphrase: string | undefined;
  askPassphrase: (() => Promise<string | undefined>) | undefined;
  exitCode: number = EXIT.done;
  /** How the running command spells a field, such as `--max-retries`, for an error that names the field. */
  readonly spellings = new Map<string, string>();
  /** The most rows to show, if none is given. */
  usualLimit: number | undefined;
  #node: Node | null = null;
  readonly #interrupted = new AbortController();
  readonly #interrupt = (): void => {
    if (this.#interrupted.signal.aborted) return;
    this.#interrupted.abort();
    setTimeout(() => this.#releaseSignals(), ECHO_MS).unref();
  };

  constructor(lang: Lang, json: boolean) {
    super(lang);
    this.json = json;
  }

  help(key: keyof typeof help): string {
    return fill(help[key], this.lang);
  }

  async node(): Promise<Node> {
    this.#node ??= await openNode(this.#opening());
    return this.#node;
  }

  /** The node that a workspace is to be imported into, which is made if there is none. */
  async nodeFor(workspace: string): Promise<Node> {
    this.#node ??= await openForWorkspace(workspace, this.#opening());
    return this.#node;
  }

  /** The node, which is made under this name if the home is empty. */
  async nodeOrNew(name: string): Promise<{ node: Node; isNew: boolean }> {
    const opened = await openOrCreate({ ...this.#opening(), name });
    this.#node = opened.node;
    return opened;
  }

  async createNode(options: CreateOptions): Promise<Node> {
    this.#node = await createNode({ ...options, home: this.home, lang: this.lang });
    return this.#node;
  }

  /** The command's one answer: `data` with --json, and otherwise what `render` makes of it. */
  async print(data: unknown, render: (screens: Screens) => Paragraph | Paragraph[]): Promise<void> {
    const screens = this.json ? null : await import("../screen/index.js");
    const text = screens ? printable(screens.paragraphs(...[render(screens)].flat())) : jsonText(data);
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

  warn(...warnings: Explanation[]): void {
    for (const { message, remedy } of warnings) this.aside(`${this.say("warning", { message })}\n${oneLine(remedy)}`);
  }

  printError(error: Explanation): void {
    if (this.json) process.stdout.write(`${jsonText({ error })}\n`);
    else this.aside(`${this.say("error", { message: error.message })}\n${oneLine(error.remedy)}`);
  }

  /** Sends what a command has queued, so that it leaves without `serve`. What cannot leave yet is kept, and said. */
  async flush(peerId?: string): Promise<void> {
    this.warn(...(await (await this.node()).flush({ peerId })));
  }

  /** Such a peer's answers are fetched, so it needs no way to reach this node. */
  async isPolled({ dialect }: { dialect: string }): Promise<boolean> {
    return (await (await this.node()).context.protocols.codec(dialect)).traits.answers === "polled";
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
