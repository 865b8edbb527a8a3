// Two nodes under a stream of tasks, in real processes that can be killed at any moment.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, vi } from "vitest";
import { openNode } from "../../src/index.js";
import { eventually } from "../support/scratch.js";

/** Keeps one `serve` going, and starts it again when it is killed. */
export async function supervised(user) {
  let serving = await user.serve();
  return {
    async kill() {
      const { code } = await serving.stop("SIGKILL");
      expect(code, `it was still running: ${serving.seen.stderr.slice(-500)}`).toBeNull();
      serving = await user.serve();
    },
    log: () => serving.seen.stderr,
  };
}

export async function watch({ home, databaseUrl }) {
  const node = await openNode({ home, databaseUrl, lang: "en" });
  onTestFinished(() => node.close());
  return node;
}

/** The long rounds use far more than a day's. */
export async function liftAllowances(provider) {
  for (const allowance of ["maxTokensPerPeerPerDay", "maxTokensPerDay", "maxPeerBalance"])
    await provider.config.set(allowance, 1e9);
}

/** Delegates until it is stopped. A task counts as acknowledged once its call has returned. */
export async function startLoad(alice, bob, pauseMs) {
  const [requester, provider] = [await watch(alice), await watch(bob)];
  await requester.ledger.topup(1_000_000);
  await liftAllowances(provider);
  const acknowledged = [];
  let isOver = false;
  const running = (async () => {
    while (!isOver) {
      await requester.delegate({ to: "Bob", description: `Task ${acknowledged.length}` }).then(
        ({ taskId }) => acknowledged.push(taskId),
        ({ code }) => expect(code).toBe("store_failed"),
      );
      await sleep(pauseMs);
    }
  })();
  const stop = () => {
    isOver = true;
    return running;
  };
  onTestFinished(stop);
  return { requester, provider, acknowledged, stop };
}

/** Waits for the nodes to come to rest, and checks every task and every amount on both sides. */
export async function expectNothingLost({ requester, provider, acknowledged, stop }, jobs) {
  await stop();
  await vi.waitFor(
    async () => {
      const [ours, theirs] = [await requester.status(), await provider.status()];
      expect([ours.openTasks.requester, ours.held, ours.outbox.waiting, theirs.outbox.waiting]).toEqual([0, 0, 0, 0]);
      expect(theirs.totalEarned).toBe(ours.totalSpent);
    },
    { timeout: 600_000, interval: 500 },
  );
  const byId = async (node) => new Map((await node.tasks.list({ limit: 1e6 })).map((task) => [task.taskId, task]));
  const [asked, done] = [await byId(requester), await byId(provider)];
  expect(acknowledged.filter((id) => !asked.has(id))).toEqual([]);
  const starts = new Set(jobs().map(({ taskId, attempt }) => `${taskId} ${attempt}`));
  expect(starts.size, "no attempt was started twice").toBe(jobs().length);
  for (const [id, { status, result, bill }] of asked) {
    const other = done.get(id);
    expect([other?.status, other?.result?.content, other?.bill?.paidAmount], id).toEqual([
      status,
      result?.content,
      bill?.paidAmount,
    ]);
    // The one way to fail here is to have had the runner killed three times.
    expect(status === "completed" ? bill.paidAmount : other.attempt, id).toBe(status === "completed" ? 0.062808 : 3);
  }
  const completed = [...asked.values()].filter(({ status }) => status === "completed").length;
  for (const node of [requester, provider]) {
    const payments = (await node.ledger.show({ limit: 1e6 })).transactions.filter(({ taskId }) => taskId);
    expect([payments.length, new Set(payments.map(({ taskId }) => taskId)).size]).toEqual([completed, completed]);
    expect([await node.ledger.verify(), await node.audit.verify()]).toMatchObject([{ ok: true }, { ok: true }]);
  }
  const restarted = [...done.values()].filter(({ attempt }) => attempt > 1).length;
  return { tasks: asked.size, completed, restarted };
}

/** Waits until the load has got this many more tasks paid. */
export async function progress({ requester }, count) {
  const completed = async () => (await requester.tasks.list({ status: "completed", limit: 1e6 })).length;
  const target = (await completed()) + count;
  await eventually(async () => expect(await completed()).toBeGreaterThanOrEqual(target));
}
