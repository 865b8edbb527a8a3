// What a stored message says, apart from its dialect.

import { inWords } from "../base/error.js";
import { fromMicros } from "../billing/amount.js";
import type { Lang } from "../catalogue/phrase.js";
import { ALREADY_CHECKED } from "../engine/inbound/reconsider.js";
import type { Introduction, Message, Wire } from "../message/types.js";
import type { Card, OwnCard } from "../peer/types.js";
import { translator } from "../runtime/wiring.js";
import type { MessageSummary } from "./shapes/index.js";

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
      return { text: inWords(message.error.message, lang), amount };
    case "approval":
      return { amount: fromMicros(message.amountMicros) };
    case "dispute":
      return { text: inWords(message.dispute.reason, lang) };
    default:
      return {
        amount,
        text: "text" in message ? message.text : "reason" in message ? inWords(message.reason, lang) : null,
      };
  }
}

export function summaryOfMessage(message: Message | Introduction<Card | OwnCard>, lang: Lang): MessageSummary {
  const parts = "card" in message ? { text: message.note ?? null } : partsOf(message, lang);
  return { text: null, format: "text", input: null, amount: null, ...parts };
}

/** Null if it cannot be read. */
export async function summaryOf(wire: Wire, lang: Lang): Promise<MessageSummary | null> {
  const inbound = await translator.read(wire, ALREADY_CHECKED).catch(() => null);
  return inbound && summaryOfMessage(inbound.message, lang);
}
