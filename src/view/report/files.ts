// A run's files: those that it was given, and those of the results that its report is made of.

import { filesOfStep } from "../../engine/workflow/files.js";
import { numberedName } from "../../file/files.js";
import { pictureTypeOf } from "../../file/pictures.js";
import { readFiles } from "../../file/queries.js";
import type { Db } from "../../store/schema.js";
import { filesKeyOf, listSteps } from "../../workflow/queries.js";
import { itemsByList } from "../../workflow/rules.js";
import type { Run, StepState } from "../../workflow/types.js";
import type { ReportFile } from "../shapes/index.js";

/** With the key that its bytes are stored under. */
export type StoredFile = Omit<ReportFile, "pictureType"> & { key: string };

/** Gives each name in turn one that none before it has, in any case, as `packFiles` does for a task's few. */
export function numberer(): (name: string) => string {
  const [taken, counts] = [new Set<string>(), new Map<string, number>()];
  return (name) => {
    let number = counts.get(name.toLowerCase()) ?? 1;
    while (taken.has(numberedName(name, number).toLowerCase())) number++;
    counts.set(name.toLowerCase(), number);
    taken.add(numberedName(name, number).toLowerCase());
    return numberedName(name, number);
  };
}

/** In the order of the steps. A list has those of its completed items, whatever becomes of the others. */
export async function storedFilesOf(db: Db, run: Run, given?: StepState[]): Promise<StoredFile[]> {
  const states = given ?? (await listSteps(db, { runId: run.id }));
  const lists = itemsByList(states);
  const makers = states.flatMap((state) => (state.itemOf || state.byHand ? [] : (lists.get(state.id) ?? [state])));
  const groups = [{ stepId: null as string | null, key: filesKeyOf(run.id), files: run.files ?? [] }];
  for (const maker of makers)
    for (const each of await filesOfStep(db, maker)) groups.push({ ...each, stepId: maker.id });
  const unique = numberer();
  return groups.flatMap(({ files, ...place }) =>
    files.map(({ name, sizeBytes, sha256 }) => ({ name, uniqueName: unique(name), sizeBytes, sha256, ...place })),
  );
}

export async function viewFiles(db: Db, run: Run, states?: StepState[]): Promise<ReportFile[]> {
  const files: ReportFile[] = [];
  for (const { key, ...file } of await storedFilesOf(db, run, states))
    files.push({ ...file, pictureType: await pictureTypeOf(db, key, file.sha256) });
  return files;
}

export async function bytesOf(db: Db, file: StoredFile): Promise<Uint8Array> {
  return (await readFiles(db, file.key, [file]))[0]?.bytes ?? new Uint8Array();
}
