// How the catalogue is written: each phrase in English and Chinese, side by side, with {named} blanks.

export type Lang = "en" | "zh";
export type Phrase = readonly [en: string, zh: string];
export type Blanks = Readonly<Record<string, string | number>>;

type BlankNames<Text> = Text extends `${string}{${infer Name}}${infer Rest}` ? Name | BlankNames<Rest> : never;

/** The arguments that a phrase needs: none, or one object with a value for each blank. */
export type BlanksFor<Text> = [BlankNames<Text>] extends [never]
  ? []
  : [blanks: Record<BlankNames<Text>, string | number>];

/** As it is written, blanks and all. */
export function inLang(phrase: Phrase, lang: Lang): string {
  return phrase[lang === "zh" ? 1 : 0];
}

export function fill(phrase: Phrase, lang: Lang, blanks: Blanks = {}): string {
  return inLang(phrase, lang).replace(/\{(\w+)\}/g, (_, name: string) => String(blanks[name] ?? ""));
}

/** The language of a locale name such as `zh_CN.UTF-8` or `en-GB`. */
export function langOf(locale: string): Lang {
  return /^zh/i.test(locale) ? "zh" : "en";
}

/** The user's language. Windows sets none of the POSIX variables, so there the system's locale decides. */
export function systemLang(env: NodeJS.ProcessEnv = process.env): Lang {
  // Each of Intl's classes knows the locale, and this one has the least data to load.
  return langOf(env.LC_ALL || env.LC_MESSAGES || env.LANG || new Intl.PluralRules().resolvedOptions().locale);
}
