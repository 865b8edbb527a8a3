import type { Channel } from "../../runtime/channel.js";
import type { MailAccount } from "../../settings/types.js";
import type { SessionNeeds, SmtpSession } from "./sender/smtp.js";

export interface MailNeeds extends SessionNeeds, Required<Pick<Channel, "inTurn">> {
  account(): Promise<MailAccount | null>;
}

export function mailChannel(needs: MailNeeds): Channel {
  let current: { revision: string; session: SmtpSession } | null = null;
  return {
    name: "mail",
    destination: async (peer) => ((await needs.account()) ? peer.address : null),
    inTurn: needs.inTurn,
    async send(to, wire, _peer, signal) {
      const [{ SmtpSession }, { compose }] = await Promise.all([
        import("./sender/smtp.js"),
        import("./sender/compose.js"),
      ]);
      const account = await needs.account();
      if (!account) throw new Error("a mailbox is never unset");
      const { revision } = account;
      // A refusal of a login that has since been replaced says nothing of the new one.
      const pause: SessionNeeds["pause"] = async (why, forMs) => {
        if ((await needs.account())?.revision === revision) await needs.pause?.(why, forMs);
      };
      if (current?.revision !== revision) current = { revision, session: new SmtpSession({ ...needs, pause }) };
      const { session } = current;
      return session.submit({ from: account.address, to, ...(await compose(account.address, to, wire)) }, signal);
    },
    close: () => current?.session.close(),
  };
}
