// What a vendor hands in. It is a stranger's writing, so it may name no inner address and none of our variables.

import { explain, fail, NodeError, problemOf } from "../../base/error.js";
import { isObject } from "../../base/json/json.js";
import { isConfidential, isHttpUrl } from "../../base/names.js";
import { addressIn, isInnerName, isPlainlyPrivate } from "../../base/net/address.js";
import type { Application } from "../../engine/peer/vendors.js";
import { checkCredential, variableOf } from "../../peer/credential.js";
import { oauthOf } from "../../peer/peer.js";
import type { OAuthClient, Registration } from "../../peer/types.js";
import type { Context } from "../../runtime/context.js";
import { readDocument } from "../document.js";
import { document, json, optionalText, upTo } from "../fields.js";
import type { Checked } from "../input.js";

/** A card is read again with each list of peers. */
const MAX_CARD_LENGTH = 100_000;
const MAX_KEY_LENGTH = 4000;

export const APPLICATION = {
  card: {
    ...document,
    http: document.http.describe("An Agent Card, as a value or as text, or the URL of an A2A agent."),
  },
  credential: upTo(MAX_KEY_LENGTH).optional().describe("The key that your agent wants, or the OAuth client's secret."),
  clientId: upTo(MAX_KEY_LENGTH).optional().describe("Set if your agent wants OAuth 2 tokens by client credentials."),
  tokenUrl: optionalText.describe("In place of the one on the card."),
  trialCapability: optionalText.describe("What the trial task asks for. The default is a guest's first capability."),
  trialInput: json.optional().describe("The input of the trial task, which must fit that capability."),
};

/** A name that only leads to an inner address is refused when it is called. */
function checkPublic(url: string | null | undefined): void {
  if (!url) return;
  if (!isHttpUrl(url)) fail("url_invalid");
  const isInner = addressIn(url) === null ? isInnerName(new URL(url).hostname) : isPlainlyPrivate(url);
  if (isInner) fail("vendor_address_inner", { address: new URL(url).host });
}

function checkNoVariable(key: string | null | undefined): void {
  if (variableOf(key?.trim() ?? "") !== null) fail("vendor_names_variable");
}

async function registrationIn(
  context: Context,
  { card: source, credential, clientId, tokenUrl }: Checked<typeof APPLICATION>,
): Promise<Registration> {
  const { protocols } = context;
  if (typeof source === "string" && /^https?:\/\/\S+$/i.test(source.trim())) {
    checkPublic(source.trim());
    return (await (await protocols.client()).discover(source.trim(), { credential, clientId, tokenUrl }, true))
      .registration;
  }
  const given = await readDocument(context, source);
  const registration = (await protocols.codecFor(given)).readCard(given);
  checkPublic(registration.card.url);
  if (!registration.card.binding || !isObject(given)) return registration;
  return (await (await protocols.client(registration.dialect)).verify(given, registration, true)).registration;
}

/** A vendor is told what is wrong with its own card, and nothing of this machine or its proxy. */
function told(error: unknown, { lang }: Context): NodeError {
  const why = problemOf(error);
  if (/^url_(not_public|unchecked)$|^oauth_url_private$/.test(why.code))
    fail("vendor_address_inner", { address: URL.parse(String(why.blanks.url))?.host ?? "" });
  if (/^(vendor_|proxy_|store_|master_key|internal$)/.test(why.code)) return new NodeError(why);
  return fail("vendor_card_refused", { detail: explain(why, lang).message });
}

export async function readApplication(context: Context, given: Checked<typeof APPLICATION>): Promise<Application> {
  const { clientId, trialCapability: capability, trialInput: input } = given;
  checkNoVariable(given.credential);
  checkPublic(given.tokenUrl);
  const read = async (): Promise<Registration> => {
    if (given.credential) checkCredential(given.credential, "credential");
    return registrationIn(context, given);
  };
  const { credential: onCard, ...registration } = await read().catch((error: unknown) =>
    Promise.reject(told(error, context)),
  );
  const { card } = registration;
  if (card.traits.answers === "mailed") fail("vendor_card_is_friends");
  if (JSON.stringify(card).length > MAX_CARD_LENGTH) fail("too_large", { limit: MAX_CARD_LENGTH });
  checkNoVariable(onCard);
  const [secret, tokenUrl] = [given.credential?.trim() || onCard, given.tokenUrl || oauthOf(card)?.tokenUrl];
  for (const url of [card.url, oauthOf(card)?.tokenUrl]) checkPublic(url);
  for (const address of [card.address ?? [], card.allowedAddresses].flat()) {
    const domain = address.slice(address.lastIndexOf("@") + 1);
    if (!URL.canParse(`https://${domain}`)) fail("vendor_address_inner", { address: domain });
    checkPublic(`https://${domain}`);
  }
  if (clientId && !(secret && tokenUrl)) fail("vendor_oauth_incomplete");
  const exposed = [card.url, clientId && tokenUrl].find((url) => url && !isConfidential(url));
  if (exposed) fail("vendor_needs_tls", { server: new URL(exposed).origin });
  const client: OAuthClient | undefined = clientId && tokenUrl ? { clientId, tokenUrl, isVetted: false } : undefined;
  // A card may have judged its token URL by its own, which the operator has not vetted either.
  const unvetted = (oauth: typeof card.oauth): typeof card.oauth => oauth && { ...oauth, isVetted: false };
  const binding = card.binding && { ...card.binding, oauth: unvetted(card.binding.oauth) };
  return {
    ...registration,
    card: { ...card, oauth: unvetted(card.oauth), binding },
    client,
    secret,
    trial: { capability, input },
  };
}

/** The usual remedy names a command of the operator's. */
export function toldOfTrial(error: unknown, { lang }: Context): never {
  const why = problemOf(error);
  if (/^(schema|capability)_/.test(why.code)) fail("vendor_trial_unfit", { detail: explain(why, lang).message });
  throw error;
}
