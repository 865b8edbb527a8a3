// What the files of a workspace of the protocol's own scripts have in common. People and models edit these by hand.

import { z } from "zod";
import type { JsonObject } from "../../../base/json.js";
import { shaped } from "../../../base/shape.js";
import { CURRENCY, toMicros } from "../../../billing/amount.js";
import type { BillLines } from "../../../billing/types.js";
import { figure, flag, orBlank, readMargin } from "../../fields.js";

export const text = z.string().nullish();
export const micros = figure.transform(toMicros);
export const lowerCase = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (typeof value === "string" ? value.trim().toLowerCase() : value), schema);

const linesSchema = z.object({
  tokenCount: orBlank(figure),
  ratePerKToken: orBlank(figure),
  baseCost: orBlank(figure),
  profitAmount: orBlank(figure),
  totalAmount: orBlank(figure),
  currency: text,
  estimated: flag.nullish(),
  description: text,
});

export function readLines(record: JsonObject, root: string): BillLines {
  const { currency, estimated, ...rest } = shaped(linesSchema, record, root);
  return {
    tokenCount: rest.tokenCount ?? null,
    ratePerKToken: rest.ratePerKToken ?? null,
    baseCost: rest.baseCost ?? null,
    profitAmount: rest.profitAmount ?? null,
    profitMargin: readMargin(record.profitMargin, `${root}.profitMargin`),
    totalAmount: rest.totalAmount ?? null,
    currency: currency ?? CURRENCY,
    estimated: estimated ?? false,
    description: rest.description ?? null,
  };
}
