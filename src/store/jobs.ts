// The job queue. A job is put inside the transaction that calls for it, and done afterwards under a lease. There is at
// most one job for each kind and subject, so putting it again only reschedules it.

import type { World } from "../base/world.js";
import type { Db } from "./schema.js";

export const JOB_KINDS = [
  "send",
  "run",
  "acknowledge",
  "timer",
  "expire",
  "prune",
  "notify",
  "workflow",
  "follow",
  "step",
  "webhook",
  "schedule",
  "progress",
] as const;
export type JobKind = (typeof JOB_KINDS)[number];

export interface JobName {
  kind: JobKind;
  subject: string;
}

export interface NewJob extends JobName {
  /** Jobs that one slow party could hold up share a group, and only so many of a group run at once. */
  group: string;
  dueAtMs: number;
}

export interface Job extends NewJob {
  /** How often it has been claimed since it was put. */
  attempts: number;
}

/** A worker's capacity: how many jobs it takes, and which. */
export interface Capacity {
  /** In this worker. */
  most: number;
  /** In all the node's workers together. */
  mostOfGroup?: number;
  /** The only groups to take. */
  groups?: readonly string[];
  /** The jobs that it is working on already. */
  running?: readonly Job[];
  /** Subjects to leave alone. */
  skipping?: readonly string[];
}

/** One worker's handle on the queue. */
export interface JobQueue {
  /** A cheap check of which kinds are worth claiming. A claim of any other kind would find nothing. */
  kindsDue(): Promise<readonly JobKind[]>;
  /** Leases the due jobs that there is room for, oldest first. */
  claim(kind: JobKind, room: Capacity): Promise<Job[]>;
  /**
   * Leases a job that `tx` has put, with that transaction, if fewer than `most` of its kind are running and no other is
   * waiting. It may always decline. `outcome` resolves once the transaction has ended, in whatever way.
   */
  claimWithin(tx: Db, name: JobName, most: number, outcome: Promise<unknown>): Promise<Job | null>;
  /** Moves a job that is running to another group. Gives false, and leaves it, if that has `most` running already. */
  regroup(job: Job, group: string, most: number): Promise<boolean>;
  /** Extends the lease. False means that the job was cancelled, or has passed to another worker. */
  renew(job: Job): Promise<boolean>;
  /** Removes the job, or with `againAtMs` keeps it for another try. One that was put again meanwhile stays as put. */
  finish(job: Job, againAtMs?: number): Promise<void>;
}

export interface Backlog {
  kind: string;
  count: number;
  oldestMs: number;
}

export interface Jobs {
  put(tx: Db, job: NewJob, nowMs: number): Promise<void>;
  cancel(tx: Db, name: JobName): Promise<void>;
  has(db: Db, name: JobName): Promise<boolean>;
  /** By kind: the jobs that are due and unclaimed. */
  backlog(db: Db, nowMs: number): Promise<Backlog[]>;
  queue(world: World): JobQueue;
}
