// The catalogue's phrases in one language. Every command loads this, so it imports nothing that lays text out.

import { oneLine } from "../base/escape.js";
import { type BlanksFor, fill, type Lang } from "../catalogue/phrase.js";
import { screens } from "../catalogue/screens.js";
import { words } from "../catalogue/words.js";

type Phrases = typeof screens;

/** A phrase without blanks. */
export type Label = { [Key in keyof Phrases]: BlanksFor<Phrases[Key][0]> extends [] ? Key : never }[keyof Phrases];

export class Wording {
  readonly lang: Lang;

  constructor(lang: Lang) {
    this.lang = lang;
  }

  /** A value cannot break out of the line that the phrase gives it. */
  say<Key extends keyof Phrases>(key: Key, ...[blanks]: BlanksFor<Phrases[Key][0]>): string {
    const entries = Object.entries(blanks ?? {}).map(([name, value]) => [name, oneLine(String(value))]);
    return fill(screens[key], this.lang, Object.fromEntries(entries));
  }

  word(value: keyof typeof words | null): string {
    return value === null ? "" : fill(words[value], this.lang);
  }
}
