// The job of a step that has no task: it times a question out, or reads the text of the step's files.

import { NodeError } from "../../base/error.js";
import { filesFor, takeTexts } from "../../engine/workflow/files.js";
import { proceed } from "../../engine/workflow/proceed.js";
import { timeQuestionOut } from "../../engine/workflow/questions.js";
import { textsOf } from "../../file/text.js";
import type { GivenFile } from "../../file/types.js";
import { readRunners } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { getRun, getSpec, getStep } from "../../workflow/queries.js";
import type { Context } from "../context.js";
import type { Done } from "./worker.js";

/** If they can no longer be had, the step's next start says why. */
async function filesToRead(db: Db, key: { runId: string; id: string }): Promise<GivenFile[]> {
  if ((await getStep(db, key)).waitingFor !== "files") return [];
  return filesFor(db, await getRun(db, key.runId), await getSpec(db, key)).catch((error: unknown) =>
    error instanceof NodeError && error.code.startsWith("files_") ? [] : Promise.reject(error),
  );
}

export async function attendStep(context: Context, subject: string, signal: AbortSignal): Promise<Done> {
  const { store, engine, world, home } = context;
  const [runId = "", id = ""] = subject.split(" ");
  const files = await store.read((db) => filesToRead(db, { runId, id }));
  // An agent's file may be anybody's.
  const needsSandbox = files.length > 0 && (await store.read(readRunners))[0].sandbox !== false;
  const texts = files.length > 0 ? await textsOf(files, { hidden: [home], needsSandbox, signal }) : [];
  if (signal.aborted) return { againAtMs: world.nowMs() };
  await engine.runConcurrently(async (unit) => {
    const run = await getRun(unit.db, runId);
    const state = await getStep(unit.db, { runId, id });
    if (state.waitingFor === "files") await takeTexts(unit, state, files, texts);
    else if (state.waitingFor === "answer") await timeQuestionOut(unit, run, state);
    else return;
    await proceed(unit, runId);
  });
  return {};
}
