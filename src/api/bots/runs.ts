// Asking from a chat: an instruction becomes a plan, the plan a run, and the run a report.

import { codeOf, fail } from "../../base/error.js";
import { printable } from "../../base/escape.js";
import type { JsonObject } from "../../base/json/json.js";
import { formatMicros, fromMicros } from "../../billing/amount.js";
import { boundTo } from "../../engine/customer/customers.js";
import { rankPeers } from "../../engine/task/choose.js";
import type { Letter, ShownPlan } from "../../feed/desk/types.js";
import { takesTasks } from "../../peer/peer.js";
import { listPeers } from "../../peer/queries.js";
import { needsCapability } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import type { Context } from "../../runtime/context.js";
import type { RunLine } from "../../view/shapes/index.js";
import { nodeOf } from "../node.js";
import { Download } from "../operation.js";
import { draft, launch } from "../workflows/launch.js";
import type { Chat } from "./chat.js";
import { quoted, whyNot } from "./prompts.js";

const MAX_STEPS_SHOWN = 8;
const MAX_WARNINGS = 2;
const MAX_LINE = 120;
const MAX_REPORT_PARTS = 10;

/** With no template and no model to plan it, the instruction is one task for whoever fits best, or for the only friend. */
async function oneTask({ store, world, customerId }: Context, text: string): Promise<JsonObject | null> {
  const to = await store.read(async (db) => {
    const isBound = await boundTo(db, customerId);
    const mayTake = (peer: Peer): boolean => takesTasks(peer) && !needsCapability(peer.traits) && isBound(peer);
    const best = (await rankPeers(db, [text], world.nowMs())).find(({ peer }) => mayTake(peer))?.peer;
    const [only, another] = (await listPeers(db)).filter(mayTake);
    return (best ?? (another ? undefined : only))?.id;
  });
  // As a parameter, nothing in the text is taken for a reference.
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a workflow's own syntax
  return to ? { parameters: { text: {} }, steps: [{ id: "task", to, description: "${params.text}" }] } : null;
}

export async function proposeRun(chat: Chat, instruction: string): Promise<void> {
  const [node, { signal }] = [nodeOf(chat.context), chat];
  const asOneTask = async (error: unknown) => {
    const workflow = await oneTask({ ...chat.context, store: chat.context.root.store }, instruction);
    if (!workflow) throw error;
    return node.call("workflows.planEither", { workflow, parameters: { text: instruction } });
  };
  const planned = await node
    .call("workflows.planEither", { instruction, signal })
    .catch((error: unknown) => (codeOf(error) === "no_plan" ? asOneTask(error) : Promise.reject(error)))
    .catch((error: unknown) => whyNot(chat.context, error));
  if (typeof planned === "string") return void (await chat.send({ text: chat.say("noPlan", { why: planned }) }));
  const { title, steps, ceiling, warnings, workflow, parameters, plannedBy } = planned;
  const lines = steps
    .slice(0, MAX_STEPS_SHOWN)
    .map(({ stepId, capability, description, agents }) =>
      quoted(
        `- ${stepId}${agents.length > 0 ? ` → ${agents.join(", ")}` : ""}: ${description || capability || ""}`,
        MAX_LINE,
      ),
    );
  const text = [
    chat.say("planFor", { text: quoted(title ?? instruction, MAX_LINE), ceiling }),
    ...lines,
    ...(steps.length > lines.length ? [chat.say("moreSteps", { count: steps.length - lines.length })] : []),
    ...warnings.slice(0, MAX_WARNINGS).map(({ message }) => quoted(message)),
  ].join("\n");
  await chat.write(
    [],
    [{ asked: { kind: "plan", plan: { instruction, workflow, parameters, plannedBy, ceiling } }, text, choices: [] }],
  );
}

/** The run's id is chosen with the yes, so that it starts once, whatever happens in between. */
export async function decideRun(chat: Chat, letter: Letter, isWanted: boolean): Promise<void> {
  const decision = isWanted ? { run: { id: `chat-${letter.id}` } } : { isDropped: true as const };
  await chat.change(letter, (each) => (each.run || each.isDropped ? each : { ...each, ...decision }));
}

