// The command line: builds the commands, runs one, and turns its outcome into an exit code.

import { Command, CommanderError } from "commander";
import type { HelpKey } from "../api/input.js";
import { notBlank, oneOf } from "../base/arguments.js";
import { explain, type Problem, type ProblemCode, problem, problemOf } from "../base/error.js";
import { version } from "../base/paths.js";
import { langOf, systemLang } from "../catalogue/phrase.js";
import { addCommand, type Declared, plainCommands, wordsOf } from "./command.js";
import { agentCommands } from "./commands/agent.js";
import { botCommands } from "./commands/bot.js";
import { invoiceCommands } from "./commands/invoice.js";
import { peerCommands } from "./commands/peer.js";
import { recordsCommands } from "./commands/records.js";
import { reportCommands } from "./commands/report.js";
import { runningCommands } from "./commands/running.js";
import { scheduleCommands } from "./commands/schedule.js";
import { setupCommands } from "./commands/setup.js";
import { taskCommands } from "./commands/task.js";
import { workflowCommands } from "./commands/workflow.js";
import { takePassphrase } from "./input.js";
import { EXIT, Shell } from "./shell.js";

/** As --help lists them. Any other comes last. */
const ORDER = `init config mail doctor channel runner passphrase card invite key capability peer registry customer data
  delegate task ask workflow schedule template planner approval bill ledger invoice notify webhook audit message serve console sync status demo
  skill mcp service backup restore database token import export`.split(/\s+/);
const FIRST_VERBS = ["add", "put", "run", "list", "show"];

const TOUR = [
  "demo",
  "init --name Alice --topup 10",
  "mail set",
  "invite",
  "peer add errandry-invite:…",
  'delegate --to Bob --wait "List our three main rivals"',
  "serve",
];
const MOST_EXAMPLES = 5;

/** Their blank `name` is a field's. In any other it is the user's own word, which may happen to be one too. */
const FIELD_CODES: ProblemCode[] = [
  "value_missing",
  "choice_invalid",
  "number_invalid",
  "decimal_invalid",
  "text_too_long",
  "only_for_task",
  "only_for_workflow",
];

const USAGE_CODES: ReadonlySet<ProblemCode> = new Set([
  ...FIELD_CODES,
  "usage",
  "amount_invalid",
  "limit_invalid",
  "markup_invalid",
  "month_invalid",
  "price_unclear",
  "invoice_party_unclear",
  "id_invalid",
  "name_invalid",
  "whose_unclear",
  "delimiter_invalid",
  "encoding_unknown",
  "capability_needed",
  "address_invalid",
  "url_invalid",
  "database_url_invalid",
  "database_url_missing",
  "mail_url_invalid",
  "env_name_invalid",
  "openclaw_target_invalid",
  "preset_not_meterable",
  "passphrase_short",
  "deadline_invalid",
  "duration_invalid",
  "no_match",
  "param_invalid",
  "parameter_missing",
  "schedule_times_unclear",
  "schedule_work_unclear",
  "cron_invalid",
  "cron_never_fires",
  "interval_invalid",
  "zone_invalid",
  "zone_needs_cron",
  "deadline_not_duration",
]);

/** Help and usage errors need `--lang` and `--json` before the arguments are parsed. What follows `--` is not ours. */
function earlyOptions(args: string[]): { json: boolean; lang: string | undefined } {
  const ours = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const langs = ours.map((arg, index) => (arg === "--lang" ? ours[index + 1] : /^--lang=(.*)/.exec(arg)?.[1]));
  return { json: ours.includes("--json"), lang: langs.findLast((lang) => lang !== undefined) };
}

export function allCommands(): Declared[] {
  const place = (order: string[], word: string = ""): number => order.indexOf(word) + 1 || order.length + 1;
  const rank = ([group, verb]: string[]): number => place(ORDER, group) * 100 + place(FIRST_VERBS, verb);
  const own = [
    setupCommands,
    botCommands,
    peerCommands,
    taskCommands,
    workflowCommands,
    reportCommands,
    invoiceCommands,
    scheduleCommands,
    recordsCommands,
    runningCommands,
    agentCommands,
  ];
  return [...own.flat(), ...plainCommands()]
    .map((each) => ({ each, rank: rank(wordsOf(each)) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ each }) => each);
}

const pathOf = (command: Command): string => (command.parent ? `${pathOf(command.parent)}${command.name()} ` : "");

/** A group shows the first few of its commands' examples. */
export function examplesOf(command: Command): string[] {
  const path = pathOf(command);
  const own = allCommands().filter(({ usage }) => `${usage} `.startsWith(path));
  const lines = path
    ? own
        .flatMap((each) => (each.examples ?? [""]).map((rest) => [...wordsOf(each), rest].join(" ").trim()))
        .slice(0, MOST_EXAMPLES)
    : TOUR;
  return lines.map((line) => `errandry ${line}`);
}

