// The payload of a statement. All of it is from its sender's side.

import { z } from "zod";
import type { Json, JsonObject } from "../../../base/json/json.js";
import { shaped } from "../../../base/schema/shape.js";
import { iso } from "../../../base/time.js";
import { fromMicros, MAX_AMOUNT, toMicros } from "../../../billing/amount.js";
import { MAX_ENTRIES } from "../../../billing/statement.js";
import type { Mark, Statement } from "../../../billing/types.js";
import { time } from "../../fields.js";
import { WIRE_NAMES } from "./names.js";

const TYPES = ["statement_request", "statement"] as const;

const signed = z
  .number()
  .min(-MAX_AMOUNT)
  .max(MAX_AMOUNT)
  .transform((amount) => (amount < 0 ? 0 - toMicros(amount) : toMicros(amount)));
const count = z.int().min(0);
const taskId = z.string().max(200);

const mark = z
  .object({ offeredAt: time, myCount: count, yourCount: count, net: signed })
  .transform(
    ({ offeredAt, myCount, yourCount, net }): Mark => ({
      atMs: offeredAt,
      ours: myCount,
      theirs: yourCount,
      netMicros: net,
    }),
  )
  .nullable()
  .default(null);

const entry = z
  .object({ taskId, role: z.enum(["requester", "provider"]), amount: signed })
  .transform(({ amount, ...task }) => ({ ...task, amountMicros: amount }));

const schema = z.object({
  asOf: time,
  answers: time.nullable().default(null),
  count,
  net: signed,
  since: mark,
  tasks: z.array(entry).max(MAX_ENTRIES).nullable(),
  open: z.array(taskId).max(MAX_ENTRIES).default([]),
  settled: mark,
  offer: mark,
});

/** Null if the message is of another type. */
export function readStatement(messageType: Json | undefined, payload: Json): Statement | null {
  const type = TYPES.find((each) => WIRE_NAMES[each].messageType === messageType);
  if (!type) return null;
  const { asOf, answers, net, tasks, ...same } = shaped(schema, payload, "payload");
  return { ...same, type, atMs: asOf, answersMs: answers, netMicros: net, entries: tasks };
}

function writeMark(given: Mark | null): Json {
  if (!given) return null;
  return { offeredAt: iso(given.atMs), myCount: given.ours, yourCount: given.theirs, net: fromMicros(given.netMicros) };
}

export function statementPayload({
  atMs,
  answersMs,
  count,
  netMicros,
  entries,
  open,
  ...marks
}: Statement): JsonObject {
  return {
    asOf: iso(atMs),
    answers: answersMs === null ? null : iso(answersMs),
    count,
    net: fromMicros(netMicros),
    since: writeMark(marks.since),
    tasks: entries?.map(({ amountMicros, ...task }) => ({ ...task, amount: fromMicros(amountMicros) })) ?? null,
    open,
    settled: writeMark(marks.settled),
    offer: writeMark(marks.offer),
  };
}
