// Tasks and payments over time.

import { fail } from "../../base/error.js";
import { DAY_MS, HOUR_MS, iso, parseTime } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import { paymentsOverTime } from "../../billing/ledger.js";
import type { Context } from "../../runtime/context.js";
import { countOverTime } from "../../task/browse.js";
import { FAILED_STATUSES, OPEN_STATUSES } from "../../task/task.js";
import type { Period } from "../../view/shapes/index.js";

const MAX_PERIODS = 400;

/** From `since` until now, oldest first. */
export function viewActivity({ store, world }: Context, since: string, step: "hour" | "day"): Promise<Period[]> {
  const [sinceMs, stepMs] = [parseTime(since, "local"), step === "hour" ? HOUR_MS : DAY_MS];
  const length = sinceMs === null ? 0 : Math.floor((world.nowMs() - sinceMs) / stepMs) + 1;
  if (sinceMs === null || length < 1 || length > MAX_PERIODS) fail("period_invalid", { most: MAX_PERIODS });
  return store.scan(async (db) => {
    const tasks = await countOverTime(db, sinceMs, stepMs);
    const payments = await paymentsOverTime(db, sinceMs, stepMs);
    return Array.from({ length }, (_, index) => {
      const own = tasks.filter(({ bucket }) => bucket === index);
      const count = (field: "role" | "status", ...values: string[]): number =>
        own.reduce((sum, row) => (values.includes(row[field]) ? sum + row.count : sum), 0);
      const paid = (type: string): number =>
        payments.find((row) => row.bucket === index && row.type === type)?.micros ?? 0;
      return {
        start: iso(sinceMs + index * stepMs),
        sent: count("role", "requester"),
        received: count("role", "provider"),
        open: count("status", ...OPEN_STATUSES),
        completed: count("status", "completed"),
        failed: count("status", ...FAILED_STATUSES),
        cancelled: count("status", "cancelled"),
        earned: fromMicros(paid("earn") - paid("refund_out")),
        spent: fromMicros(paid("spend") - paid("refund_in")),
      };
    });
  });
}
