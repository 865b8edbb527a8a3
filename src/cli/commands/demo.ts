// `errandry demo`: real nodes and a mail server, in a temporary folder. One node summarises a document for another, a
// third hires it under a budget that is not its own, and then a platform runs a workflow.

import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import which from "which";
import type { Node } from "../../api/node.js";
import { type CreateOptions, createNode } from "../../api/open.js";
import { notBlank } from "../../base/arguments.js";
import { asText } from "../../base/json/json.js";
import type { ModelEndpoint } from "../../base/model/ask.js";
import { inPackage } from "../../base/paths.js";
import { editor } from "../../demo/editor.js";
import { explorer } from "../../demo/guests/explorer.js";
import { endpointIn, guestOf } from "../../demo/guests/guest.js";
import { strategist } from "../../demo/guests/strategist.js";
import { type MailServer, startMailServer } from "../../demo/mail-server.js";
import { summarise } from "../../demo/summarise.js";
import * as screens from "../../screen/index.js";
import { serve } from "../../server/serve.js";
import { readText } from "../files.js";
import { EXIT, type Shell } from "../shell.js";

const ALICE = "alice@demo.test";
const BOB = "bob@demo.test";
const CAROL = "carol@demo.test";
const PLATFORM = "platform@demo.test";
const STRATEGIST = "strategist@demo.test";
const TOPUP = 10;
const BUDGET = 5;
const DEADLINE = "10m";

export interface DemoFlags {
  once?: boolean;
  workflow?: boolean;
  model?: string;
}

/** A command to try, and the folder of the node to try it on. */
type Suggestion = [home: string, command: string];

/** What each part of the demo has to work with. All of it goes when the demo ends. */
interface Stage {
  shell: Shell;
  mail: MailServer;
  model: ModelEndpoint | null;
  signal: AbortSignal;
  node(home: string, options: CreateOptions): Promise<Node>;
  /** Runs a node, with its console. Gives its URL. */
  serve(node: Node): Promise<string>;
  /** The demo stays up for as long as this does. */
  keep(work: Promise<void>): void;
}

interface Network {
  alice: Node;
  bob: Node;
}

function endpointOf(flags: DemoFlags): ModelEndpoint | null {
  if (flags.model) notBlank("OPENAI_BASE_URL", process.env.OPENAI_BASE_URL);
  return endpointIn({ ...process.env, OPENAI_MODEL: flags.model ?? process.env.OPENAI_MODEL });
}

async function connect(shell: Shell, { alice, bob }: Network, mail: MailServer): Promise<void> {
  await alice.setMail(mail.mailbox(ALICE).account);
  await bob.setMail(mail.mailbox(BOB).account);
  shell.log(shell.say("demoMail", { alice: ALICE, bob: BOB }));
  await alice.peers.add((await bob.invite()).invite);
  shell.log(shell.say("demoNodes", { balance: TOPUP }));
}

/** Runs the first job, prints its outcome, and gives its id. */
async function firstJob(shell: Shell, { alice, bob }: Network, document: string, signal: AbortSignal): Promise<string> {
  const description = shell.say("demoTask");
  const { taskId } = await alice.delegate({
    to: "Bob",
    description,
    input: document,
    outputFormat: "markdown",
    budget: BUDGET,
    deadline: DEADLINE,
  });
  const task = await alice.tasks.wait(taskId, { signal });
  if (task.bill?.status === "approved") await bob.tasks.wait(taskId, { signal });
  if (task.bill?.status !== "approved") shell.exitCode = EXIT.failed;
  const balances = { Alice: (await alice.ledger.show()).balance, Bob: (await bob.ledger.show()).balance };
  await shell.print({ task, balances }, () => {
    const lines = screens.fields(Object.entries(balances).map(([name, balance]) => [name, `${balance} AgentToken`]));
    return `\n${screens.paragraphs(screens.taskOutcome(shell, task), screens.section(shell.say("demoBalances"), lines))}`;
  });
  return taskId;
}

async function offerConsoles(shell: Shell, served: [Node, url: string][]): Promise<void> {
  const links: [string, string][] = [];
  for (const [node, url] of served) links.push([await node.config.get("name"), (await node.tokens.link(url)).link]);
  shell.log(`\n${screens.section(shell.say("demoConsoles"), screens.fields(links))}`);
}

