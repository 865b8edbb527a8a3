// The cost tree. A provider that has hired, or was hired as a subcontractor, signs its bill apart from any message, with
// the signed bills that it has paid inside it. Those hold figures, names and keys, and no word of any task.
// docs/protocol.md defines the format.

import { z } from "zod";
import { type Problem, problem } from "../base/error.js";
import { isObject, type JsonObject } from "../base/json/json.js";
import { sign, verify } from "../base/jws.js";
import { readName } from "../base/names.js";
import type { Chain } from "../task/types.js";
import { formatMicros, fromMicros, inDigits, MAX_AMOUNT, toMicros } from "./amount.js";
import { checkBill, FIGURES, NO_TERMS } from "./check.js";
import type { Bill, BillLines, CostNode, Dispute, Hired, Micros } from "./types.js";

const BILL = "errandry/v1 bill";
const APPROVAL = "errandry/v1 approval";

/** The levels of subtasks under one task. */
export const MAX_DEPTH = 10;
/** Of a signed bill as JSON. It is some two hundred subtasks, and checking them holds up a transaction. */
const MAX_LENGTH = 200_000;
/** What one subtask adds around its own signed bill, at most. */
const ENTRY_LENGTH = 500;

/** Which task a bill is for, whose subtask that is, and in which chain. */
type Binding = Pick<Chain, "reference" | "parentReference" | "rootReference">;

/** What binds a task's subtasks to it. Without the root, a hirer could put an old bill under a made-up task of its own. */
export function below({ reference, rootReference = reference }: Binding): Omit<Binding, "reference"> {
  return { parentReference: reference, rootReference };
}

const amount = z.number().min(0).max(MAX_AMOUNT);
const document = z.custom<JsonObject>(isObject);
const name = z.string().transform((given) => readName(given) ?? "?");

const billShape = z.object({
  statement: z.literal(BILL),
  agentName: name,
  key: z.string(),
  reference: z.string(),
  parentReference: z.string().optional(),
  rootReference: z.string().optional(),
  tokenCount: z.number(),
  ratePerKToken: amount,
  baseCost: amount,
  profitAmount: amount,
  profitMargin: amount,
  subcontracted: amount,
  totalAmount: amount,
  currency: z.string(),
  subtasks: z.array(
    z.union([
      z.object({ bill: document, approval: document }),
      z.object({ agentName: name, amount, bill: z.undefined().optional() }),
    ]),
  ),
  sig: z.string(),
});

const approvalShape = z.object({ statement: z.literal(APPROVAL), billSig: z.string(), approvedAmount: amount });

type SignedBill = z.infer<typeof billShape>;

const readSigned = (signed: JsonObject | undefined): SignedBill | undefined => billShape.safeParse(signed).data;

export interface Biller {
  agentId: string;
  agentName: string;
  publicKey: string;
  /** A JWK, as JSON text. */
  privateKey: string;
}

/** The bill as its own document, with an approval for each signed bill that it passes on. */
export function signBill(lines: BillLines, binding: Binding, hired: readonly Hired[], biller: Biller): JsonObject {
  const { agentId, agentName, publicKey: key, privateKey } = biller;
  const { reference, parentReference, rootReference } = binding;
  const entryOf = ({ agentName, paidMicros, signed: bill }: Hired): JsonObject => {
    const approvedAmount = fromMicros(paidMicros);
    if (!bill) return { agentName, amount: approvedAmount };
    return { bill, approval: sign({ statement: APPROVAL, billSig: bill.sig ?? "", approvedAmount }, privateKey) };
  };
  const figures = Object.fromEntries(FIGURES.map((field) => [field, lines[field] ?? 0]));
  const whose = {
    agentId,
    agentName,
    key,
    reference,
    ...(parentReference && { parentReference }),
    ...(rootReference && { rootReference }),
  };
  return sign(
    { statement: BILL, ...whose, ...figures, currency: lines.currency, subtasks: hired.map(entryOf) },
    privateKey,
  );
}

/** The subtasks that a signed bill lists, as far as they can be read. */
export function hiredIn(signed: JsonObject | undefined): Hired[] {
  return (readSigned(signed)?.subtasks ?? []).map((entry) =>
    entry.bill
      ? {
          agentName: readSigned(entry.bill)?.agentName ?? "?",
          paidMicros: toMicros(approvalShape.safeParse(entry.approval).data?.approvedAmount ?? 0),
          signed: entry.bill,
        }
      : { agentName: entry.agentName, paidMicros: toMicros(entry.amount) },
  );
}

