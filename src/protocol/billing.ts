// A bill and a dispute, which agent-network and A2A's billing extension write alike.

import { z } from "zod";
import type { Json } from "../base/json/json.js";
import { shaped } from "../base/schema/shape.js";
import { CURRENCY, MAX_AMOUNT } from "../billing/amount.js";
import type { BillOnWire } from "../message/types.js";
import { object, remark } from "./fields.js";

export const amount = z.number().min(0).max(MAX_AMOUNT);
export const billNumber = z.int().min(1).max(1000).nullable().default(null);

/** A figure that is no number does not make the message unreadable. It makes the bill disputed. */
export const figure = z.number().nullable().catch(null);

const count = z.int().min(0).optional().catch(undefined);

export const bill = z
  .object({
    number: billNumber.catch(null),
    tokenCount: figure,
    ratePerKToken: figure,
    baseCost: figure,
    profitAmount: figure,
    profitMargin: figure,
    subcontracted: figure.optional(),
    totalAmount: figure,
    signed: object.optional().catch(undefined),
    currency: remark,
    estimated: z.boolean().catch(false),
    inputTokens: count,
    cachedTokens: count,
    outputTokens: count,
    countedBy: z.enum(["meter", "report", "estimate"]).optional().catch(undefined),
    description: remark,
  })
  .transform(
    ({
      number,
      signed,
      subcontracted,
      currency,
      countedBy,
      inputTokens = -1,
      cachedTokens = 0,
      outputTokens = -1,
      ...lines
    }): BillOnWire => {
      // Parts that do not make up the count explain nothing, and are not shown.
      const addsUp =
        cachedTokens <= inputTokens && outputTokens >= 0 && inputTokens + outputTokens === lines.tokenCount;
      const counting = { ...(addsUp && { inputTokens, cachedTokens, outputTokens }), ...(countedBy && { countedBy }) };
      const passedOn = subcontracted !== undefined && subcontracted !== 0 && { subcontracted };
      return {
        number,
        lines: { ...lines, ...counting, ...passedOn, currency: currency ?? CURRENCY },
        ...(signed && { signed }),
      };
    },
  );

export function readBill(payload: Json): BillOnWire {
  return shaped(bill, payload, "payload");
}

export const dispute = z.object({
  reason: remark.transform((reason) => reason ?? ""),
  disputedField: remark,
  expectedValue: remark,
  actualValue: remark,
});
