import { expect, test } from "vitest";
import { fromFlags, toFlags } from "./traits.js";

// Written out as releases have stored them, in this order.
const CLAIMED = ["deduplicates", "followsCards", "cancels", "redoes", "questions", "voidsBills", "takesFiles"];
const FIXED = [
  "bills",
  "befriends",
  "retries",
  "acknowledges",
  "callsBack",
  "needsCapability",
  "numbersTasks",
  "isPolled",
];

const subsetsOf = (names) => names.reduce((sets, name) => sets.flatMap((set) => [set, [...set, name]]), [[]]);

const FRIEND = ["bills", "befriends"];
const A2A = ["isPolled", "acknowledges", "cancels", "questions"];

test.each([
  ["a friend that runs the scripts", [FRIEND]],
  ["a friend with any features", subsetsOf(CLAIMED.slice(1)).map((set) => [...FRIEND, "deduplicates", ...set])],
  ["a BossAgents peer", [["retries", "acknowledges", "callsBack", "needsCapability", "numbersTasks"]]],
  [
    "an A2A agent or caller",
    subsetsOf([["takesFiles"], ["bills", "voidsBills", "deduplicates"]]).map((set) => [...A2A, ...set.flat()]),
  ],
  ["an A2A caller's task with a budget", [[...A2A, "takesFiles", "bills", "voidsBills"]]],
])("the stored traits of %s come back as they were", (_who, combinations) => {
  for (const set of combinations) {
    const stored = Object.fromEntries([...CLAIMED, ...FIXED].map((flag) => [flag, set.includes(flag)]));
    // An A2A agent that is no node is taken to remember a conversation that it names.
    const implied = stored.isPolled && !stored.deduplicates && { keepsHistory: true };
    expect(JSON.stringify(toFlags(fromFlags(stored)))).toBe(JSON.stringify({ ...stored, ...implied }));
  }
});
