import { expect, test } from "vitest";
import { decideAsProvider } from "./provider.js";

const slow = { type: "slow", quote: { ratePerKToken: 0.01, profitMargin: 0.2, amount: 1 } };

test("a requester that would act on a repeat is sent one acceptance, however often its job runs", () => {
  const task = { status: "running", waitingFor: null, quote: null, traits: { answers: "mailed", features: null } };
  const first = decideAsProvider(task, slow, 0);
  expect([first.send.type, decideAsProvider(first.task, slow, 0)]).toEqual(["accept", { refused: "repeat" }]);
});
