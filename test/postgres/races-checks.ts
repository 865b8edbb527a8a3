// What must hold after any race. The checks are soft, so that a failure shows all that went wrong.

import { expect } from "vitest";
import { psql } from "../support/postgres.js";
import { eventually } from "../support/scratch.js";

const ENDINGS = ["result_ok", "completed", "failed", "timeout", "rejected", "cancelled"];
const ONCE_FOR_A_TASK = [["created", "received"], ["in_progress"], ENDINGS, ["settled"]];

export const micros = (amount) => Math.round(amount * 1e6);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
const repeated = (values) => values.filter((value, index) => values.indexOf(value) !== index);

const rowsOf = ({ databaseUrl }, table) =>
  JSON.parse(
    psql(
      databaseUrl,
      "set errandry.reader = node",
      `select coalesce(json_agg(each order by seq), '[]') from errandry.${table} each`,
    ),
  );

/** The highest that a running total gets. */
function peakOf(changes) {
  let total = 0;
  return Math.max(0, ...changes.map((change) => (total += change)));
}

async function checkFunds({ node }, transfers, tasks) {
  for (const account of ["available", "held"]) {
    const taken = transfers.map(({ source, target, amountMicros }) =>
      source === account ? amountMicros : target === account ? -amountMicros : 0,
    );
    expect.soft(peakOf(taken), `${account} funds are never below zero`).toBe(0);
  }
  const billed = tasks.filter(({ role, bill }) => role === "requester" && bill);
  const wrong = billed.filter(({ bill, status }) => (bill.status === "approved") !== (status === "completed"));
  expect.soft(wrong, "a bill is paid if its task was completed, and only then").toEqual([]);
  expect.soft((await node.ledger.show()).held, "no hold is left").toBe(0);
  expect.soft(await node.ledger.verify(), "the ledger verifies").toMatchObject({ ok: true });
}

async function checkRuns({ node }, transfers, events) {
  const runIds = (await node.workflows.list()).map(({ runId }) => runId);
  for (const runId of runIds) {
    const { budget, held, paid } = await node.workflows.show(runId);
    const keys = new Set(events.filter((event) => event.runId === runId).map(({ taskKey }) => taskKey));
    const changes = transfers
      .filter(({ taskKey }) => taskKey && keys.has(taskKey))
      .map(({ type, amountMicros }) => (type === "release" ? -amountMicros : amountMicros));
    expect.soft(peakOf(changes), "a run never holds and pays more than its budget").toBeLessThanOrEqual(micros(budget));
    expect.soft([held, micros(paid)], "a run's figures are the journal's").toEqual([0, sum(changes)]);
  }
  const ended = events.filter(({ name }) => name === "step_completed").map(({ runId, stepId }) => `${runId} ${stepId}`);
  expect.soft(repeated(ended), "no step is completed twice").toEqual([]);
  return runIds;
}

export async function checkRace(race) {
  const { node, place, jobs, letters, followed } = race;
  const [transfers, events] = [rowsOf(place, "transfers"), rowsOf(place, "events")];
  const tasks = await node.tasks.list({ limit: 1000 });
  await checkFunds(race, transfers, tasks);
  const ids = [...(await checkRuns(race, transfers, events)), ...tasks.map(({ taskId }) => taskId)];
  const numbers = ids.flatMap((id) => /^(?:task|run)-\d{8}-\d+/.exec(id) ?? []);
  expect.soft(repeated(numbers), "no number is given twice").toEqual([]);
  expect.soft(repeated(jobs.map(({ taskId }) => taskId)), "no task is run twice").toEqual([]);
  const requests = letters.filter(({ messageType }) => messageType === "task_request");
  expect.soft(repeated(requests.map(({ taskId }) => taskId)), "no request is sent twice").toEqual([]);
  for (const names of ONCE_FOR_A_TASK) {
    const keys = events.filter(({ name }) => names.includes(name)).map(({ taskKey }) => taskKey);
    expect.soft(repeated(keys), `a task has one event of ${names}`).toEqual([]);
  }
  const faults = events.filter(({ name }) => ["job_failed", "message_unreadable", "failed"].includes(name));
  expect.soft(faults, "nothing fails").toEqual([]);
  expect.soft(await node.audit.verify(), "the audit chain verifies").toMatchObject({ ok: true });
  const seqs = events.map(({ seq }) => seq);
  await eventually(() => expect(followed.at(-1), "the reader keeps up").toBeGreaterThanOrEqual(seqs.at(-1)));
  const seen = followed.filter((seq) => seq <= seqs.at(-1));
  expect.soft(seen, "a reader of the feed sees each event once, in order").toEqual(seqs);
}