async function start(
  { context }: Chat,
  id: string,
  { workflow, parameters, plannedBy, instruction, ceiling }: ShownPlan,
): Promise<void> {
  const options = { parameters, customer: context.customerId ?? undefined, id };
  const found = await draft(context, workflow, plannedBy, options);
  if (fromMicros(found.plan.ceilingMicros) > ceiling)
    fail("plan_is_dearer", { ceiling: formatMicros(found.plan.ceilingMicros) });
  await launch(context, found, instruction, options);
}

function progressOf(chat: Chat, { runId, steps }: RunLine): string {
  const done = steps.filter(({ status }) => status === "completed" || status === "skipped").length;
  const busy = steps.filter(({ status }) => status === "running").slice(0, MAX_STEPS_SHOWN);
  const lines = busy.map(({ stepId, agentName, list }) =>
    quoted(
      `- ${stepId}${agentName ? ` → ${agentName}` : ""}${list?.count ? ` ${list.completed}/${list.count}` : ""}`,
      MAX_LINE,
    ),
  );
  return [chat.say("progress", { id: runId, done, count: steps.length }), ...lines].join("\n");
}

/** It breaks at the end of a line where it can. */
function partsOf(text: string, most: number): string[] {
  const parts: string[] = [];
  for (let rest = text; rest && parts.length <= MAX_REPORT_PARTS; ) {
    const lineEnd = rest.lastIndexOf("\n", most);
    const end =
      rest.length <= most ? most : lineEnd > most / 2 ? lineEnd : most - Number(!rest.slice(0, most).isWellFormed());
    parts.push(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  return parts;
}

/** Starts the run of a letter, tells how far it has got, and at its end sends its report. */
export async function attendRun(chat: Chat, letter: Letter): Promise<void> {
  const [{ run, prompts }, node] = [letter, nodeOf(chat.context)];
  const asked = prompts[0]?.asked;
  if (!run || run.isOver || asked?.kind !== "plan") return;
  const note = (changes: Partial<Letter["run"]>) =>
    chat.change(letter, (each) => ({ ...each, run: { ...run, ...each.run, ...changes } }));
  const look = (): Promise<RunLine> => node.call("workflows.line", { id: run.id });
  const line = await look()
    .catch((error: unknown) =>
      codeOf(error) === "run_unknown" ? start(chat, run.id, asked.plan).then(look) : Promise.reject(error),
    )
    .catch((error: unknown) =>
      codeOf(error) === "store_failed" ? Promise.reject(error) : whyNot(chat.context, error),
    );
  if (typeof line === "string") {
    await chat.send({ text: chat.say("notStarted", { why: line }) });
    return void (await note({ isOver: true }));
  }
  const [progress, isRunning] = [progressOf(chat, line), line.status === "running"];
  if (progress !== run.progress) {
    // Where each report is a new message, only a step that has ended is worth one.
    const isNews = isRunning && progress.split("\n", 1).join() !== run.progress?.split("\n", 1).join();
    const isEdited = await chat.edit(run.messageId, { text: progress });
    await note({ progress, ...(!isEdited && isNews && { messageId: await chat.send({ text: progress }) }) });
  }
  if (isRunning) return;
  const report = await node
    .call("workflows.download", { id: run.id, format: "markdown", pictures: false })
    .then((file) => (file instanceof Download ? String(file.content) : ""))
    .catch((error: unknown) =>
      codeOf(error) === "store_failed" ? Promise.reject(error) : whyNot(chat.context, error),
    );
  const parts = partsOf(printable(report).trim(), chat.bot.maxLength);
  if (parts.length > MAX_REPORT_PARTS) parts[MAX_REPORT_PARTS] = chat.say("restOfReport", { id: run.id });
  for (const [index, text] of parts.entries()) {
    if (index < (run.partsSent ?? 0)) continue;
    await chat.send({ text });
    await note({ partsSent: index + 1 });
  }
  await note({ isOver: true });
}
