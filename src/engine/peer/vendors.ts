// Vendors: one signs up with a card, is tried, and waits for the operator, as does each later card of its own.

import { isDeepStrictEqual } from "node:util";
import { closeApproval, listApprovals, openApproval } from "../../approval/queries.js";
import type { Approval } from "../../approval/types.js";
import { fail, problem } from "../../base/error.js";
import type { Json } from "../../base/json/json.js";
import { originOf } from "../../base/names.js";
import { HOUR_MS } from "../../base/time.js";
import { listTransactions } from "../../billing/ledger.js";
import { newPeer, oauthOf, withNewCard, withUrlChosenBy } from "../../peer/peer.js";
import { findPeer, isVendor, savePeer, type VendorPeer } from "../../peer/queries.js";
import { needsCapability, supports, type Traits } from "../../peer/traits.js";
import type { Card, Peer, Proposal, Vendor } from "../../peer/types.js";
import { readIdentity } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { findTask, getTask } from "../../task/queries.js";
import { hasEnded, NO_CONTEXT } from "../../task/task.js";
import { applyAsRequester, fillSlots } from "../task/advance.js";
import { delegate } from "../task/delegate.js";
import type { UnitOfWork } from "../unit.js";
import { registerPeer } from "./register.js";

/** Each card before the approval brings a trial, and a trial by mail goes to any address that the card names. */
const MAX_TRIALS = 10;
const TRIAL_MS = 2 * HOUR_MS;
const TRIAL_TEXT = "This is a trial task. In a few sentences, say what you can do, and give one short example.";

export interface Application extends Omit<Proposal, "number"> {
  /** The key that it has issued to us, or the secret of `client`. */
  secret: string | null;
  trial: { capability?: string; input?: Json };
}

/** What the operator is asked about. The name outlasts the vendor. */
export interface VendorAsked {
  peerId: string;
  peerName: string;
  number: number;
}

export const vendorAskedIn = ({ about }: Approval): VendorAsked => JSON.parse(about);

export async function openApplication(db: Db, peerId: string): Promise<Approval | undefined> {
  const open = await listApprovals(db, { status: "open" });
  return open.find(
    (each) => (each.kind === "vendor" || each.kind === "proposal") && vendorAskedIn(each).peerId === peerId,
  );
}

export async function withdrawApplication(unit: UnitOfWork, peerId: string): Promise<void> {
  const asked = await openApplication(unit.db, peerId);
  if (asked) await closeApproval(unit.db, asked.id, "withdrawn", unit.nowMs);
  await unit.vault.write(unit.db, `proposal:${peerId}`, null);
}

function statusOf({ admission, isPaused }: Vendor): string {
  return admission === "approved" ? (isPaused ? "paused" : "active") : admission;
}

/** A trial is free, also with an agent that would send a bill. */
const unbilled = (traits: Traits): Traits =>
  traits.answers === "polled" ? { answers: "polled", billing: "none", takesFiles: traits.takesFiles } : traits;

/** A key never follows a card to another server, or to another way of logging in. */
function keepsItsKey(known: Peer | null, card: Card, secret: string | null): known is Peer {
  if (secret !== null || known === null) return false;
  return originOf(known.url) === originOf(card.url) && oauthOf(known)?.tokenUrl === oauthOf(card)?.tokenUrl;
}

/** Those of its card, or else any that the operator has set. A trial is free. */
function tariffsOf(known: Peer | null, carded: Peer, isApproved: boolean): Peer["tariffs"] {
  if (!isApproved || supports(carded.traits, "bills")) return undefined;
  if (carded.askedTariffs?.length) return carded.askedTariffs;
  return isDeepStrictEqual(known?.tariffs, known?.askedTariffs) ? undefined : known?.tariffs;
}

/** Makes the proposal the peer's card. */
async function takeCard(
  unit: UnitOfWork,
  known: Peer | null,
  proposal: Proposal,
  secret: string | null,
  given: Vendor,
): Promise<VendorPeer> {
  const vendor = { ...given, isPaused: given.isPaused || proposal.card.status !== "active" };
  const registration = { ...proposal, credential: null };
  const carded = known ? withNewCard(known, registration) : newPeer(registration, unit.nowMs);
  const [{ id }, isApproved] = [proposal.card, vendor.admission === "approved"];
  const keepsKey = keepsItsKey(known, carded, secret);
  const peer: VendorPeer = {
    ...withUrlChosenBy("peer", carded, known),
    vendor,
    status: statusOf(vendor),
    traits: isApproved ? carded.traits : unbilled(carded.traits),
    oauthClient: keepsKey ? known.oauthClient : proposal.client,
    tariffs: tariffsOf(known, carded, isApproved),
  };
  if (!keepsKey) {
    await unit.vault.write(unit.db, `credential:${id}`, proposal.client ? null : secret);
    await unit.vault.write(unit.db, `clientSecret:${id}`, proposal.client ? secret : null);
  }
  await registerPeer(unit, peer);
  return peer;
}

async function saveVendor(unit: UnitOfWork, peer: VendorPeer, changes: Partial<Vendor>): Promise<VendorPeer> {
  const vendor = { ...peer.vendor, ...changes };
  const changed = { ...peer, vendor, status: statusOf(vendor) };
  await savePeer(unit.db, changed);
  return changed;
}

