// A task's receipt: its messages as they were signed, with the keys that check them. It needs no node to verify.

import { z } from "zod";
import { fail, type Problem, problem } from "../../../base/error.js";
import { DEFAULT_JSON_LIMITS, isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { shaped } from "../../../base/schema/shape.js";
import { fromMicros, isAmount, toMicros } from "../../../billing/amount.js";
import { costsIn, treeFault } from "../../../billing/tree.js";
import type { CostNode } from "../../../billing/types.js";
import { recipientRole } from "../../../message/delivery.js";
import type { TaskInbound } from "../../../message/envelope.js";
import type { Message, Request } from "../../../message/types.js";
import { latestKey } from "../../../peer/keys.js";
import { fingerprint } from "../../../peer/peer.js";
import type { Role } from "../../../task/types.js";
import { object, publicKey } from "../../fields.js";
import { PROTOCOL } from "./names.js";
import { read } from "./read.js";

const FORMAT = `${PROTOCOL} receipt`;
const ANY_SIZE = { ...DEFAULT_JSON_LIMITS, maxMessageBytes: Number.POSITIVE_INFINITY };

const receiptSchema = z.strictObject({
  format: z.literal(FORMAT),
  messages: z.array(z.strictObject({ key: publicKey.nullable(), envelope: object })),
});

/** It holds nothing that is not signed, so that there is nothing in it to alter unnoticed. */
export function writeReceipt(messages: { signer: string | null; text: string }[]): JsonObject {
  return {
    format: FORMAT,
    messages: messages.map(({ signer, text }) => ({ key: signer, envelope: JSON.parse(text) })),
  };
}

export interface Party {
  agentId: string;
  name: string | null;
  /** Of the last key that it signed with. Null if it signed nothing. */
  fingerprint: string | null;
}

export interface Findings {
  taskId: string;
  title: string;
  requester: Party;
  provider: Party;
  billed: number | null;
  paid: number | null;
  tree: CostNode;
  faults: Problem[];
}

interface Entry {
  inbound: TaskInbound;
  /** Null unless the message verifies under it. */
  key: string | null;
  from: Role;
}

async function readEntry({ key, envelope }: { key: string | null; envelope: JsonObject }): Promise<Entry> {
  const inbound = read({ subject: null, text: JSON.stringify(envelope) }, ANY_SIZE);
  if (inbound.taskId === null) fail("receipt_invalid");
  const from = recipientRole(inbound.message.type) === "provider" ? "requester" : "provider";
  return { inbound, from, key: key !== null && (await inbound.isSignedBy(key)) ? key : null };
}

/**
 * One side may have changed its key on the way. Anyone can hand over to a key that is not theirs, so a succession counts
 * only in a message that the last key has signed.
 */
function partyOf(agentId: string, entries: Entry[]): { party: Party; key: string | null; isOneSigner: boolean } {
  const keys = [...new Set(entries.flatMap(({ key }) => key ?? []))];
  const last = entries.findLast(
    ({ key: signer, inbound }) =>
      signer !== null && keys.every((key) => latestKey(agentId, key, inbound.succession) === signer),
  )?.key;
  const party = { agentId, name: entries[0]?.inbound.senderName ?? null, fingerprint: last ? fingerprint(last) : null };
  return { party, key: last ?? null, isOneSigner: keys.length === 0 || Boolean(last) };
}

/** What the last round came to, and which of its parts are missing. */
function outcomeOf(
  messages: Message[],
  { chain }: Request,
  provider: Pick<CostNode, "agentName" | "key">,
): Pick<Findings, "billed" | "paid" | "tree" | "faults"> {
  const round = Math.max(...messages.map((message) => message.round ?? 1));
  const last = messages.filter((message) => (message.round ?? 1) === round);
  const approval = last.findLast((message) => message.type === "approval");
  const bills = last.flatMap((message) => ("bill" in message && message.bill) || []);
  const bill = bills.findLast(({ number }) => number === null || number === (approval?.billNumber ?? number));
  const parts = { result: last.some(({ type }) => type === "result"), bill, approval };
  const [billed, fault] = [bill?.lines.totalAmount ?? null, bill ? treeFault(bill, chain) : null];
  const lacking = Object.entries(parts).flatMap(([part, found]) => (found ? [] : problem("receipt_lacks", { part })));
  return {
    billed,
    tree: {
      ...provider,
      amountMicros: approval?.amountMicros ?? (isAmount(billed) ? toMicros(billed) : 0),
      tokenCount: bill?.lines.tokenCount ?? null,
      children: costsIn(bill?.signed, fault === null),
    },
    paid: approval ? fromMicros(approval.amountMicros) : null,
    faults: fault ? [...lacking, fault] : lacking,
  };
}

export async function checkReceipt(document: Json): Promise<Findings> {
  if (!isObject(document) || document.format !== FORMAT) fail("receipt_invalid");
  const entries = await Promise.all(shaped(receiptSchema, document).messages.map(readEntry));
  const request = entries.find(({ inbound }) => inbound.message.type === "request")?.inbound;
  if (request?.message.type !== "request") fail("receipt_lacks", { part: "request" });
  const ids = { requester: request.senderId ?? "", provider: request.recipientId ?? "" };
  const sideOf = (role: Role) =>
    partyOf(
      ids[role],
      entries.filter(({ from }) => from === role),
    );
  const [requester, provider] = [sideOf("requester"), sideOf("provider")];
  const faults = entries.flatMap(({ inbound, key, from }, index): Problem[] => {
    const blanks = { number: index + 1, type: inbound.message.type };
    const belongs =
      inbound.taskId === request.taskId &&
      inbound.senderId === ids[from] &&
      inbound.recipientId === ids[from === "requester" ? "provider" : "requester"];
    return key === null ? [problem("receipt_unsigned", blanks)] : belongs ? [] : [problem("receipt_foreign", blanks)];
  });
  if (!requester.isOneSigner || !provider.isOneSigner) faults.push(problem("receipt_keys_differ"));
  const outcome = outcomeOf(
    entries.map(({ inbound }) => inbound.message),
    request.message,
    { agentName: provider.party.name ?? ids.provider, key: provider.key },
  );
  return {
    taskId: request.taskId,
    title: request.message.brief.title,
    requester: requester.party,
    provider: provider.party,
    ...outcome,
    faults: [...faults, ...outcome.faults],
  };
}
