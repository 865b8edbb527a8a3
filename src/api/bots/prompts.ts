// What an event asks of a person, in words; whether it still waits; and acting on the answer.

import { listApprovals } from "../../approval/queries.js";
import { excerpt, problemOf } from "../../base/error.js";
import { oneLine } from "../../base/escape.js";
import { asText } from "../../base/json/json.js";
import { iso } from "../../base/time.js";
import { deskWords } from "../../catalogue/bots.js";
import { type Blanks, fill, type Lang } from "../../catalogue/phrase.js";
import type { Actor } from "../../engine/unit.js";
import type { Answer } from "../../feed/desk/answers.js";
import { vouchedFor } from "../../feed/desk/queries.js";
import type { Asked, Outcome, Prompt } from "../../feed/desk/types.js";
import type { FeedEvent } from "../../feed/types.js";
import type { Context } from "../../runtime/context.js";
import { passphraseHash } from "../../settings/passphrase.js";
import { readerOf } from "../../settings/tokens.js";
import type { Db } from "../../store/schema.js";
import { confinedTo } from "../../store/store.js";
import { getTask } from "../../task/queries.js";
import { customerOf, hasEnded } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { matterOf, viewApproval } from "../../view/approval.js";
import { explainTo } from "../../view/reader.js";
import { findStep } from "../../workflow/queries.js";
import { nodeOf } from "../node.js";

const MAX_QUOTED = 300;
const MAX_QUESTION = 1000;

export type NewPrompt = Omit<Prompt, "number" | "outcome">;

export const say = (key: keyof typeof deskWords, lang: Lang, blanks?: Blanks): string =>
  fill(deskWords[key], lang, blanks);

/** On one line, another's words cannot pass for a further prompt. */
export const quoted = (text: string, most: number = MAX_QUOTED): string =>
  excerpt(oneLine(text.slice(0, most + 1)).trim(), most);

const questionsOf = ({ exchanges }: Task): string[] => exchanges.flatMap(({ question }) => question || []);

async function approvalPrompt(db: Db, { lang, protocols }: Context, id: string): Promise<NewPrompt | null> {
  const [approval] = await listApprovals(db, { idPrefix: id, status: "open" }, 1);
  if (!approval) return null;
  const view = viewApproval(approval, await matterOf(db, approval, lang, protocols), lang);
  const { question, task, result, card, changes, note, customerId } = view;
  // Neither a mail nor a chat is sealed, so a customer's text stays on the node.
  const [request, outcome] =
    customerId === null ? [task && (task.description || asText(task.input ?? task.title)), result?.content] : [];
  const files = [...(task?.files ?? []), ...(result?.files ?? [])].length;
  const lines: [keyof typeof deskWords, string | null | undefined][] = [
    ["ofCustomer", customerId],
    ["request", request && [request, ...(task?.requirements ?? [])].join(" · ")],
    ["result", outcome],
    ["files", files > 0 ? String(files) : null],
    ["theirWords", note],
    ["key", card?.fingerprint],
    ["changes", changes.map(({ field, to }) => `${field}: ${to ?? "-"}`).join("; ")],
  ];
  const details = lines.flatMap(([label, text]) => (text ? say(label, lang, { text: quoted(text) }) : []));
  return {
    asked: { kind: "approval", id },
    text: [quoted(question, MAX_QUESTION), ...details].join("\n"),
    choices: [],
  };
}

