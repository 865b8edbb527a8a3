import PostalMime, { type Email } from "postal-mime";
import { fail, messageOf } from "../../base/error.js";
import { readAddress } from "../../base/names.js";
import type { Parcel } from "../../message/types.js";

/** The body's text if that is JSON, else a JSON part, else the text as it is. */
function bodyOf({ text = "", attachments }: Email): string {
  const body = text.trim();
  if (body.startsWith("{")) return body;
  const part = attachments.find(({ mimeType }) => mimeType === "application/json" || mimeType === "text/json");
  if (!part) return body;
  return typeof part.content === "string" ? part.content : new TextDecoder().decode(part.content);
}

export async function parseMail(raw: Uint8Array, atMs: number): Promise<Parcel> {
  const mail = await PostalMime.parse(raw, { forceRfc822Attachments: true }).catch((error: unknown) =>
    fail("mail_malformed", { detail: messageOf(error) }),
  );
  return {
    channel: "mail",
    subject: (mail.subject ?? "").toWellFormed(),
    text: bodyOf(mail),
    atMs,
    address: readAddress(mail.from?.address),
    transportId: mail.messageId ?? null,
    raw,
  };
}