async function endTrial(unit: UnitOfWork, { trialKey }: Vendor): Promise<void> {
  const trial = trialKey === null ? null : await getTask(unit.db, trialKey);
  if (trial && !hasEnded(trial))
    await applyAsRequester(unit, trial, { type: "cancel", reason: problem("owner_cancelled"), tell: false });
}

/** It has nothing of the node's or of a customer's in it, and costs nothing. */
async function startTrial(
  unit: UnitOfWork,
  peer: VendorPeer,
  { capability, input = null }: Application["trial"],
): Promise<VendorPeer> {
  const isGuest = needsCapability(peer.traits);
  const brief = {
    title: "",
    description: isGuest ? "" : TRIAL_TEXT,
    requirements: [],
    files: [],
    outputFormat: "text" as const,
  };
  const { key } = await delegate(unit, {
    to: `@${peer.id}`,
    isTrial: true,
    taskId: null,
    brief: {
      ...brief,
      title: "Trial",
      input,
      capability: capability ?? (isGuest ? (peer.capabilities[0]?.id ?? null) : null),
    },
    blobs: new Map(),
    fileTexts: null,
    priority: "normal",
    context: NO_CONTEXT,
    retry: isGuest ? { maxRetries: 0 } : {},
    review: false,
    budgetMicros: 1,
    deadlineMs: unit.nowMs + TRIAL_MS,
  });
  return saveVendor(unit, peer, { trialKey: key });
}

/** Whoever has had an id has tasks and earnings under it, which its next holder would be shown. */
export async function isIdTaken(db: Db, peerId: string): Promise<boolean> {
  if (peerId === (await readIdentity(db)).agentId || (await findPeer(db, "id", peerId))) return true;
  return (await findTask(db, { peerId })) !== null || (await listTransactions(db, 1, { peerId })).length > 0;
}

/** A vendor's first card, or its next. One that has been approved keeps its old card until the operator takes this. */
export async function propose(
  unit: UnitOfWork,
  known: VendorPeer | null,
  { secret, trial, ...application }: Application,
  invitedAs: string = "",
): Promise<VendorPeer> {
  const before: Vendor = known?.vendor ?? {
    invitedAs,
    admission: "pending",
    isPaused: false,
    proposal: null,
    proposals: 0,
    trialKey: null,
  };
  const [number, isApproved] = [before.proposals + 1, before.admission === "approved"];
  if (before.admission === "declined" || known?.trustLevel === "blocked") fail("vendor_declined");
  if (!isApproved && number > MAX_TRIALS) fail("vendor_trials_used_up");
  const { card, client } = application;
  if (card.oauth && !client && !keepsItsKey(known, card, secret)) fail("vendor_oauth_incomplete");
  const proposal = { ...application, number };
  const [peerId, vendor] = [proposal.card.id, { ...before, proposal, proposals: number }];
  await withdrawApplication(unit, peerId);
  await unit.audit(known ? "vendor_proposed" : "vendor_signed_up", {
    agentId: peerId,
    details: { number, url: proposal.card.url },
  });
  let peer: VendorPeer;
  if (known && isApproved) {
    await unit.vault.write(unit.db, `proposal:${peerId}`, secret);
    peer = await saveVendor(unit, known, vendor);
  } else {
    await endTrial(unit, before);
    peer = await startTrial(unit, await takeCard(unit, known, proposal, secret, vendor), trial);
  }
  const [id, kind] = [unit.newId(), isApproved ? "proposal" : "vendor"] as const;
  const about = JSON.stringify({ peerId, peerName: peer.name, number } satisfies VendorAsked);
  await openApproval(unit.db, { id, kind, about, taskKey: null }, unit.nowMs);
  await unit.announce({ name: "approval_needed", kind, id });
  return peer;
}

export async function decideVendor(unit: UnitOfWork, approval: Approval, approved: boolean): Promise<void> {
  const { peerId, number } = vendorAskedIn(approval);
  const peer = await findPeer(unit.db, "id", peerId);
  const proposal = isVendor(peer) && peer.vendor.proposal;
  if (!proposal || proposal.number !== number) fail("approval_closed", { id: approval.id });
  const [secret, isFirst] = [await unit.vault.read(unit.db, `proposal:${peerId}`), approval.kind === "vendor"];
  await unit.vault.write(unit.db, `proposal:${peerId}`, null);
  await unit.audit(approved ? "vendor_approved" : "vendor_declined", { agentId: peerId, details: { number } });
  if (approved) {
    await takeCard(unit, peer, proposal, secret, { ...peer.vendor, admission: "approved", proposal: null });
    await fillSlots(unit, peerId);
  } else {
    await saveVendor(unit, peer, { proposal: null, ...(isFirst && { admission: "declined" }) });
    if (isFirst) await endTrial(unit, peer.vendor);
  }
}

/** A vendor that is paused is sent no new task. Those that it has go on, and those that are queued for it wait. */
export async function setVendorPaused(unit: UnitOfWork, peer: VendorPeer, isPaused: boolean): Promise<VendorPeer> {
  if (peer.vendor.isPaused !== isPaused)
    await unit.audit(isPaused ? "vendor_paused" : "vendor_resumed", { agentId: peer.id });
  const saved = await saveVendor(unit, peer, { isPaused });
  await fillSlots(unit, peer.id);
  return saved;
}