/** Null if the event asks nothing of this context's person, or no longer does. */
export async function promptOf(
  db: Db,
  context: Context,
  { note, taskKey, runId, stepId }: FeedEvent,
): Promise<NewPrompt | null> {
  const { lang, customerId } = context;
  if (note.name === "approval_needed") return customerId === null ? approvalPrompt(db, context, note.id) : null;
  if (note.name === "question_received" && taskKey !== null) {
    const task = await getTask(db, taskKey);
    const [questions, isTheirs] = [questionsOf(task), customerId === null || customerId === customerOf(task)];
    if (task.waitingFor !== "input" || hasEnded(task) || !isTheirs) return null;
    const text =
      customerId === customerOf(task) ? quoted(questions.at(-1) ?? "", MAX_QUESTION) : say("inConsole", lang);
    const blanks = { peer: quoted(task.peerName), id: task.taskId, text };
    return {
      asked: { kind: "question", taskKey, round: task.round, question: questions.length },
      text: say("peerAsks", lang, blanks),
      choices: [],
    };
  }
  const state = note.name.startsWith("step_asks") && runId && stepId ? await findStep(db, { runId, id: stepId }) : null;
  if (!runId || state?.waitingFor !== "answer" || state.question?.to !== (customerId === null ? "owner" : "customer"))
    return null;
  const { text, choices } = state.question;
  return {
    asked: { kind: "step", runId, stepId: state.id, askedAtMs: state.startedAtMs ?? 0 },
    text: say("stepAsks", lang, { id: runId, text: quoted(text, MAX_QUESTION) }),
    choices,
  };
}

/** Null while it waits. A plan's end is its letter's to know. */
export async function outcomeOf(db: Db, asked: Asked): Promise<Outcome | null> {
  switch (asked.kind) {
    case "approval": {
      const status = (await listApprovals(db, { idPrefix: asked.id }, 1))[0]?.status ?? "withdrawn";
      return status === "open" ? null : status === "withdrawn" ? "over" : status;
    }
    case "question": {
      const task = await getTask(db, asked.taskKey);
      const isSame = task.round === asked.round && questionsOf(task).length === asked.question;
      if (isSame && task.waitingFor === "input" && !hasEnded(task)) return null;
      return task.exchanges.filter(({ question }) => question !== "")[asked.question - 1]?.answer ? "answered" : "over";
    }
    case "step": {
      const state = await findStep(db, { runId: asked.runId, id: asked.stepId });
      if (state?.startedAtMs !== asked.askedAtMs) return "over";
      return state.waitingFor === "answer" && state.status === "running"
        ? null
        : state.status === "completed"
          ? "answered"
          : "over";
    }
    case "plan":
      return null;
  }
}

/**
 * The node as this person has it. If it took the passphrase to name the owner's address or to pair the chat, an answer from
 * there is the owner's own act. Only the few calls of the desk are ever made with it.
 */
export async function contextFor(
  root: Context,
  way: string,
  person: Omit<Actor, "parentId"> & { lang: Lang },
): Promise<Context> {
  const { customerId, lang } = person;
  const proven = await root.store.read(async (db) =>
    (await vouchedFor.read(db))?.includes(person.id) ? ((await passphraseHash.read(db))?.hash ?? null) : null,
  );
  return {
    ...root,
    store: confinedTo(root.store, readerOf({ customerId, vendorId: null })),
    engine: root.engine.via({ channel: way, ipAddress: null }, { ...person, parentId: null }),
    owner: { ask: async () => undefined, proven },
    customerId,
    lang,
    isRemote: true,
  };
}

/** The message alone, since a remedy may name a command. */
export const whyNot = (context: Context, error: unknown): string => explainTo(context, problemOf(error)).message;

/** Each of these calls refuses what has been decided or has moved on. Gives why, if it does. */
export async function act(context: Context, { prompt: { asked }, value }: Answer): Promise<string | null> {
  const [node, answer] = [nodeOf(context), String(value)];
  try {
    if (asked.kind === "approval") await node.approvals[value === true ? "approve" : "deny"](asked.id);
    else if (asked.kind === "step")
      await node.workflows.answer(asked.runId, answer, { step: asked.stepId, askedAt: iso(asked.askedAtMs) });
    else if (asked.kind === "question") {
      const { taskId } = await context.store.read((db) => getTask(db, asked.taskKey));
      await node.tasks.answer(taskId, answer, { round: asked.round, question: asked.question });
    }
    return null;
  } catch (error) {
    if (problemOf(error).code === "store_failed") throw error;
    return problemOf(error).code === "passphrase_needed" ? say("notVouchedFor", context.lang) : whyNot(context, error);
  }
}
