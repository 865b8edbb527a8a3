// Reads a schedule's work outside any transaction, and hands it to the one that starts it.

import { codeOf, NodeError, problemOf } from "../base/error.js";
import { startByHand, takeTime } from "../engine/schedule/fire.js";
import { type Prepared, stillOpen } from "../engine/schedule/start.js";
import { packFiles } from "../file/files.js";
import { readFiles } from "../file/queries.js";
import { findSchedule, getSchedule, getWork, scheduleFilesKey } from "../schedule/queries.js";
import { dueOf } from "../schedule/rules.js";
import type { Started } from "../schedule/types.js";
import { readSettings } from "../settings/queries.js";
import type { Job } from "../store/jobs.js";
import type { Context } from "./context.js";
import { withFileTexts } from "./file-texts.js";
import type { Done } from "./jobs/worker.js";

/** A fault that we have no name for may pass, so the time is tried this often before its start counts as failed. */
const MAX_TRIES = 3;

async function withWork<T>(context: Context, name: string, start: (prepared: Prepared) => Promise<T>): Promise<T> {
  const { work, files, limits } = await context.store.read(async (db) => {
    const work = await getWork(db, (await getSchedule(db, name)).name);
    const files = await readFiles(db, scheduleFilesKey(name), work.kind === "task" ? work.brief.files : work.files);
    return { work, files, limits: await readSettings(db) };
  });
  if (work.kind === "workflow") {
    const { loadWorkflow } = await import("../workflow/load.js");
    return start({ work, files, workflow: await loadWorkflow(work.text, work.file, work.parameters, limits) });
  }
  const { kind: _kind, peer, deadline, cameWithToken, ...terms } = work;
  const { blobs } = packFiles(files);
  const order = { ...terms, to: peer && `@${peer.id}`, taskId: null, blobs, fileTexts: null, deadlineMs: null };
  return withFileTexts(context, order, cameWithToken, (placed) => start({ order: placed, deadline }));
}

/** If it throws, the time is still due, and the worker tries the job again. */
export async function attendSchedule(context: Context, { subject: name, attempts }: Job): Promise<Done> {
  const { store, engine, world } = context;
  const schedule = await store.read((db) => findSchedule(db, name));
  if (!schedule || schedule.nextAtMs === null) return {};
  const due = dueOf(schedule, world.nowMs());
  if (!due) return { againAtMs: schedule.nextAtMs };
  const take = (start: Parameters<typeof takeTime>[3]): Promise<boolean> => engine.run(takeTime, schedule, due, start);
  const fail = (error: unknown): Promise<boolean> => {
    const mayPass = error instanceof NodeError ? codeOf(error) === "store_failed" : attempts < MAX_TRIES;
    return mayPass ? Promise.reject(error) : take(problemOf(error));
  };
  const startsNothing = due.timeMs === null || (await store.read((db) => stillOpen(db, schedule)));
  const isTaken = await (startsNothing ? take(null) : withWork(context, name, take).catch(fail));
  // A single round takes one time of each schedule, or a short interval could keep it from ending.
  return isTaken ? { stalled: true } : { againAtMs: world.nowMs() };
}

export async function startNow(
  context: Context,
  given: string,
): Promise<{ name: string; started: Started; open: Started | null }> {
  const schedule = await context.store.read((db) => getSchedule(db, given));
  const { name } = schedule;
  const done = await withWork(context, name, (prepared) => context.engine.run(startByHand, schedule, prepared));
  return done ? { name, ...done } : startNow(context, name);
}
