// serve, console, sync, status and demo.

import { once } from "node:events";
import type { Command } from "commander";
import { wholeNumber } from "../../base/arguments.js";
import { SECOND_MS } from "../../base/time.js";
import { within } from "../../base/within.js";
import type { DemoFlags } from "../../demo/demo.js";
import { EXIT, type Shell } from "../shell.js";

/** Beyond `drainSeconds`: for sends that are cut off, and for open connections. */
const STOPPING_MS = 8 * SECOND_MS;

interface ServeFlags {
  host?: string;
  port?: string;
  link: boolean;
}

async function serveUntilStopped(shell: Shell, { host, port, link: hasLink }: ServeFlags): Promise<void> {
  const signal = shell.interruption();
  const node = await shell.node();
  const [{ browsable, serve }, { eventLine }] = await Promise.all([
    import("../../server/serve.js"),
    import("../../screen/index.js"),
  ]);
  // A person at a terminal gets sentences. Anything else is a log collector.
  const log = process.stdout.isTTY && !shell.json ? null : (await import("../log.js")).startLog();
  const stopped = new AbortController();
  const following = node.follow(log?.event ?? ((event) => shell.log(eventLine(event))), { signal: stopped.signal });
  const serving = await serve(node, {
    host,
    port: port === undefined ? undefined : wholeNumber("--port", port, 0, 65_535),
  });
  try {
    const [{ name, mail, runner }, drainSeconds] = [await node.status(), await node.config.get("drainSeconds")];
    const signIn = hasLink ? await node.tokens.link(browsable(serving.url)).catch(() => null) : null;
    await shell.print({ ready: true, url: serving.url, link: signIn?.link ?? null }, () =>
      [shell.say("ready", { name, url: serving.url }), signIn ? shell.say("consoleLink", signIn) : []]
        .flat()
        .join("\n"),
    );
    if (log) log.stage("serving", { url: serving.url, mailbox: mail !== null, runner: runner.kind });
    else {
      if (mail) shell.log(shell.say("readingMail", { address: mail.address }));
      if (runner.kind === "manual") shell.log(shell.say("manualRunner"));
      await shell.warnIfUnreachable(true);
    }
    if (!signal.aborted) await Promise.race([following, once(signal, "abort")]);
    // Stopping in good order takes the database. If that hangs, we end as if killed, which loses nothing committed.
    const seconds = await within(SECOND_MS, node.config.get("drainSeconds"), drainSeconds);
    setTimeout(() => process.exit(EXIT.failed), seconds * SECOND_MS + STOPPING_MS).unref();
    if (log) log.stage("draining");
    else shell.log(shell.say("draining"));
  } finally {
    await serving.close();
    stopped.abort();
  }
  await following;
  log?.stage("stopped");
}

export function addRunningCommands(program: Command, shell: Shell): void {
  program
    .command("serve")
    .description(shell.help("serve"))
    .option("--host <host>", shell.help("serveHost"))
    .option("--port <port>", shell.help("servePort"))
    .option("--no-link", shell.help("serveNoLink"))
    .action((flags: ServeFlags) => serveUntilStopped(shell, flags));
  program
    .command("console")
    .description(shell.help("console"))
    .action(async () => {
      const signIn = await (await shell.node()).tokens.link();
      await shell.print(signIn, () => shell.say("consoleLink", signIn));
    });
  program
    .command("sync")
    .description(shell.help("sync"))
    .action(async () => {
      const signal = shell.interruption();
      const report = await (await shell.node()).sync({ signal });
      if (report.problems.length > 0 || signal.aborted) shell.exitCode = EXIT.unfinished;
      await shell.print(report, (screens) => {
        const events = report.events.map((event) => screens.eventLine(event)).join("\n");
        return screens.paragraphs(events, ...report.problems.map(screens.explained)) || shell.say("nothingNew");
      });
    });
  program
    .command("status")
    .description(shell.help("status"))
    .action(async () => {
      const status = await (await shell.node()).status();
      const { masterKeyProblem: trouble } = status;
      if (trouble) shell.exitCode = EXIT.failed;
      await shell.print(status, (screens) =>
        screens.paragraphs(screens.status(shell, status), trouble && screens.explained(trouble)),
      );
    });
  program
    .command("demo [file]")
    .description(shell.help("demo"))
    .option("--once", shell.help("demoOnce"))
    .option("--workflow", shell.help("demoWorkflow"))
    .option("--model <name>", shell.help("demoModel"))
    .action(async (file: string | undefined, flags: DemoFlags) =>
      (await import("../../demo/demo.js")).runDemo(shell, file, flags),
    );
}
