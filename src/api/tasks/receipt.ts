import { explain, fail } from "../../base/error.js";
import { DEFAULT_JSON_LIMITS, type JsonObject } from "../../base/json/json.js";
import { parsePasted } from "../../base/json/pasted.js";
import { type Lang, systemLang } from "../../catalogue/phrase.js";
import { listMessages, readBody } from "../../message/queries.js";
import { supports } from "../../peer/traits.js";
import type { Db } from "../../store/schema.js";
import type { Task } from "../../task/types.js";
import type { ReceiptReport } from "../../view/shapes/index.js";
import { viewCosts } from "../../view/tree.js";

/** A receipt holds up to three rounds of messages, each of which may be as large as a message can be. */
export const RECEIPT_LIMITS = { ...DEFAULT_JSON_LIMITS, maxMessageBytes: 400_000_000 };

export async function receiptOf(db: Db, { key: taskKey, traits, bodiesDroppedAtMs }: Task): Promise<JsonObject> {
  if (bodiesDroppedAtMs !== undefined) fail("body_dropped");
  const messages: { signer: string | null; text: string }[] = [];
  for (const { id, signer } of (await listMessages(db, { taskKey })).reverse()) {
    const { text } = await readBody(db, id);
    // An acceptance that was known by its subject alone has no envelope.
    if (text !== null && /^\s*\{.*"protocol"/s.test(text)) messages.push({ signer, text });
  }
  if (!supports(traits, "bills") || messages.length === 0) fail("receipt_impossible");
  return (await import("../../protocol/agent-network/codec/receipt.js")).writeReceipt(messages);
}

/**
 * Checks a receipt by the keys in it, with no node and no network. Whose keys those are is for the reader to see:
 * compare the fingerprints with those on the two cards.
 */
export async function verifyReceipt(
  receipt: string | JsonObject,
  { lang = systemLang() }: { lang?: Lang } = {},
): Promise<ReceiptReport> {
  const { checkReceipt } = await import("../../protocol/agent-network/codec/receipt.js");
  const { faults, tree, ...findings } = await checkReceipt(
    typeof receipt === "string" ? parsePasted(receipt, RECEIPT_LIMITS) : receipt,
  );
  return {
    ok: faults.length === 0,
    ...findings,
    tree: viewCosts(tree),
    faults: faults.map((fault) => explain(fault, lang)),
  };
}
