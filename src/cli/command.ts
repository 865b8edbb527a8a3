// A command, declared by its usage and its fields. The plain ones come from the table of operations.

import type { Command } from "commander";
import { z } from "zod";
import { asField, coreOf, type Fields, type Given, type HelpKey } from "../api/input.js";
import { inputOf, type Operation } from "../api/operation.js";
import { type Name, OPERATIONS } from "../api/operations.js";
import { notBlank } from "../base/arguments.js";
import type { Explanation } from "../base/error.js";
import { readAs } from "./files.js";
import { orAsk, readSecret, textOrAsk } from "./input.js";
import { EXIT, type Shell } from "./shell.js";

const ROWS_ON_SCREEN = 20;

type Values = Record<string, unknown>;

export interface Declared {
  /** Its words, and then its arguments, such as `task cancel <task> [reason]`. */
  usage: string;
  help: HelpKey;
  /** Those that have a flag are its options. */
  fields?: Fields;
  /** What follows its words in each example of --help. The default is nothing. */
  examples?: string[];
  /** Gets the flags' values by their fields' names, and the arguments by their own. */
  run(shell: Shell, given: Values): Promise<void>;
}

type ArgumentsOf<Usage> = Usage extends `${infer Word} ${infer Rest}`
  ? ArgumentsOf<Word> & ArgumentsOf<Rest>
  : Usage extends `[${infer Name}...]`
    ? Record<Name, string[]>
    : Usage extends `[${infer Name}]`
      ? Partial<Record<Name, string>>
      : Usage extends `<${infer Name}>`
        ? Record<Name, string>
        : unknown;

type Flagged<Each extends Fields> = Partial<Given<Each>>;

/** A command with code of its own, since it asks, waits or calls several operations. */
export function command<const Usage extends string, Each extends Fields = Record<never, never>>(
  declared: Pick<Declared, "help" | "examples"> & { usage: Usage; fields?: Each },
  run: (shell: Shell, given: Flagged<Each> & ArgumentsOf<Usage>) => Promise<void>,
): Declared {
  return { ...declared, run: run as Declared["run"] };
}

export function wordsOf({ usage }: Declared): string[] {
  return usage.split(" ").filter((word) => /^\w/.test(word));
}

const argumentsOf = (usage: string): string[] => [...usage.matchAll(/[<[](\w+)/g)].map(([, name = ""]) => name);

/** Adds it to its group. */
export function addCommand(group: Command, shell: Shell, declared: Declared): void {
  const { usage, help, fields = {} } = declared;
  const own = usage.split(" ").slice(wordsOf(declared).length - 1);
  const added = group.command(own.join(" ")).description(shell.help(help));
  const flags = Object.entries(fields).flatMap(([name, each]) => {
    const { flag, schema } = asField(each);
    if (!flag) return [];
    const option = added.createOption(flag.usage, shell.help(flag.help));
    if (coreOf(schema) instanceof z.ZodArray) option.argParser((value, earlier: string[] = []) => [...earlier, value]);
    added.addOption(option);
    if (flag.no) added.option(flag.usage.replace("--", "--no-"), shell.help(flag.no));
    return { name, long: option.long ?? "", key: option.attributeName() };
  });
  added.action(async () => {
    const given: Values = Object.fromEntries(
      argumentsOf(usage).map((name, index) => [name, added.processedArgs[index]]),
    );
    for (const { name, long, key } of flags) {
      shell.spellings.set(name, long);
      if (added.getOptionValueSource(key) === "cli") given[name] = added.getOptionValue(key);
    }
    if (flags.some(({ name }) => name === "limit") && !shell.json) shell.usualLimit = ROWS_ON_SCREEN;
    await declared.run(shell, given);
  });
}

/** In place of each `--…-stdin` that was given, the secret itself. */
export async function withSecrets<Each extends Values>(shell: Shell, given: Each): Promise<Each> {
  const all: Values = { ...given };
  for (const [name, flag] of shell.spellings) {
    if (flag.endsWith("-stdin") && given[name]) all[name] = await readSecret(shell, true, flag, "askKey");
  }
  if (all.apiKey !== undefined) notBlank("apiKey", all.apiKey);
  return all as Each;
}

/** What an operation is given, from the arguments and the flags, and from asking for what is missing. */
async function inputFor(shell: Shell, operation: Operation, given: Values): Promise<Values> {
  const { input: fields, args, cli: { usage = "", asks = {}, defaults = {}, reads = {} } = {} } = operation;
  const input = Object.fromEntries(Object.entries(given).filter(([name]) => name in fields));
  for (const [index, word] of argumentsOf(usage).entries()) {
    const name = args[index] ?? word;
    input[name] = Array.isArray(given[word]) ? given[word].join(" ") : given[word];
    shell.spellings.set(name, word.toUpperCase());
  }
  for (const [name, question] of Object.entries(asks)) {
    const [value, spelling = name] = [input[name] as string | undefined, shell.spellings.get(name)];
    if (question) input[name] = await (spelling.startsWith("--") ? orAsk : textOrAsk)(shell, value, spelling, question);
  }
  for (const [name, phrase] of Object.entries(defaults)) input[name] ??= phrase && shell.say(phrase);
  for (const [name, form] of Object.entries(reads))
    if (form) input[name] = await readAs(shell, String(input[name]), form);
  if ("limit" in fields) input.limit ??= shell.usualLimit;
  return withSecrets(shell, input);
}

async function runPlain(shell: Shell, name: Name, given: Values): Promise<void> {
  const operation: Operation = OPERATIONS[name];
  const { sends, exit, show = () => "" } = operation.cli ?? {};
  // Wrong usage is told even where there is no node.
  const input = inputOf(operation, await inputFor(shell, operation, given));
  if ("signal" in operation.input) input.signal = shell.interruption();
  const result: unknown = await (await shell.node()).call(name, input as never);
  if (sends) await shell.flush();
  shell.exitCode = EXIT[exit?.(result, input) || (Object(result).ok === false ? "failed" : "done")];
  await shell.print(result, (screens) =>
    typeof show === "function" ? show(result, screens, shell) : Reflect.apply(screens[show], null, [shell, result]),
  );
  for (const { warning, warnings = warning ? [warning] : [] } of [result].flat().map(Object))
    shell.warn(...(warnings as Explanation[]));
}

export function plainCommands(): Declared[] {
  return Object.entries<Operation>(OPERATIONS).flatMap(([name, { cli, help, input: fields }]) =>
    cli && help
      ? { ...cli, help, fields, run: (shell: Shell, given: Values) => runPlain(shell, name as Name, given) }
      : [],
  );
}
