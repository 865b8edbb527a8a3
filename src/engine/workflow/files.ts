// A run's files: those that it was given, those that its steps made, and the text that it was read from.

import { NodeError } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { excessOf, packFiles } from "../../file/files.js";
import { addBlobs, readFiles } from "../../file/queries.js";
import type { FileInfo, FileText, GivenFile } from "../../file/types.js";
import { readSettings } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { getTask } from "../../task/queries.js";
import { filesKeyOf, getSpec, getStep, moveStep } from "../../workflow/queries.js";
import { currentTries, RUN_FILES } from "../../workflow/rules.js";
import type { Run, RunSource, StepSpec, StepState } from "../../workflow/types.js";
import type { UnitOfWork } from "../unit.js";
import { itemsOf } from "./inputs.js";
import { putStepJob } from "./record.js";

/** Files, and the key that their bytes are stored under. */
export interface StoredFiles {
  key: string;
  files: FileInfo[];
}

/** Gives its hash. */
export async function saveSource(tx: Db, runId: string, source: RunSource): Promise<string> {
  const bytes = Buffer.from(JSON.stringify(source));
  const hash = sha256(bytes);
  await addBlobs(tx, filesKeyOf(runId), new Map([[hash, bytes]]));
  return hash;
}

export async function sourceOf(db: Db, { id, source }: Run): Promise<RunSource | null> {
  const [stored] = await readFiles(db, filesKeyOf(id), source ? [{ name: "", sizeBytes: 0, sha256: source }] : []);
  return stored ? JSON.parse(Buffer.from(stored.bytes).toString()) : null;
}

/** Those of a completed step's result, or of its items' results. */
export async function filesOfStep(db: Db, state: StepState): Promise<StoredFiles[]> {
  if (state.status !== "completed" || state.byHand) return [];
  const found: StoredFiles[] = [];
  for (const item of await itemsOf(db, state)) found.push(...(await filesOfStep(db, item)));
  const key = currentTries(state).at(-1)?.taskKey;
  return key ? [{ key, files: (await getTask(db, key)).result?.files ?? [] }] : found;
}

/** What its `filesFrom` gives a step. More than one task may have is refused before any is read. */
export async function filesFor(db: Db, run: Run, { filesFrom = [] }: StepSpec): Promise<GivenFile[]> {
  if (filesFrom.length === 0) return [];
  const stored: StoredFiles[] = [];
  for (const id of filesFrom) {
    if (id === RUN_FILES) stored.push({ key: filesKeyOf(run.id), files: run.files ?? [] });
    else stored.push(...(await filesOfStep(db, await getStep(db, { runId: run.id, id }))));
  }
  const excess = excessOf(
    stored.flatMap(({ files }) => files),
    await readSettings(db),
  );
  if (excess) throw new NodeError(excess);
  const given: GivenFile[] = [];
  for (const { key, files } of stored) given.push(...(await readFiles(db, key, files)));
  // Two steps may each have made a file of the same name.
  const { files } = packFiles(given);
  return given.map(({ bytes }, index) => ({ name: files[index]?.name ?? "", bytes }));
}

const digestOf = (files: FileInfo[]): string => sha256(JSON.stringify(files));

/** Null unless the text of these very files has been read. */
export function textsFor({ fileTexts }: StepSpec, files: FileInfo[]): FileText[] | null {
  return fileTexts?.of === digestOf(files) ? fileTexts.texts : null;
}

/** For a peer that takes no files. Reading a document takes too long for a transaction, so the step's job does it. */
export async function awaitTexts(unit: UnitOfWork, state: StepState): Promise<void> {
  await moveStep(unit.db, state, { ...state, status: "running", waitingFor: "files" });
  await putStepJob(unit, state, unit.nowMs);
}

export async function takeTexts(
  unit: UnitOfWork,
  state: StepState,
  files: GivenFile[],
  texts: FileText[],
): Promise<void> {
  const spec = { ...(await getSpec(unit.db, state)), fileTexts: { of: digestOf(packFiles(files).files), texts } };
  await moveStep(unit.db, state, { ...state, status: "ready", waitingFor: null }, { spec });
}
