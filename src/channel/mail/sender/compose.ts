import { randomBytes } from "node:crypto";
import MailComposer from "nodemailer/lib/mail-composer";
import type { Written } from "../../../message/envelope.js";

/** A reader takes these for damage on the way. Escaped, they are the same JSON. */
function withoutSignsOfDamage(json: string): string {
  return json.replace(/[\ufffc\ufffd]|锟(?=斤拷)/g, (sign) => `\\u${sign.charCodeAt(0).toString(16)}`);
}

/**
 * One text/plain part, which every reader of the protocol takes, in base64, which no relay rewraps.
 * Each copy gets a new Message-ID: Gmail drops a mail whose id it has seen, and a repeat must arrive to be answered.
 */
export async function compose(
  from: string,
  to: string,
  { id, subject, text }: Written,
): Promise<{ raw: Buffer; transportId: string }> {
  const mail = new MailComposer({
    from: { name: "", address: from },
    to: { name: "", address: to },
    subject: subject ?? "",
    text: { content: Buffer.from(id ? withoutSignsOfDamage(text) : text), contentTransferEncoding: "base64" },
    // A bounce is known by this id. Outlook and QQ replace the Message-ID, and some reports quote nothing else.
    ...(id && { messageId: `<${id}.${randomBytes(6).toString("hex")}@${from.split("@")[1]}>` }),
    // RFC 3834, and Exchange's own header: these keep absence notices from answering.
    headers: {
      "Auto-Submitted": "auto-generated",
      "X-Auto-Response-Suppress": "OOF, AutoReply",
      ...(id && { "X-Errandry-Id": id }),
    },
    disableFileAccess: true,
    disableUrlAccess: true,
  }).compile();
  return { transportId: mail.messageId(), raw: await mail.build() };
}
