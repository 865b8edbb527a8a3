// A vendor. The vendor itself is shown the same, so there is nothing here of a customer or of another peer.

import { inWords, problem, type Wording } from "../base/error.js";
import { iso } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import { paidTo } from "../billing/ledger.js";
import { wireIdOf } from "../engine/outbound/compose.js";
import type { VendorPeer } from "../peer/queries.js";
import type { Card, OAuthClient } from "../peer/types.js";
import type { Context } from "../runtime/context.js";
import type { Db } from "../store/schema.js";
import { getTask } from "../task/queries.js";
import type { Task } from "../task/types.js";
import { standingsAlone } from "./catalogue.js";
import { viewCapability } from "./peer.js";
import { isCustomer, langFor, type Reader, wordsFor } from "./reader.js";
import type { VendorCard, VendorTask, VendorView } from "./shapes/index.js";
import { viewRating } from "./task.js";

export function viewVendorCard(card: Card, client: OAuthClient | undefined): VendorCard {
  const {
    name,
    ownerName,
    contact,
    description,
    url,
    address: email,
    capabilities,
    askedTariffs: prices = [],
    price,
  } = card;
  const tokenUrl = client?.tokenUrl ?? null;
  return {
    name,
    ownerName,
    contact,
    description,
    url,
    email,
    allowedAddresses: card.allowedAddresses,
    tokenUrl,
    capabilities: capabilities.map(viewCapability),
    prices,
    ...price,
  };
}

/** What its own server has said or done. */
const OF_ITS_SERVER = /^(oauth_refused|certificate_untrusted|peer_does_not_know_us|no_answer|connection_lost|http_)/;
/** These are told alike, or it could learn which inner names exist. */
const NOT_REACHED = /^(url_not_public|url_unchecked|oauth_url_private|server_unreachable)$/;

function whyFailed(reader: Reader, why: Wording, url: string | null): string {
  if (typeof why === "string" || !isCustomer(reader)) return wordsFor(reader, why);
  if (OF_ITS_SERVER.test(why.code)) return inWords(why, langFor(reader));
  const address = URL.parse(url ?? "")?.host ?? "";
  return wordsFor(reader, NOT_REACHED.test(why.code) ? problem("vendor_address_inner", { address }) : why);
}

export async function viewTrial(
  db: Db,
  { vendor: { trialKey }, url }: VendorPeer,
  reader: Reader,
): Promise<VendorView["trial"]> {
  if (trialKey === null) return null;
  const { taskId, status, brief, result, error } = await getTask(db, trialKey);
  const { capability, input } = brief;
  const why = error && { code: error.code, message: whyFailed(reader, error.message, url) };
  return { taskId, status, capability, input, result: result?.content ?? null, error: why };
}

export async function viewVendor(db: Db, peer: VendorPeer, reader: Context): Promise<VendorView> {
  const { id: agentId, dialect, vendor, onCard } = peer;
  const { proposal, invitedAs, isPaused: paused } = vendor;
  // The operator's own name and address for it are not the vendor's to see.
  const card = viewVendorCard({ ...peer, ...onCard }, peer.oauthClient);
  return {
    agentId,
    name: reader.customerId === null ? peer.name : card.name,
    dialect,
    invitedAs,
    status: peer.trustLevel === "blocked" ? "blocked" : (peer.status as VendorView["status"]),
    paused,
    card,
    prices: peer.tariffs ?? [],
    proposal: proposal && { number: proposal.number, card: viewVendorCard(proposal.card, proposal.client) },
    trial: await viewTrial(db, peer, reader),
    earned: fromMicros(await paidTo(db, agentId)),
    standings: await standingsAlone(db, peer, reader.world.nowMs()),
    signedUpAt: iso(peer.addedAtMs),
  };
}

export async function viewOwnTask(db: Db, task: Task): Promise<VendorTask> {
  const { brief, status, error, bill, sentAtMs = task.createdAtMs } = task;
  return {
    taskId: task.remoteId ?? (await wireIdOf(db, task, true)),
    capability: brief.capability,
    status,
    errorCode: error?.code ?? null,
    trial: task.isTrial === true,
    paid: bill?.paidMicros == null ? null : fromMicros(bill.paidMicros),
    refunded: bill?.refund ? fromMicros(bill.refund.amountMicros) : null,
    rating: viewRating(task),
    sentAt: iso(sentAtMs),
  };
}
