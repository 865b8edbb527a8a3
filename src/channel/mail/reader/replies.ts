import { sha256 } from "../../../base/text.js";
import { receiveReply } from "../../../engine/desk/letters.js";
import type { Context } from "../../../runtime/context.js";
import { mailAccount } from "../../../settings/queries.js";
import { parseMail } from "../parse/parse.js";
import { replyIn } from "../parse/reply.js";

/** Only for a mail from our own mailbox. Whoever can run `message import` could write any header. */
export async function takeInReply({ store, engine }: Context, raw: Uint8Array, token: string): Promise<void> {
  const [mail, account] = [await parseMail(raw).catch(() => null), await store.read(mailAccount.read)];
  const text = mail && account && replyIn(mail, token, account.address);
  if (mail && text !== null)
    await engine.run(receiveReply, { token, from: mail.address, id: sha256(mail.transportId ?? raw), text });
}
