import { expect, test } from "vitest";
import { sign } from "../base/jws.js";
import { areLinked, handOver, newKeys } from "../peer/keys.js";
import { newBill, reviewBill } from "./bill.js";
import { concession } from "./earning.js";
import { calculateBill, passingOn } from "./price.js";
import { keepProvable, MAX_DEPTH, signBill, subcontractedMicros, treeFault } from "./tree.js";

const PRICE = { ratePerKToken: 0.01, profitMargin: 0.2 };
const billerOf = (name) => ({ agentId: name, agentName: name, ...newKeys().signing });
const [BOB, CAROL] = [billerOf("Bob"), billerOf("Carol")];
const ROOT = { reference: "root" };

/** A bill for 1,000 tokens and these subtasks. */
function billOf(biller, binding, hired = [], provenMicros = subcontractedMicros(hired)) {
  const lines = passingOn(calculateBill({ tokenCount: 1000, estimated: false }, PRICE), provenMicros, 0);
  return { ...newBill(lines, 0), signed: signBill(lines, binding, hired, biller) };
}

const paid = ({ signed, lines }) => ({ agentName: "Carol", paidMicros: Math.round(lines.totalAmount * 1e6), signed });
const carols = (reference = "one", parentReference = "root") =>
  paid(billOf(CAROL, { reference, parentReference, rootReference: parentReference }));
const sound = () => billOf(BOB, ROOT, [carols()]);

/** Bob signs whatever he has changed. */
function altered(change) {
  const bill = sound();
  change(bill.signed.subtasks[0], bill.signed);
  return { ...bill, signed: sign(bill.signed, BOB.privateKey) };
}

function nested(depth, level = 0) {
  const binding =
    level === 0
      ? ROOT
      : { reference: `r${level}`, parentReference: level === 1 ? "root" : `r${level - 1}`, rootReference: "root" };
  return billOf(CAROL, binding, level === depth ? [] : [paid(nested(depth, level + 1))]);
}

const review = (bill) =>
  reviewBill(
    bill,
    { budgetMicros: 1e6, price: PRICE, chain: ROOT, resultAccepted: true, confirm: false, fundsMicros: 2e6 },
    0,
  ).bill;

test.each([
  ["one subtask", sound, 24_000],
  ["a subtask that was paid in part", () => billOf(BOB, ROOT, [{ ...carols(), paidMicros: 5000 }]), 17_000],
  ["a subtask with no signed bill", () => billOf(BOB, ROOT, [{ agentName: "Old", paidMicros: 5000 }]), 12_000],
  ["the deepest tree", () => nested(MAX_DEPTH), 132_000],
])("a bill with %s is paid", (_what, make, paidMicros) => {
  expect(review(make())).toMatchObject({ status: "approved", paidMicros });
});

test.each([
  ["tree_missing", () => ({ ...sound(), signed: undefined })],
  ["tree_malformed", () => altered((entry) => delete entry.bill.key)],
  ["tree_malformed", () => altered((entry) => delete entry.approval)],
  ["tree_differs", () => ({ ...billOf(BOB, ROOT, [carols(), carols("two")]), signed: sound().signed })],
  ["tree_signature_wrong", () => altered((entry) => Object.assign(entry.bill, { agentName: "Dave" }))],
  ["tree_signature_wrong", () => ({ ...sound(), signed: { ...sound().signed, subtasks: [] } })],
  ["tree_of_other_task", () => billOf(BOB, ROOT, [carols("one", "another-root")])],
  ["tree_of_other_task", () => billOf(BOB, { reference: "another-root" }, [carols("one", "another-root")])],
  [
    "tree_of_other_task",
    () => {
      const madeUp = { reference: "earlier-root", parentReference: "root", rootReference: "root" };
      return billOf(BOB, ROOT, [paid(billOf(BOB, madeUp, [carols("one", "earlier-root")]))]);
    },
  ],
  ["tree_bill_twice", () => billOf(BOB, ROOT, [carols(), carols()])],
  [
    "tree_approval_wrong",
    () => altered((entry) => Object.assign(entry, { approval: sign(entry.approval, CAROL.privateKey) })),
  ],
  ["tree_approval_wrong", () => altered((entry) => Object.assign(entry, { bill: carols("two").signed }))],
  ["tree_miscalculated", () => billOf(BOB, ROOT, [{ ...carols(), paidMicros: 12_001 }])],
  [
    "tree_miscalculated",
    () =>
      billOf(BOB, ROOT, [{ ...carols(), signed: sign({ ...carols().signed, totalAmount: 0.5 }, CAROL.privateKey) }]),
  ],
  ["tree_sum_wrong", () => billOf(BOB, ROOT, [carols()], 12_001)],
  ["tree_sum_wrong", () => billOf(BOB, ROOT, [{ agentName: "Old", paidMicros: 5000 }], 5000)],
  ["tree_too_large", () => nested(MAX_DEPTH + 1)],
  ["tree_too_large", () => altered((_entry, bill) => Object.assign(bill, { padding: "x".repeat(200_000) }))],
])("a bill is disputed for %s (%#)", (code, make) => {
  expect(review(make())).toMatchObject({
    status: "disputed",
    dispute: { reason: { code }, disputedField: "subcontracted" },
  });
});

test("a provider meets such a dispute by billing the same amount as tokens", () => {
  const lines = concession(review({ ...sound(), signed: undefined }));
  expect(lines).toMatchObject({ tokenCount: 2000, totalAmount: 0.024, estimated: true });
  expect(review(newBill(lines, 0)).status).toBe("approved");
});

test("a provider passes on no bill that would have its own disputed", () => {
  const padded = (reference) => ({
    ...carols(reference),
    signed: sign({ ...carols(reference).signed, padding: "x".repeat(120_000) }, CAROL.privateKey),
  });
  const hired = keepProvable(
    [carols(), carols(), carols("two", "another-root"), padded("three"), padded("four")],
    ROOT,
  );
  expect(hired.map(({ signed }) => signed !== undefined)).toEqual([true, false, false, true, false]);
  expect(treeFault(billOf(BOB, ROOT, hired), ROOT)).toBeNull();
});

test("a tree's key is its provider's only if that is the pinned one, or has handed over to it", () => {
  const links = [handOver("Bob", BOB, CAROL.publicKey)];
  const isBobs = (key, chain) => areLinked("Bob", key, CAROL.publicKey, chain);
  expect([isBobs(BOB.publicKey, links), isBobs(BOB.publicKey), isBobs(billerOf("Eve").publicKey, links)]).toEqual([
    true,
    false,
    false,
  ]);
});
