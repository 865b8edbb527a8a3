// What a form for the mailbox starts from. It holds no secret.

import { explain } from "../../base/error.js";
import { viewProvider } from "../../channel/mail/account.js";
import { PROVIDERS, providerOfHost } from "../../channel/mail/providers.js";
import type { Context } from "../../runtime/context.js";
import { mailAccount } from "../../settings/queries.js";
import type { MailAccount } from "../../settings/types.js";
import type { MailSetupView } from "../../view/shapes/index.js";

function urlOf(kind: "smtp" | "imap", account: MailAccount): string {
  const { host, port, implicitTls, user } = account[kind];
  const login = user === account.address ? "" : `${encodeURIComponent(user)}@`;
  return `${kind}${implicitTls === false ? "" : "s"}://${login}${host.includes(":") ? `[${host}]` : host}:${port}`;
}

export async function viewMailSetup(context: Context, address: string | undefined): Promise<MailSetupView> {
  const account = await context.store.read(mailAccount.read);
  const provider =
    address === undefined ? account && providerOfHost(account.smtp.host) : await viewProvider(context, { address });
  return {
    account: account && {
      address: account.address,
      smtp: urlOf("smtp", account),
      imap: urlOf("imap", account),
      ca: account.ca ?? null,
    },
    providers: PROVIDERS.map(({ name, needsToken = false, credential }) => ({
      name,
      needsToken,
      credential: explain(credential, context.lang),
    })),
    provider: provider?.name ?? null,
  };
}
