// Choosing the mailbox.

import { X509Certificate } from "node:crypto";
import { notBlank, oneOf } from "../../base/arguments.js";
import { type Explanation, explain, fail, NodeError, problem } from "../../base/error.js";
import { checkMailAddress } from "../../base/names.js";
import { parseProxy } from "../../base/net/proxy.js";
import { setMailbox } from "../../engine/setup/setup.js";
import type { Context } from "../../runtime/context.js";
import type { MailAccount, MailSecrets } from "../../settings/types.js";
import { type Access, loginWith, withInbox } from "./login.js";
import { type MailProvider, PROVIDERS, providerOfAddress, providerOfHost } from "./providers.js";
import { parseServerUrl } from "./server.js";

export interface MailOptions {
  address: string;
  /** An app password or authorisation code, where the provider issues those. */
  password?: string;
  /** In place of a password: a command line that prints a fresh OAuth2 access token. */
  tokenCommand?: string;
  /** For an address whose domain does not tell. */
  provider?: string;
  /** Such as `smtps://mail.example.test:465`, or `smtp://…:587` for STARTTLS. A known provider needs none. */
  smtp?: string;
  /** Such as `imaps://mail.example.test:993`. */
  imap?: string;
  /** The certificates of a private CA, as PEM text. */
  ca?: string;
  /** A proxy's URL, or `none`. The default, `auto`, tries the proxy that the environment names, and then none. */
  proxy?: string;
}

export interface ProviderView extends Pick<MailProvider, "name" | "smtp" | "imap"> {
  needsToken: boolean;
  /** What it takes to log in, and where to get that. */
  credential: Explanation;
}

type Whereabouts = Pick<MailOptions, "address" | "provider" | "smtp" | "imap">;

async function providerFor(
  { resolver }: Context,
  { address, provider, smtp, imap }: Whereabouts,
): Promise<MailProvider | undefined> {
  if (provider !== undefined) {
    const name = oneOf(
      "provider",
      provider.toLowerCase(),
      PROVIDERS.map((each) => each.name),
    );
    return PROVIDERS.find((each) => each.name === name);
  }
  if (smtp === undefined || imap === undefined) return providerOfAddress(checkMailAddress(address), resolver);
  return (
    providerOfHost(parseServerUrl("smtp", smtp, address).host) ??
    providerOfHost(parseServerUrl("imap", imap, address).host)
  );
}

export async function viewProvider(context: Context, given: Whereabouts): Promise<ProviderView | null> {
  const provider = await providerFor(context, given);
  if (!provider) return null;
  const { name, smtp, imap, needsToken = false, credential } = provider;
  return { name, smtp, imap, needsToken, credential: explain(credential, context.lang) };
}

function checkCa(pem: string): string {
  const certificates = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? fail("ca_invalid");
  try {
    return certificates.map((each) => new X509Certificate(each).toString()).join("");
  } catch {
    return fail("ca_invalid");
  }
}

function checkProxy(given: string = "auto"): string {
  const word = given.trim().toLowerCase() || "auto";
  if (word === "auto") return word;
  // Each of these would otherwise be taken for a proxy's host.
  if (["none", "no", "off", "false", "direct"].includes(word)) return "none";
  parseProxy(given, "--proxy");
  return given;
}

function secretsOf({ password, tokenCommand }: MailOptions, provider: MailProvider | undefined): MailSecrets {
  if (tokenCommand !== undefined)
    return password === undefined
      ? { tokenCommand: notBlank("tokenCommand", tokenCommand) }
      : fail("password_and_token");
  if (provider?.needsToken) throw new NodeError({ ...problem("oauth_required"), advice: provider.credential });
  if (!password?.trim()) throw new NodeError({ ...problem("password_missing"), advice: provider?.credential });
  // Providers show their codes in groups, and a copy brings the spaces along.
  const secret = provider && /^\s*([a-z]{4} ){3}[a-z]{4}\s*$/.test(password) ? password.replace(/\s/g, "") : password;
  return { smtp: secret, imap: secret };
}

/** The account that the options describe. It calls no mail server. */
export async function accountOf(
  context: Context,
  options: MailOptions,
): Promise<{ account: Omit<MailAccount, "sinceMs" | "revision">; secrets: Access }> {
  const address = checkMailAddress(options.address);
  const provider = await providerFor(context, options);
  const server = (kind: "smtp" | "imap", user: string) =>
    parseServerUrl(
      kind,
      options[kind] ??
        provider?.[kind] ??
        fail("provider_unknown", { address, names: PROVIDERS.map(({ name }) => name).join(", ") }),
      user,
    );
  const isShort = provider?.hasShortLogin && provider.domains.some((domain) => address.endsWith(`@${domain}`));
  const [smtp, imap] = [
    server("smtp", options.address),
    server("imap", isShort ? address.replace(/@.*/, "") : options.address),
  ];
  const account = { address, smtp, imap, ...(options.ca !== undefined && { ca: checkCa(options.ca) }) };
  return { account, secrets: { ...secretsOf(options, provider), proxy: checkProxy(options.proxy) } };
}

export async function chooseMailbox(context: Context, options: MailOptions): Promise<{ address: string }> {
  const { account, secrets } = await accountOf(context, options);
  const { connectSmtp } = await import("./sender/smtp.js");
  (await connectSmtp(await loginWith(context, "smtp", account, secrets))).close();
  const baseline = await withInbox(await loginWith(context, "imap", account, secrets), (inbox) => inbox.ends());
  await context.engine.run(setMailbox, account, secrets, baseline);
  return { address: account.address };
}
