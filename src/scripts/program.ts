// The `agent-network` program: the verbs of the protocol's own scripts, over a node. docs/scripts.md describes it.

import { explain, problemOf } from "../base/error.js";
import { oneLine } from "../base/escape.js";
import { langOf, systemLang } from "../catalogue/phrase.js";
import { takePassphrase } from "../cli/input.js";
import { EXIT, Shell } from "../cli/shell.js";
import { Flags } from "./flags.js";
import { VERBS } from "./verbs.js";
import { Workspace } from "./workspace.js";

/** These two scripts print their errors on standard output. */
const FAIL_ON_STDOUT = ["show-ledger", "show-task"];

/** Every failure exits with 1, because 2 means a disputed bill. */
export async function runScripts(args: string[]): Promise<number> {
  const flags = new Flags(args);
  const name = (flags.words[0] ?? "").replace(/\.py$/, "").replaceAll("_", "-");
  let shell = new Shell(systemLang(), false);
  try {
    const lang = flags.get("lang");
    if (lang !== undefined) shell = new Shell(langOf(lang), false);
    const verb = VERBS.get(name);
    const wantsHelp = flags.has("help") || name === "-h";
    if (!verb || wantsHelp) {
      shell.log(shell.help("scriptsUsage"));
      return wantsHelp ? EXIT.done : EXIT.failed;
    }
    await takePassphrase(shell, flags.has("passphrase-stdin"));
    await verb({ shell, flags, workspace: new Workspace(shell, flags.get("workspace")) });
    return shell.exitCode;
  } catch (error) {
    const { message, remedy } = explain(problemOf(error), shell.lang);
    const where = shell.home ? `\n${shell.say("scriptsHome", { home: shell.home })}` : "";
    const text = `[ERROR] ${oneLine(message)}\n${oneLine(remedy)}${remedy.includes("errandry") ? where : ""}`;
    if (FAIL_ON_STDOUT.includes(name)) shell.log(text);
    else shell.aside(text);
    return EXIT.failed;
  } finally {
    await shell.close();
  }
}
