// The node's health, and its metrics in Prometheus's text format. Anyone may ask for the first, so it names no address,
// path or cause. No label of the second holds a peer's, a customer's or a task's name.

import { countApprovals } from "../../approval/queries.js";
import { withTimeout } from "../../base/async.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import { balances } from "../../billing/ledger.js";
import { readMailbox } from "../../message/mailbox.js";
import { countMessages } from "../../message/queries.js";
import type { Context } from "../../runtime/context.js";
import type { Answer, Endpoint } from "../../runtime/endpoint.js";
import { mailAccount, readSettings } from "../../settings/queries.js";
import type { Jobs } from "../../store/jobs.js";
import type { Db } from "../../store/schema.js";
import { tallyTasks } from "../../task/queries.js";
import { STATUSES } from "../../task/task.js";

type Sample = [value: number, labels?: Record<string, string>];
type Family = [name: string, help: string, samples: Sample[]];

/** These come from the database, so every process of the node reports the same. */
async function gaugesOf(db: Db, queue: Jobs, nowMs: number): Promise<Family[]> {
  const [tasks, jobs, funds] = [await tallyTasks(db), await queue.backlog(db, nowMs), await balances(db)];
  const mailbox = await mailboxHealth(db, nowMs);
  const byStatus = ["requester", "provider"].flatMap((role) =>
    STATUSES.map(
      (status): Sample => [
        tasks.find((row) => row.role === role && row.status === status)?.count ?? 0,
        { role, status },
      ],
    ),
  );
  return [
    ["tasks", "Tasks, by role and status.", byStatus],
    ["jobs_due", "Jobs that are due and unclaimed.", jobs.map(({ kind, count }) => [count, { kind }])],
    [
      "jobs_late_seconds",
      "How long the oldest of them has waited.",
      jobs.map(({ kind, oldestMs }) => [(nowMs - oldestMs) / SECOND_MS, { kind }]),
    ],
    [
      "outbox_messages",
      "Messages that are not yet sent.",
      [[await countMessages(db, { states: ["queued", "sending"] })]],
    ],
    ["approvals_open", "Decisions that wait for the owner.", [[await countApprovals(db, { status: "open" })]]],
    [
      "funds",
      "AgentToken, by account.",
      Object.entries(funds).map(([name, micros]) => [fromMicros(micros), { account: name.replace("Micros", "") }]),
    ],
    [
      "mailbox_up",
      "1 while the mailbox is being read. Absent if there is none.",
      mailbox === "none" ? [] : [[Number(mailbox === "ok")]],
    ],
  ];
}

export class Metrics {
  readonly #context: Context;
  readonly #requests = new Map<string, Sample>();
  /** The library's own figures start timers, so a node that nobody scrapes never loads it. */
  #process: import("prom-client").Registry | null = null;

  constructor(context: Context) {
    this.#context = context;
  }

  counted(endpoint: Endpoint): Endpoint {
    const handle: Endpoint["handle"] = async (call) => {
      const answer = await endpoint.handle(call);
      const labels = { route: endpoint.path, status: String(answer.status) };
      const key = JSON.stringify(labels);
      this.#requests.set(key, [(this.#requests.get(key)?.[0] ?? 0) + 1, labels]);
      return answer;
    };
    return { ...endpoint, handle };
  }

  async give(): Promise<Answer> {
    const { store, world } = this.#context;
    const { Counter, collectDefaultMetrics, Gauge, Registry } = await import("prom-client");
    if (!this.#process) {
      this.#process = new Registry();
      collectDefaultMetrics({ register: this.#process });
    }
    const ours = new Registry();
    const declare = (Kind: typeof Counter | typeof Gauge, [name, help, samples]: Family): void => {
      if (samples.length === 0) return;
      const labelNames = Object.keys(samples[0]?.[1] ?? {});
      const metric = new Kind({ name: `errandry_${name}`, help, labelNames, registers: [ours] });
      for (const [value, labels = {}] of samples) metric.inc(labels, value);
    };
    for (const family of await store.read((db) => gaugesOf(db, store.jobs, world.nowMs()))) declare(Gauge, family);
    declare(Counter, ["http_requests_total", "Requests that this process has answered.", [...this.#requests.values()]]);
    const body = await Registry.merge([ours, this.#process]).metrics();
    return { status: 200, body, headers: { "Content-Type": ours.contentType, "Cache-Control": "no-store" } };
  }
}

/** Longer than any one command may take, so a sweep that is this late is not merely slow. */
const SWEEP_GRACE_MS = 15 * MINUTE_MS;

const READ_MS = 3 * SECOND_MS;

async function mailboxHealth(db: Db, nowMs: number): Promise<"ok" | "failing" | "none"> {
  if (!(await mailAccount.read(db))) return "none";
  const { failure, sweptAtMs } = await readMailbox(db);
  const dueMs = sweptAtMs + (await readSettings(db)).mailPollSeconds * SECOND_MS;
  return failure || nowMs > dueMs + SWEEP_GRACE_MS ? "failing" : "ok";
}

export async function giveHealth({ store, world }: Context, draining?: AbortSignal): Promise<Answer> {
  const reading = store.read((db) => mailboxHealth(db, world.nowMs()));
  const mailbox = await withTimeout(READ_MS, reading, "unknown");
  const database = mailbox === "unknown" || store.isFailing() ? "failing" : "ok";
  const status = draining?.aborted ? "draining" : database === "failing" || mailbox === "failing" ? "failing" : "ok";
  return {
    status: status === "ok" ? 200 : 503,
    body: { status, database, mailbox },
    headers: { "Cache-Control": "no-store" },
  };
}