/** What is passed on at cost: the subtasks that have a signed bill. */
export function subcontractedMicros(hired: readonly Hired[]): Micros {
  return hired.reduce((sum, { signed, paidMicros }) => (signed ? sum + paidMicros : sum), 0);
}

/** `seen` gains each bill of the tree. */
function faultIn(signed: JsonObject, binding: Partial<Binding>, depth: number, seen: Set<string>): Problem | null {
  const bill = readSigned(signed);
  if (!bill) return problem("tree_malformed");
  const blanks = { agent: bill.agentName };
  if (depth > MAX_DEPTH) return problem("tree_too_large");
  if (!verify(signed, bill.key)) return problem("tree_signature_wrong", blanks);
  const isBound =
    bill.reference === (binding.reference ?? bill.reference) &&
    bill.parentReference === binding.parentReference &&
    bill.rootReference === binding.rootReference;
  if (!isBound) return problem("tree_of_other_task", blanks);
  const id = `${bill.key} ${bill.reference}`;
  if (seen.has(id)) return problem("tree_bill_twice", blanks);
  seen.add(id);
  if (checkBill({ ...bill, estimated: false, description: null }, NO_TERMS))
    return problem("tree_miscalculated", blanks);
  let paidMicros = 0;
  for (const entry of bill.subtasks) {
    if (!entry.bill) continue;
    const fault = faultIn(entry.bill, below(bill), depth + 1, seen);
    if (fault) return fault;
    const approval = approvalShape.safeParse(entry.approval).data;
    if (!approval || approval.billSig !== entry.bill.sig || !verify(entry.approval, bill.key))
      return problem("tree_approval_wrong", blanks);
    if (approval.approvedAmount > Number(entry.bill.totalAmount)) return problem("tree_miscalculated", blanks);
    paidMicros += toMicros(approval.approvedAmount);
  }
  if (paidMicros === toMicros(bill.subcontracted)) return null;
  return problem("tree_sum_wrong", {
    ...blanks,
    claimed: inDigits(bill.subcontracted),
    paid: formatMicros(paidMicros),
  });
}

/** Why a bill's tree does not add up or verify, or null. Only a bill that passes nothing on may be without one. */
export function treeFault({ lines, signed }: Pick<Bill, "lines" | "signed">, binding?: Binding): Problem | null {
  if (!signed) return lines.subcontracted ? problem("tree_missing") : null;
  if (JSON.stringify(signed).length > MAX_LENGTH) return problem("tree_too_large");
  const fault = faultIn(signed, binding ?? {}, 0, new Set());
  return fault ?? (FIGURES.every((field) => signed[field] === (lines[field] ?? 0)) ? null : problem("tree_differs"));
}

/** It expects a bill that passes nothing on, which needs no proof. */
export function checkTree(bill: Bill, binding?: Binding): Dispute | null {
  const reason = treeFault(bill, binding);
  const actualValue = inDigits(bill.lines.subcontracted ?? 0);
  return reason && { reason, disputedField: "subcontracted", expectedValue: "0", actualValue };
}

/** Takes away each signed bill that would keep the tree of the task `binding` from verifying. */
export function keepProvable(hired: readonly Hired[], binding: Binding): Hired[] {
  let seen = new Set<string>();
  let room = MAX_LENGTH - (hired.length + 2) * ENTRY_LENGTH;
  return hired.map(({ signed, ...entry }) => {
    const [length, withIt] = [JSON.stringify(signed ?? {}).length, new Set(seen)];
    if (!signed || length > room || entry.paidMicros > toMicros(readSigned(signed)?.totalAmount ?? 0)) return entry;
    if (faultIn(signed, below(binding), 1, withIt)) return entry;
    [seen, room] = [withIt, room - length];
    return { ...entry, signed };
  });
}

/** What a signed bill says of its subtasks and theirs. Unless it `isSound`, none of that counts as proven. */
export function costsIn(signed: JsonObject | undefined, isSound: boolean, depth: number = 0): CostNode[] {
  if (depth >= MAX_DEPTH) return [];
  return hiredIn(signed).map(({ agentName, paidMicros, signed: its }) => {
    const bill = readSigned(its);
    return {
      agentName,
      amountMicros: paidMicros,
      tokenCount: bill?.tokenCount ?? null,
      key: (isSound && bill?.key) || null,
      children: costsIn(its, isSound, depth + 1),
    };
  });
}
