import { tryParseJson } from "../base/json/json.js";
import { iso } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import type { Statement } from "../billing/types.js";
import type { Lang } from "../catalogue/phrase.js";
import { ALREADY_CHECKED } from "../engine/inbound/arrival.js";
import type { Translator } from "../engine/unit.js";
import { readBody } from "../message/queries.js";
import type { Introduction, Message, MessageRecord } from "../message/types.js";
import type { Card, OwnCard } from "../peer/types.js";
import type { Db } from "../store/schema.js";
import { explainTo, langFor, type Reader, wordsFor } from "./reader.js";
import type { FullMessageView, MessageSummary, MessageView } from "./shapes/index.js";

function partsOf(message: Message, lang: Lang): Partial<MessageSummary> {
  const amount = "bill" in message ? (message.bill?.lines.totalAmount ?? null) : null;
  switch (message.type) {
    case "request": {
      const { brief, budgetMicros } = message;
      const text = [brief.description || brief.title, ...brief.requirements].join("\n");
      return { text, input: brief.input, amount: budgetMicros && fromMicros(budgetMicros) };
    }
    case "accept":
      return { amount: message.quote?.amount ?? null };
    case "result":
      return { text: message.result.content, format: message.result.format, amount };
    case "failure":
      return { text: wordsFor(lang, message.error.message), amount };
    case "approval":
    case "refund":
      return { amount: fromMicros(message.amountMicros) };
    case "dispute":
      return { text: wordsFor(lang, message.dispute.reason) };
    default:
      return {
        amount,
        text: "text" in message ? message.text : "reason" in message ? wordsFor(lang, message.reason) : null,
      };
  }
}

/** What a message says, whatever its protocol. */
function summaryOf(message: Message | Introduction<Card | OwnCard> | Statement, lang: Lang): MessageSummary {
  const parts = "card" in message ? { text: message.note ?? null } : "entries" in message ? {} : partsOf(message, lang);
  return { text: null, format: "text", input: null, amount: null, ...parts };
}

export function viewMessage(
  { taskKey: _key, failures: _failures, signer: _signer, atMs, problem, ...shown }: MessageRecord,
  reader: Reader,
): MessageView {
  return { ...shown, time: iso(atMs), problem: problem && explainTo(reader, problem) };
}

export async function viewFullMessage(
  db: Db,
  record: MessageRecord,
  reader: Reader,
  protocols: Translator,
): Promise<FullMessageView> {
  const { text, content } = await readBody(db, record.id);
  const inbound =
    text === null ? null : await protocols.read({ subject: record.subject, text }, ALREADY_CHECKED).catch(() => null);
  // One of ours has only its content until it is written.
  const message = text === null && content?.type !== "update" ? content : inbound?.message;
  return {
    ...viewMessage(record, reader),
    body: text === null ? null : (tryParseJson(text) ?? text),
    gist: message ? summaryOf(message, langFor(reader)) : null,
  };
}