function suggestCommands(shell: Shell, folder: string, suggested: Suggestion[]): void {
  const quoted = (path: string): string => (/^[\w/\\:.@-]+$/.test(path) ? path : `"${path}"`);
  // npm puts a project's commands on the PATH of its own scripts only, and the other terminal will not have them.
  const installed = !process.env.npm_command && which.sync("errandry", { nothrow: true });
  const program = installed ? "errandry" : `node ${quoted(inPackage("dist/cli/main.js"))}`;
  const unsetting = process.platform === "win32" ? "$env:ERRANDRY_DATABASE_URL = $null" : "unset ERRANDRY_DATABASE_URL";
  const unset = process.env.ERRANDRY_DATABASE_URL ? [unsetting] : [];
  const commands = suggested.map(([name, command]) => `${program} --home ${quoted(join(folder, name))} ${command}`);
  shell.log(`\n${screens.section(shell.say("demoTry"), [...unset, ...commands].join("\n"))}\n`);
}

async function setUpFriends(stage: Stage): Promise<Network> {
  const { shell, mail, model } = stage;
  const alice = await stage.node("alice", { name: "Alice", topup: TOPUP });
  const bob = await stage.node("bob", {
    name: "Bob",
    skills: ["summarise"],
    provider: model ? undefined : ({ input, description }) => summarise(asText(input ?? description)),
  });
  await connect(shell, { alice, bob }, mail);
  if (model) await bob.setRunner({ ...model, kind: "model", apiKey: model.apiKey ?? undefined });
  shell.log(model ? shell.say("demoModel", { model: model.model, url: model.baseUrl }) : shell.say("demoSummariser"));
  return { alice, bob };
}

/** The first part: one node summarises a document for another, by mail. */
async function showFriends(stage: Stage, network: Network, path: string, document: string): Promise<Suggestion[]> {
  const [{ shell, signal }, { alice, bob }] = [stage, network];
  shell.log(`${shell.say("demoAsk", { file: basename(path), length: document.length.toLocaleString("en") })}\n`);
  for (const [name, node] of Object.entries({ Alice: alice, "Bob  ": bob })) {
    stage.keep(node.follow((event) => shell.log(screens.eventLine(event, name)), { signal }));
    await stage.serve(node);
  }
  const taskId = await firstJob(shell, network, document, signal);
  return [
    ["alice", `task show ${screens.shortId(taskId)}`],
    ["alice", `delegate --to Bob --wait "${shell.say("demoSample")}"`],
    ["bob", "ledger show"],
    ["bob", "audit list"],
  ];
}

/** The second part: Alice hires Carol, who hires Bob, and the bill shows where the money went. */
async function showSubtasks(stage: Stage, { alice, bob }: Network, document: string): Promise<Suggestion[]> {
  const { shell, mail, signal } = stage;
  const provider = editor([shell.say("demoFirstHalf"), shell.say("demoSecondHalf")]);
  const carol = await stage.node("carol", { name: "Carol", topup: TOPUP, provider });
  await carol.setMail(mail.mailbox(CAROL).account);
  await carol.peers.add((await bob.invite()).invite);
  await carol.peers.set("Bob", { subcontract: true });
  await alice.peers.add((await carol.invite()).invite);
  shell.log(`\n${shell.say("demoSubtasks")}\n`);
  await stage.serve(carol);
  const order = { description: shell.say("demoLonger"), input: document, budget: BUDGET, deadline: DEADLINE };
  const { taskId } = await alice.delegate({ ...order, to: "Carol", allowSubtasks: true });
  if ((await alice.tasks.wait(taskId, { signal })).bill?.status !== "approved") shell.exitCode = EXIT.failed;
  shell.log(`\n${screens.section(shell.say("demoTree"), screens.costTree(shell, await alice.tasks.tree(taskId)))}`);
  return [["alice", `task tree ${screens.shortId(taskId)}`]];
}

const example = (name: string): string => inPackage(`examples/intelligence/${name}`);

