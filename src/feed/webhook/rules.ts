// When a delivery is tried again, and when a webhook rests or is disabled. The figures and the statuses are those
// of Standard Webhooks, under "Deliverability and reliability" and "Delivery success and failure".

import { randomBytes } from "node:crypto";
import { type Problem, problem } from "../../base/error.js";
import { writeJson } from "../../base/json/json.js";
import { sha256 } from "../../base/text.js";
import { type Backoff, backoffMs, DAY_MS, HOUR_MS, iso, MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { type Attempt, type Delivery, NOTICES, type Payload, type Webhook } from "./types.js";

/** After each failure in turn. They come to 75 hours. */
const PAUSES_MS = [5 * SECOND_MS, 5 * MINUTE_MS, ...[0.5, 2, 5, 10, 14, 20, 24].map((hours) => hours * HOUR_MS)];
/** A pause is up to this share shorter, which still leaves the three days. */
const JITTER = 0.04;
const TRIED_FOR_MS = 3 * DAY_MS;
const MAX_RETRY_AFTER_MS = DAY_MS;
/** Keeps a server that is down from being called once for each delivery that waits. */
const REST: Backoff = { firstMs: 5 * SECOND_MS, factor: 3, mostMs: 5 * MINUTE_MS };
/** These speak of the server, and not of the delivery. */
const OVERLOADED = [429, 502, 503, 504];
const GONE = 410;
/** A deployment or a restart at the other end is over by then. */
const REPORTED_AFTER_MS = 30 * MINUTE_MS;
/** With fewer, it may have been one delivery that the server cannot take, and each success would have that sent again. */
const FAILURES_OF_AN_OUTAGE = 3;

export const HEALTHY = { status: "ok", outage: null, restsUntilMs: 0 } as const;

/** The specification asks for 24 to 64 random bytes. */
export function newSecret(): string {
  return `whsec_${randomBytes(32).toString("base64")}`;
}

/** What a disabled webhook misses is logged as failed, so that it can be sent later. */
export function newDelivery(webhook: Webhook, payload: Payload, id: string, nowMs: number): Delivery {
  const { type, atMs, data, bareData } = payload;
  const bodyOf = (shown: Payload["data"]): string => writeJson({ type, timestamp: iso(atMs), data: shown });
  return {
    id,
    webhookId: webhook.id,
    messageId: payload.id ?? `msg_${id}`,
    type,
    atMs,
    body: bodyOf(data),
    bareBody: bareData ? bodyOf(bareData) : null,
    ...(webhook.status === "disabled" ? { status: "failed", dueAtMs: null } : { status: "pending", dueAtMs: nowMs }),
    attempts: 0,
    queuedAtMs: nowMs,
    failures: 0,
    latest: null,
  };
}

/** Both the days and the tries count, so that neither a laptop's sleep nor a burst of failures ends anything. */
function isExhausted(failures: number, sinceMs: number, nowMs: number): boolean {
  return failures > PAUSES_MS.length && nowMs - sinceMs >= TRIED_FOR_MS;
}

function askedUntilMs({ atMs, retryAtMs = 0 }: Attempt): number {
  return Math.min(retryAtMs, atMs + MAX_RETRY_AFTER_MS);
}

/** The jitter comes from the id, so that a simulation can be repeated. */
function pauseMs(id: string, failures: number): number {
  const share = Number.parseInt(sha256(`${id} ${failures}`).slice(0, 4), 16) / 0x10000;
  return Math.round((PAUSES_MS[failures - 1] ?? DAY_MS) * (1 - JITTER * share));
}

/** The delivery once it has been tried, if it is not to be tried again. */
export function concluded(delivery: Delivery, latest: Attempt): Delivery {
  const status = latest.problem ? "failed" : "delivered";
  return { ...delivery, status, dueAtMs: null, attempts: delivery.attempts + 1, latest };
}

const isDown = ({ httpStatus }: Attempt): boolean => httpStatus === null || OVERLOADED.includes(httpStatus);

/** A notice is of little use late. It keeps its place while the server is down, which the webhook's own rest paces. */
function againAtMs({ id, webhookId, dueAtMs }: Delivery, attempt: Attempt, failures: number): number {
  if (webhookId === NOTICES && isDown(attempt) && dueAtMs !== null) return dueAtMs;
  const pause = Math.min(pauseMs(id, failures), webhookId === NOTICES ? HOUR_MS : DAY_MS);
  return Math.max(attempt.atMs + pause, askedUntilMs(attempt));
}

export function deliveryAfter(delivery: Delivery, attempt: Attempt): Delivery {
  const [ended, failures] = [concluded(delivery, attempt), delivery.failures + 1];
  if (!attempt.problem || isExhausted(failures, delivery.queuedAtMs, attempt.atMs)) return ended;
  return { ...ended, status: "pending", dueAtMs: againAtMs(delivery, attempt, failures), failures };
}

/** Posts that were made side by side count as one, or a single bad moment would look like a long outage. */
function mostTelling(attempts: Attempt[]): Attempt | undefined {
  const longestFirst = attempts.toSorted((one, other) => askedUntilMs(other) - askedUntilMs(one));
  return (
    attempts.find(({ httpStatus }) => httpStatus === GONE) ??
    longestFirst.find((each) => isDown(each) || askedUntilMs(each) > each.atMs) ??
    attempts.find((each) => !each.problem) ??
    attempts[0]
  );
}

export function webhookAfter(webhook: Webhook, attempts: Attempt[]): Webhook {
  const attempt = mostTelling(attempts);
  if (!attempt?.problem) return attempt && webhook.outage ? { ...webhook, ...HEALTHY } : webhook;
  const { atMs, httpStatus, problem: why } = attempt;
  const earlier = webhook.outage ?? { sinceMs: atMs, failures: 0, isReported: false };
  const outage = { ...earlier, failures: earlier.failures + 1, problem: why };
  // The owner's notices may have no other way to say that they had stopped.
  const isDead = webhook.id !== NOTICES && (httpStatus === GONE || isExhausted(outage.failures, outage.sinceMs, atMs));
  const restMs = isDown(attempt) ? atMs + backoffMs(REST, outage.failures) : 0;
  return {
    ...webhook,
    status: isDead ? "disabled" : "failing",
    outage,
    restsUntilMs: Math.max(restMs, askedUntilMs(attempt)),
  };
}

/** What has waited through an outage need not wait out its own pause. */
export function hasRecovered(before: Webhook, after: Webhook): boolean {
  return after.status === "ok" && (before.outage?.failures ?? 0) >= FAILURES_OF_AN_OUTAGE;
}

export function troubleOf({ id, origin, status }: Webhook): Problem {
  return problem(status === "disabled" ? "webhook_disabled" : "webhook_failing", { id, origin });
}

/** What the owner must now hear of a webhook that has just been posted to, with the webhook as it then stands. */
export function reportOn(
  webhook: Webhook,
  hasLost: boolean,
  nowMs: number,
): { webhook: Webhook; trouble?: Problem; isFinal?: boolean } {
  const { id, origin, status, outage, restsUntilMs, lossReportedAtMs } = webhook;
  // A customer could otherwise cause any number of notices.
  if (webhook.addedBy === "customer") return { webhook };
  if (status === "disabled") return { webhook, trouble: troubleOf(webhook), isFinal: true };
  if (hasLost && (lossReportedAtMs === null || nowMs - lossReportedAtMs >= DAY_MS)) {
    const trouble = problem("webhook_gave_up", { id, origin });
    return { webhook: { ...webhook, lossReportedAtMs: nowMs }, trouble, isFinal: true };
  }
  if (!outage || outage.isReported || Math.max(nowMs, restsUntilMs) - outage.sinceMs < REPORTED_AFTER_MS)
    return { webhook };
  return { webhook: { ...webhook, outage: { ...outage, isReported: true } }, trouble: troubleOf(webhook) };
}