/** A group is made by its first command. Its help is the phrase of its words, such as `runnerSet`. */
function groupOf(shell: Shell, program: Command, words: string[]): Command {
  const name = words.at(-1);
  if (name === undefined) return program;
  const parent = groupOf(shell, program, words.slice(0, -1));
  const key = words.join(" ").replace(/ (.)/g, (_all, first: string) => first.toUpperCase()) as HelpKey;
  return (
    parent.commands.find((each) => each.name() === name) ??
    parent.command(name).description(shell.help(key)).helpCommand(false)
  );
}

/** `errandry help task list` is `errandry task list --help`. Commander's own `help` command speaks only English. */
function helpAsFlag(args: string[]): string[] {
  return args[0] === "help" ? [...args.slice(1), "--help"] : args;
}

/** With `args`, a group that they do not name is left empty, since nothing can then reach its commands. */
export function buildProgram(shell: Shell, args?: string[]): Command {
  const titles: Record<string, string> = {
    "Usage:": shell.help("usageTitle"),
    "Arguments:": shell.help("argumentsTitle"),
    "Options:": shell.help("optionsTitle"),
    "Global Options:": shell.help("globalOptionsTitle"),
    "Commands:": shell.help("commandsTitle"),
  };
  const program = new Command("errandry")
    .description(shell.help("program"))
    .option("--home <dir>", shell.help("home"))
    .option("--json", shell.help("json"))
    .option("--lang <lang>", shell.help("lang"))
    .option("--passphrase-stdin", shell.help("passphraseStdin"))
    .version(version(), "--version", shell.help("version"))
    .helpOption("-h, --help", shell.help("help"))
    .configureHelp({ showGlobalOptions: true, styleTitle: (title) => titles[title] ?? title })
    .configureOutput({ outputError: () => {} })
    .addHelpText("afterAll", ({ command }) => `\n${shell.help("examplesTitle")}\n  ${examplesOf(command).join("\n  ")}`)
    .helpCommand(false)
    .exitOverride()
    .hook("preAction", async () => {
      const { home, lang, passphraseStdin } = program.opts<{
        home?: string;
        lang?: string;
        passphraseStdin?: boolean;
      }>();
      if (lang !== undefined) oneOf("--lang", lang.slice(0, 2).toLowerCase(), ["en", "zh"]);
      shell.home = home === undefined ? undefined : notBlank("--home", home);
      await takePassphrase(shell, Boolean(passphraseStdin));
    });
  for (const each of allCommands()) {
    const path = wordsOf(each).slice(0, -1);
    const group = groupOf(shell, program, path);
    if (!args || path.every((word) => args.includes(word))) addCommand(group, shell, each);
  }
  return program;
}

/** Commander's complaint, from our catalogue. */
function usageProblem(shell: Shell, program: Command, args: string[], { code, message }: CommanderError): Problem {
  const what = /'.*'/.exec(message)?.[0] ?? "";
  const details: Record<string, string> = {
    "commander.unknownCommand": shell.say("unknownCommand", { what }),
    "commander.unknownOption": shell.say("unknownOption", { what: what.replace(/=.*'/, "'") }),
    "commander.missingArgument": shell.say("missingArgument", { what }),
    "commander.optionMissingArgument": shell.say("missingArgument", { what }),
    "commander.excessArguments": shell.say("excessArguments"),
    "commander.help": shell.say("missingCommand"),
  };
  const suggestion = /\(Did you mean (?:one of )?(.*)\?\)/.exec(message)?.[1];
  const detail = [details[code] ?? message, suggestion && shell.say("didYouMean", { what: suggestion })]
    .filter(Boolean)
    .join(" ");
  const path = [program];
  for (const arg of args) path.push(...(path.at(-1)?.commands.filter((command) => command.name() === arg) ?? []));
  return problem("usage", { detail, command: path.map((command) => command.name()).join(" ") });
}

export async function runCli(args: string[]): Promise<number> {
  const { json, lang } = earlyOptions(args);
  const shell = new Shell(lang === undefined ? systemLang() : langOf(lang), json);
  const program = buildProgram(shell, args);
  try {
    await program.parseAsync(helpAsFlag(args), { from: "user" });
    return shell.exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
    const what = error instanceof CommanderError ? usageProblem(shell, program, args, error) : problemOf(error);
    const name = FIELD_CODES.includes(what.code) && shell.spellings.get(String(what.blanks.name));
    shell.printError(explain(name ? { ...what, blanks: { ...what.blanks, name } } : what, shell.lang));
    return USAGE_CODES.has(what.code) ? EXIT.usage : EXIT.failed;
  } finally {
    await shell.close();
  }
}