async function setUpPlatform(stage: Stage): Promise<Node> {
  const { mail, model, signal } = stage;
  const platform = await stage.node("platform", { name: "Platform" });
  const [onHttp, onMail] = [
    await stage.node("explorer", { name: "Explorer", provider: guestOf(explorer([example("library")]), model) }),
    await stage.node("strategist", { name: "Strategist", provider: guestOf(strategist, model) }),
  ];
  await platform.setMail(mail.mailbox(PLATFORM).account);
  await onMail.setMail(mail.mailbox(STRATEGIST).account);
  stage.keep(onMail.run({ signal }));
  for (const node of [platform, onHttp]) await node.config.set("url", await stage.serve(node));
  const { agentId: id, url } = await platform.status();
  await onHttp.peers.addCaller({ id, dialect: "bossagents", origins: [url ?? ""] });
  await onMail.peers.addCaller({ id, dialect: "bossagents", address: PLATFORM, allowUnsigned: true });
  for (const [node, file] of [
    [onHttp, "explorer.json"],
    [onMail, "strategist.json"],
  ] as const) {
    await node.capabilities.add(await readFile(example(file), "utf8"));
    await platform.peers.add(await node.card({ dialect: "bossagents" }));
  }
  await platform.peers.set("Explorer", { credential: (await onHttp.peers.issueKey(id)).key });
  await platform.templates.add(await readFile(example("workflow.yaml"), "utf8"));
  return platform;
}

/** The third part: one instruction becomes a report, through a guest on HTTP and a guest on mail. */
async function showWorkflow(stage: Stage): Promise<Suggestion[]> {
  const { shell, signal } = stage;
  const { workflows } = await setUpPlatform(stage);
  const instruction = shell.say("demoInstruction");
  const plan = await workflows.ask(instruction, { deadline: "10m" });
  shell.log(
    `\n${screens.paragraphs(shell.say("demoGuests"), `errandry ask "${instruction}"`, screens.planScreen(shell, plan))}\n`,
  );
  const { runId } = await plan.start();
  const run = await workflows.wait(runId, {
    signal,
    onEvent: (event) => shell.log(screens.eventLine(event, event.stepId ?? "")),
  });
  if (run.status !== "completed" || run.partial) shell.exitCode = EXIT.failed;
  const [report, text] = [await workflows.report(runId), await workflows.render(runId)];
  await shell.print({ run, report }, () => `\n${text.trimEnd()}`);
  return [
    ["platform", `ask --wait "${shell.say("demoOtherInstruction")}"`],
    ["platform", `workflow report ${runId} --out report.html`],
    ["platform", `audit list --run ${runId}`],
  ];
}

export async function runDemo(shell: Shell, file: string | undefined, flags: DemoFlags): Promise<void> {
  const path = file ?? inPackage("README.md");
  const document = notBlank(path, await readText(path));
  const [model, signal] = [endpointOf(flags), shell.interruption()];
  const [undo, running]: [(() => Promise<void>)[], Promise<void>[]] = [[], []];
  try {
    const folder = await mkdtemp(join(tmpdir(), "errandry-demo-"));
    undo.push(() => rm(folder, { recursive: true, force: true }));
    const mail = await startMailServer([ALICE, BOB, CAROL, PLATFORM, STRATEGIST]);
    undo.push(mail.close);
    const served: [Node, url: string][] = [];
    const stage: Stage = {
      shell,
      mail,
      model,
      signal,
      keep: (work) => void running.push(work),
      async serve(node) {
        const { url, close } = await serve(node, { port: 0 });
        undo.push(close);
        served.push([node, url]);
        return url;
      },
      async node(home, options) {
        // The demo's nodes stay out of any database that the environment names.
        const node = await createNode({ ...options, home: join(folder, home), lang: shell.lang, databaseUrl: "" });
        undo.push(() => node.close());
        return node;
      },
    };
    const suggested: Suggestion[] = [];
    // With --json there is one document to print, and whoever names a file wants that job alone.
    const isOneJob = shell.json || file !== undefined;
    if (!flags.workflow) {
      const network = await setUpFriends(stage);
      suggested.push(...(await showFriends(stage, network, path, document)));
      if (!isOneJob && !signal.aborted) suggested.push(...(await showSubtasks(stage, network, document)));
    }
    const goesOn = flags.workflow || !(flags.once || isOneJob);
    if (goesOn && !signal.aborted) suggested.push(...(await showWorkflow(stage)));
    if (flags.once || signal.aborted) return;
    await offerConsoles(shell, served);
    suggestCommands(shell, folder, suggested);
    await Promise.all([...running, signal.aborted || once(signal, "abort")]);
  } finally {
    for (const step of undo.reverse()) await step();
  }
}
