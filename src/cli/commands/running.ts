// serve and demo.

import { once } from "node:events";
import { flag, yesOrNo } from "../../api/fields.js";
import { withTimeout } from "../../base/async.js";
import { SECOND_MS } from "../../base/time.js";
import { setupScreens } from "../../catalogue/setup.js";
import type { ServeOptions } from "../../server/serve.js";
import { command, type Declared } from "../command.js";
import { EXIT, type Shell } from "../shell.js";

/** Beyond `drainSeconds`: for sends that are cut off, and for open connections. */
const STOPPING_MS = 8 * SECOND_MS;
const GUIDE = "#/setup/guide";

export const LISTENING = { host: flag("--host <host>", "serveHost"), port: flag("--port <port>", "servePort") };

async function serveUntilStopped(
  shell: Shell,
  { link: hasLink = true, ...where }: ServeOptions & { link?: boolean },
): Promise<void> {
  const signal = shell.interruption();
  // With no link, nobody is there to set a node up. An empty home is then a wrong path, or a volume that is not mounted.
  const { node, isNew } = hasLink
    ? await shell.nodeOrNew(shell.say("unnamed"))
    : { node: await shell.node(), isNew: false };
  if (isNew) shell.log(shell.say("madeByServe", { home: node.context.home }));
  const [{ browsable, serve }, { eventLine }] = await Promise.all([
    import("../../server/serve.js"),
    import("../../screen/index.js"),
  ]);
  // A person at a terminal gets sentences. Anything else is a log collector.
  const log = process.stdout.isTTY && !shell.json ? null : (await import("../log.js")).startLog();
  const stopped = new AbortController();
  const following = node.follow(log?.event ?? ((event) => shell.log(eventLine(event))), { signal: stopped.signal });
  const serving = await serve(node, where);
  try {
    const [{ name, mail, runner, peers }, drainSeconds] = [await node.status(), await node.config.get("drainSeconds")];
    const signIn = hasLink ? await node.tokens.link(browsable(serving.url)).catch(() => null) : null;
    const isToSetUp = hasLink && peers === 0 && setupScreens.unnamed.some((each) => each === name);
    const link = signIn && signIn.link + (isToSetUp ? GUIDE : "");
    await shell.print({ ready: true, url: serving.url, link }, () =>
      [
        shell.say("ready", { name, url: serving.url }),
        link ? shell.say(isToSetUp ? "guideLink" : "consoleLink", { link }) : [],
      ]
        .flat()
        .join("\n"),
    );
    if (log) log.stage("serving", { url: serving.url, mailbox: mail !== null, runner: runner.kind });
    else if (!isToSetUp) {
      if (mail) shell.log(shell.say("readingMail", { address: mail.address }));
      if (runner.kind === "manual") shell.log(shell.say("manualRunner"));
      await shell.warnIfUnreachable(true);
    }
    if (!signal.aborted) await Promise.race([following, once(signal, "abort")]);
    // Stopping in good order takes the database. If that hangs, we end as if killed, which loses nothing committed.
    const seconds = await withTimeout(SECOND_MS, node.config.get("drainSeconds"), drainSeconds);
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

export const runningCommands: Declared[] = [
  command(
    {
      usage: "serve",
      help: "serve",
      fields: { ...LISTENING, link: flag("--no-link", "serveNoLink", yesOrNo) },
      examples: ["", "--host 0.0.0.0 --port 7420"],
    },
    serveUntilStopped,
  ),
  command(
    {
      usage: "demo [file]",
      help: "demo",
      fields: {
        once: flag("--once", "demoOnce", yesOrNo),
        workflow: flag("--workflow", "demoWorkflow", yesOrNo),
        model: flag("--model <name>", "demoModel"),
      },
      examples: ["", "notes.md --once"],
    },
    async (shell, { file, ...flags }) => (await import("./demo.js")).runDemo(shell, file, flags),
  ),
];
