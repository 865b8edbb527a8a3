// What a person has written in reply to a notice, without the quotation and the signature.

import { isAutomatic, isBulk, isReceipt } from "./automatic.js";
import { headerOf, type Mail } from "./parse.js";
import { sectionsOf } from "./sections.js";

/** Longer than any answer that a task takes. */
const MAX_LENGTH = 50_000;
const FORWARDED = /(^|[\s:：\]])(fwd?|wg|tr|转发|轉發|轉寄|转寄)\s*[:：]/i;
const ABSENT = /auto(matic)?[ -]?(reply|response)|out of (the )?office|自动回复|自動回覆|自动答复/i;
const SIGNATURE =
  /^(--\s*$|sent (from|with|via) |get outlook for|(获取|下载) ?outlook|发自|發自|[从從]我的.{0,20}(发送|傳送)|来自.{0,12}(邮箱|客户端)$)/i;
/** Before a quotation it is the mail program's, and elsewhere the writer's own. */
const RULE = /\n(_{5,}|-{5,}.*)(\s+\S{2,10} ?[:：].*)*$/;
/** "On Monday, Alice wrote:", in any language, and the first line of one that was wrapped. */
const ATTRIBUTION = /^(?=.*(\d|@)).*[:：]$/;
const ITS_START = /^(on|在|am|le) ?.*\d/i;

/** Null for a mail that no person has sent as a reply: a notice itself, a machine's answer, or a forward. */
export function replyIn(mail: Mail, token: string, ownAddress: string): string | null {
  const [prefix = ""] = mail.subject.split("[Errandry]");
  const isMachines = isAutomatic(mail) || isBulk(mail) || isReceipt(mail) || ABSENT.test(prefix);
  if (isMachines || !/^\s*no\b/i.test(headerOf(mail, "auto-submitted") ?? "no")) return null;
  const sections = sectionsOf((mail.plain.trim() ? mail.plain : mail.html).slice(0, MAX_LENGTH));
  const isToUs = headerOf(mail, "to")?.toLowerCase().includes(ownAddress.toLowerCase());
  if (!isToUs || FORWARDED.test(prefix) || mail.attached.length > 0 || sections.some(({ isForwarded }) => isForwarded))
    return null;
  const lines = (sections[0]?.text ?? "").split("\n").map((line) => line.trim());
  // A notice opens with its token, so that is where any quotation of it begins at the latest.
  const end = lines.findIndex((line) => line === "…" || line.includes(token) || SIGNATURE.test(line));
  const own = (end < 0 ? lines : lines.slice(0, end)).join("\n").trim().split("\n");
  if (
    end >= 0 &&
    !SIGNATURE.test(lines[end] ?? "") &&
    ATTRIBUTION.test(own.at(-1) ?? "") &&
    !ITS_START.test(own.pop() ?? "")
  )
    own.length -= Number(ITS_START.test(own.at(-1) ?? ""));
  return `\n${own.join("\n").trim()}`.replace(RULE, "").trim();
}
