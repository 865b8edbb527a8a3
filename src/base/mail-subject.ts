// A mail's subject, as clients, gateways and input methods reshape it.

import { normalized } from "./text.js";

/** What gateways and spam filters put in front: `[EXTERNAL]`, `(ext)`, `***SPAM***`, `External:`. */
const GATEWAY_TAG = /\[[^\]]{0,60}\]|\([^)]{0,60}\)|\*+[^*]{0,60}\*+|\b(external|ext|spam)( e?mail)?\b|外部(邮件)?/gi;
const FORWARD = /\b(fwd?|wg|tr)\s?:|转发|轉寄|轉發/i;
const AUTOMATIC =
  /auto(matic|mated)?[ -]?(reply|response)|out of (the )?office|\b(not )?read( receipt)?:|自动(回复|答复)|自動(回覆|回復|答覆)|[已未][读讀]|回执|自動応答|automatische antwort|réponse automatique|respuesta automática/i;

const MAX_PREFIX_LENGTH = 1000;

/** A subject that has a protocol's tag. */
export interface Subject {
  /** In lower case. */
  tag: string;
  /** In a message about a card, it is the sender's id. */
  taskId: string;
  /** It is fresh, and has a request's tag. */
  opensTask: boolean;
  /** The mail is not a reply, a forward or a notice. */
  isFresh: boolean;
  /** The mail is an out-of-office reply or a read receipt. */
  isNotice: boolean;
}

/** `form` captures the tag and the id. Only what stands before the tag shows a reply: what follows may be any word. */
export function findTag(subject: string | null, form: RegExp): Subject | null {
  const plain = normalized(subject ?? "", "NFKC")
    .replace(/[【〖〔]/g, "[")
    .replace(/[】〗〕]/g, "]")
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u200b-\u200d\ufeff]/g, "");
  const match = form.exec(plain);
  if (!match) return null;
  const prefix = plain.slice(0, Math.min(match.index, MAX_PREFIX_LENGTH));
  const isBare = !/[\p{L}\p{N}]/u.test(prefix.replace(GATEWAY_TAG, ""));
  const isNotice = AUTOMATIC.test(prefix);
  const isFresh = isBare && !isNotice && !saysForward(prefix);
  const tag = (match[1] ?? "").toLowerCase();
  return { tag, taskId: match[2] ?? "", opensTask: isFresh && tag === "task", isNotice, isFresh };
}

export function saysForward(subject: string): boolean {
  return FORWARD.test(normalized(subject, "NFKC"));
}

/** A person may put a full stop or a colon after the id. */
export function namesTask(named: string, taskId: string): boolean {
  return named === taskId || (named.startsWith(taskId) && /^[.:-]+$/.test(named.slice(taskId.length)));
}
