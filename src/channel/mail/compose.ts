import MailComposer from "nodemailer/lib/mail-composer";
import type { Wire } from "../../message/types.js";

/**
 * One text/plain part, which every reader of the protocol takes, in base64, which no relay rewraps.
 * Each copy gets a new Message-ID: Gmail drops a mail whose id it has seen, and a repeat must arrive to be answered.
 */
export async function compose(
  from: string,
  to: string,
  { subject, text }: Wire,
): Promise<{ raw: Buffer; transportId: string }> {
  const mail = new MailComposer({
    from: { name: "", address: from },
    to: { name: "", address: to },
    subject: subject ?? "",
    text: { content: Buffer.from(text), contentTransferEncoding: "base64" },
    // RFC 3834: this keeps absence notices from answering.
    headers: { "Auto-Submitted": "auto-generated" },
    disableFileAccess: true,
    disableUrlAccess: true,
  }).compile();
  return { transportId: mail.messageId(), raw: await mail.build() };
}
