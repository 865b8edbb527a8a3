// A command's values that are not one plain flag: those asked for on a terminal, and secrets.

import type { Question } from "../api/operation.js";
import { fail } from "../base/error.js";
import { oneLine } from "../base/escape.js";
import { readFirstLine, readText } from "./files.js";
import type { Shell } from "./shell.js";

export function mayPrompt(shell: Shell): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY) && !shell.json;
}

async function prompt(
  ask: (clack: typeof import("@clack/prompts")) => Promise<string | symbol | undefined>,
): Promise<string> {
  const answer = await ask(await import("@clack/prompts"));
  return typeof answer === "symbol" ? fail("cancelled") : (answer ?? "");
}

/** The value given, or on a terminal the answer to a question. Elsewhere, an error that names the flag. */
export async function orAsk(
  shell: Shell,
  given: string | undefined,
  flag: string,
  question: Question,
  initialValue?: string,
): Promise<string> {
  if (given !== undefined) return given;
  if (!mayPrompt(shell)) fail("value_missing", { name: flag });
  return prompt(({ text }) => text({ message: shell.say(question), initialValue }));
}

/** The same, where `-` stands for standard input. */
export async function textOrAsk(
  shell: Shell,
  given: string | undefined,
  flag: string,
  question: Question,
): Promise<string> {
  return given === "-" ? readText("-", await (await shell.node()).config.all()) : orAsk(shell, given, flag, question);
}

export function chooseOne(
  shell: Shell,
  question: Question,
  choices: { value: string; label: string }[],
): Promise<string> {
  const options = choices.map(({ value, label }) => ({ value, label: oneLine(label) }));
  return prompt(({ select }) => select({ message: shell.say(question), options }));
}

export async function chooseSeveral(
  shell: Shell,
  question: Question,
  choices: { value: string; label: string }[],
): Promise<string[]> {
  const options = choices.map(({ value, label }) => ({ value, label: oneLine(label) }));
  const { multiselect } = await import("@clack/prompts");
  const picked = await multiselect({ message: shell.say(question), options, required: false });
  return typeof picked === "symbol" ? fail("cancelled") : picked;
}

export function askHidden(shell: Shell, question: Question): Promise<string> {
  return prompt(({ password }) => password({ message: shell.say(question), output: process.stderr }));
}

/** Typed at a terminal, standard input would be echoed, so there it is asked for, when a command turns out to need it. */
export async function takePassphrase(shell: Shell, fromStdin: boolean): Promise<void> {
  const { stdin, stderr } = process;
  if (fromStdin && !stdin.isTTY) shell.passphrase = await readFirstLine();
  const asks = stdin.isTTY && (fromStdin || (stderr.isTTY && !shell.json));
  shell.askPassphrase = async () => shell.passphrase ?? (asks ? askHidden(shell, "askPassphrase") : undefined);
}

/** A secret never comes in an argument, where other users and the shell's history would see it. */
export async function readSecret(
  shell: Shell,
  fromStdin: boolean | undefined,
  flag: string,
  question: Question,
): Promise<string> {
  if (mayPrompt(shell)) return askHidden(shell, question);
  if (!fromStdin) fail("value_missing", { name: flag });
  return (await readText("-")).replace(/[\r\n]+$/, "");
}
