// The command line: builds the commands, runs one, and turns its outcome into an exit code.

import { Command, CommanderError } from "commander";
import { notBlank, oneOf } from "../base/arguments.js";
import { explain, type Problem, type ProblemCode, problem, problemOf } from "../base/error.js";
import { version } from "../base/paths.js";
import { langOf, systemLang } from "../catalogue/phrase.js";
import { addAgentCommands } from "./commands/agent.js";
import { addApprovalCommands } from "./commands/approval.js";
import { addAuditCommands } from "./commands/audit.js";
import { addBillCommands } from "./commands/bill.js";
import { addCardCommands } from "./commands/card.js";
import { addChannelCommands } from "./commands/channel.js";
import { addCustomerCommands } from "./commands/customer.js";
import { addLedgerCommands } from "./commands/ledger.js";
import { addMailCommands } from "./commands/mail.js";
import { addMessageCommands } from "./commands/message.js";
import { addNotifyCommands } from "./commands/notify.js";
import { addPassphraseCommands } from "./commands/passphrase.js";
import { addPeerCommands } from "./commands/peer.js";
import { addPlanningCommands } from "./commands/planning.js";
import { addRunnerCommands } from "./commands/runner.js";
import { addRunningCommands } from "./commands/running.js";
import { addSetupCommands } from "./commands/setup.js";
import { addTaskCommands } from "./commands/task.js";
import { addUpkeepCommands } from "./commands/upkeep.js";
import { addWorkflowCommands } from "./commands/workflow.js";
import { addWorkspaceCommands } from "./commands/workspace.js";
import { examplesOf } from "./examples.js";
import { takePassphrase } from "./input.js";
import { EXIT, Shell } from "./shell.js";

const USAGE_CODES: ReadonlySet<ProblemCode> = new Set([
  "usage",
  "value_missing",
  "choice_invalid",
  "number_invalid",
  "decimal_invalid",
  "amount_invalid",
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
  "text_too_long",
  "no_match",
  "param_invalid",
  "parameter_missing",
]);

/** Help and usage errors need `--lang` and `--json` before the arguments are parsed. What follows `--` is not ours. */
function earlyOptions(args: string[]): { json: boolean; lang: string | undefined } {
  const ours = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const langs = ours.map((arg, index) => (arg === "--lang" ? ours[index + 1] : /^--lang=(.*)/.exec(arg)?.[1]));
  return { json: ours.includes("--json"), lang: langs.findLast((lang) => lang !== undefined) };
}

/** Commander adds an English `help` to every group of commands. `helpAsFlag` does its job. */
function withoutHelpCommands(command: Command): void {
  command.helpCommand(false).commands.forEach(withoutHelpCommands);
}

/** `errandry help task list` is `errandry task list --help`. */
function helpAsFlag(args: string[]): string[] {
  return args[0] === "help" ? [...args.slice(1), "--help"] : args;
}

export function buildProgram(shell: Shell): Command {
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
  for (const add of [
    addSetupCommands,
    addMailCommands,
    addChannelCommands,
    addRunnerCommands,
    addPassphraseCommands,
    addCardCommands,
    addPeerCommands,
    addCustomerCommands,
    addTaskCommands,
    addWorkflowCommands,
    addPlanningCommands,
    addApprovalCommands,
    addBillCommands,
    addLedgerCommands,
    addNotifyCommands,
    addAuditCommands,
    addMessageCommands,
    addRunningCommands,
    addAgentCommands,
    addUpkeepCommands,
    addWorkspaceCommands,
  ]) {
    add(program, shell);
  }
  withoutHelpCommands(program);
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
  const program = buildProgram(shell);
  try {
    await program.parseAsync(helpAsFlag(args), { from: "user" });
    return shell.exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
    const what = error instanceof CommanderError ? usageProblem(shell, program, args, error) : problemOf(error);
    shell.printError(explain(what, shell.lang));
    return USAGE_CODES.has(what.code) ? EXIT.usage : EXIT.failed;
  } finally {
    await shell.close();
  }
}
