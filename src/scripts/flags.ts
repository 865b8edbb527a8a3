// Arguments as the protocol's own scripts take them: `--name value`, with `-` and `_` alike, and unknown names ignored.

import { fail } from "../base/error.js";

/** Only these mean something without a value. The scripts would read a bare `--amount` as 1. */
const SWITCHES = new Set(["unread-only", "list", "allow-unsigned", "passphrase-stdin", "help"]);

export class Flags {
  readonly words: string[] = [];
  readonly #values = new Map<string, string | null>();

  constructor(args: string[]) {
    for (let index = 0; index < args.length; index++) {
      const [, given, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(args[index] ?? "") ?? [];
      const name = given?.replaceAll("_", "-");
      // Unlike a flag, a value may open with more dashes, as Markdown does.
      const takesNext =
        name &&
        attached === undefined &&
        !SWITCHES.has(name) &&
        !/^--[a-z][\w-]*(=|$)/i.test(args[index + 1] ?? "--end");
      if (name) this.#values.set(name, takesNext ? (args[++index] ?? null) : (attached ?? null));
      else this.words.push(args[index] ?? "");
    }
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  get(name: string): string | undefined {
    const value = this.#values.get(name);
    return value === null ? fail("value_missing", { name: `--${name}` }) : value;
  }

  need(name: string): string {
    return this.get(name) || fail("value_missing", { name: `--${name}` });
  }
}
