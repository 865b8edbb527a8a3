// Peers, and the customers that they work for.

import { z } from "zod";
import type { FileSummary } from "../../customer/records/file.js";
import { TRUST_LEVELS } from "../../peer/peer.js";
import type { Peer } from "../../peer/types.js";
import {
  component,
  explanations,
  flag,
  json,
  jsonObject,
  loose,
  maybeExplanation,
  maybeNumber,
  maybeText,
  number,
  object,
  price,
  text,
  texts,
  time,
} from "./common.js";

/** A capability as an Agent Card has it. */
export type CapabilityView = z.infer<typeof capability>;
export const capability = component("Capability", {
  capability_id: text,
  name: text,
  description: text,
  input_schema: json,
  output_schema: json,
});

export const card = object({
  agentId: text,
  name: text,
  ownerName: text,
  description: text,
  skills: texts,
  skillDetails: z.record(text, text),
  ...price,
  email: maybeText,
  gatewayUrl: maybeText,
  /** Of its pinned key. Null if its card has none. */
  fingerprint: maybeText,
});

export const tariff = component("Price", { capability: maybeText, per: z.enum(["task", "ktoken"]), amount: number });

export type PeerView = z.infer<typeof peer>;
export const peer = component("Peer", {
  ...card.shape,
  contact: maybeText,
  version: maybeText,
  status: text,
  capabilities: z.array(capability),
  /** What it promises. Null means no promise, and no limit. */
  sla: object({ responseTimeoutSeconds: maybeNumber, maxConcurrentTasks: maybeNumber, availability: maybeText }),
  allowedAddresses: texts,
  contactChannel: maybeText,
  contactAddress: maybeText,
  /** Its addresses on OpenClaw and in chats. */
  channels: z.record(text, text),
  origins: texts,
  /** Messages to it are sealed. */
  sealed: flag,
  /** The OAuth client by which we call it, and the one URL that its secret goes to. */
  oauth: object({ clientId: text, tokenUrl: text }).nullable(),
  /** The token URL that its card names for client credentials. */
  cardTokenUrl: maybeText,
  /** Of an A2A card whose signature was right: the pinned key, and where that is published. */
  cardSignature: object({ fingerprint: text, keysUrl: text }).nullable(),
  /** `asked` and `invited` mean that our friend request has had no answer. */
  pairing: loose<NonNullable<Peer["pairing"]>>().nullable(),
  dialect: text,
  /** Those that a caller can plan by. The rest are the engine's own business. */
  traits: z.record(
    z.enum([
      "bills",
      "deduplicates",
      "needsCapability",
      "cancels",
      "redoes",
      "questions",
      "takesFiles",
      "refunds",
      "statements",
    ]),
    flag,
  ),
  trustLevel: z.enum(TRUST_LEVELS),
  allowUnsigned: flag,
  maySendWork: flag,
  reviewResults: flag,
  allowCustomerMail: flag,
  requireDkim: flag,
  /** A runner may hire it for a subtask. */
  subcontract: flag,
  /** It has signed up by itself. */
  vendor: flag,
  /** What you pay it, if it sends no bills, and what its card asks for. */
  prices: z.array(tariff),
  cardPrices: z.array(tariff),
  tools: texts,
  customers: texts,
  notes: text,
  addedAt: time,
  /** When its latest task last changed. */
  lastInteraction: time.nullable(),
});

export type AddedPeer = z.infer<typeof addedPeer>;
export const addedPeer = component("AddedPeer", {
  ...peer.shape,
  /** What the owner should know about it before relying on it. */
  warnings: explanations,
});

export type StandingView = z.infer<typeof standing>;
export const standing = component("Standing", {
  /** Null for tasks in words. */
  capability: maybeText,
  /** From 0 to 100. It joins ratings, success, speed and price. */
  score: number,
  /** Of its latest tasks of this kind. */
  tasks: number,
  completed: number,
  ratings: number,
  /** The mean of those ratings. */
  stars: maybeNumber,
  /** Medians: from sending a task to its result, and what was paid. */
  seconds: maybeNumber,
  paid: maybeNumber,
});

export type CatalogueEntry = z.infer<typeof catalogueEntry>;
export const catalogueEntry = component("CatalogueEntry", {
  ...standing.shape,
  name: text,
  description: text,
  agentId: text,
  agentName: text,
  /** In AgentToken, for a customer with its markup. Null if the card names no rate. */
  price: object({ per: z.enum(["task", "ktoken"]), amount: number }).nullable(),
});

export type RatedPeer = z.infer<typeof ratedPeer>;
export const ratedPeer = component("RatedPeer", {
  ...peer.shape,
  standing: object({
    health: z.enum(["ok", "untried", "pairing", "failing", "unreachable", "inactive", "blocked"]),
    /** Why it is `unreachable` or `failing`. */
    problem: maybeExplanation,
    /** It has kept failing, so until then a task that names only a capability goes to another agent, if there is one. */
    restingUntil: time.nullable(),
    /** Among its latest hundred tasks: ours that it has completed, failed, rejected or let time out. */
    ended: number,
    /** The share of those that it completed. */
    successRate: maybeNumber,
    /** The median, from making a task to its result. */
    latencySeconds: maybeNumber,
    earned: number,
    spent: number,
    net: number,
    /** For each kind of work that it has done. */
    capabilities: z.array(standing),
  }),
});

export type FoundPeer = z.infer<typeof foundPeer>;
export const foundPeer = component("FoundPeer", {
  ...peer.shape,
  score: number,
  matchedSkills: texts,
  /** Of our latest tasks of this kind that it has ended, those that it completed. */
  record: object({
    completed: number,
    ended: number,
    ...standing.pick({ score: true, ratings: true, stars: true }).shape,
  }),
  why: text,
});

/** As much of a peer as a customer may know. */
export type ProviderView = z.infer<typeof provider>;
export const provider = component("Provider", {
  ...peer.pick({ agentId: true, name: true, description: true, skills: true, capabilities: true }).shape,
  bills: flag,
  /** It takes no task in words, but a capability with its input. */
  needsCapability: flag,
});

export type PeerTest = z.infer<typeof peerTest>;
export const peerTest = component("PeerTest", {
  agentId: text,
  name: text,
  /** The last way that was tried works. */
  ok: flag,
  /** `call` is by its URL. `message` is by mail or a chat, and is tried only if no call works. */
  tries: z.array(object({ way: z.enum(["call", "message"]), durationMs: number, problem: maybeExplanation })),
});

export const peerKey = object({ key: text });
export const invite = object({ invite: text, expiresAt: text });

export type CustomerView = z.infer<typeof customer>;
export const customer = component("Customer", {
  customerId: text,
  /** The ids of the peers that may do its tasks and read its records. */
  peers: texts,
  /** Includes what is held. On credit, it is below zero. */
  balance: number,
  held: number,
  /** With its credit. */
  available: number,
  /** All that it has been charged, less its credit notes. */
  spent: number,
  spentThisMonth: number,
  /** A fraction. */
  markup: number,
  creditLimit: number,
  monthlyCap: maybeNumber,
  addedAt: time,
  /** Only its books are left. */
  removedAt: time.nullable(),
});

export type CollectionView = z.infer<typeof collection>;
export const collection = component("Collection", {
  collection: text,
  /** Null for a public one. */
  customerId: maybeText,
  records: number,
  updatedAt: time,
});

export type RecordsView = z.infer<typeof records>;
export const records = object({
  ...collection.shape,
  /** As a guest gets them. */
  items: z.array(jsonObject),
  /** The `offset` of the next page. */
  next: maybeNumber,
});

/** How a file was understood, for the owner to check. */
export type LoadReport = z.infer<typeof loadReport>;
export const loadReport = object({
  ...collection.shape,
  format: loose<FileSummary["format"]>(),
  encoding: text,
  /** The first words that are not ASCII. They are garbled if the encoding is wrong. */
  encodingSample: texts,
  sheet: maybeText,
  /** Those that have something in them too, and were not read. */
  otherSheets: texts,
  columns: texts.nullable(),
  /** The rows of a table that are no records: titles, units, totals and notes. */
  skipped: texts,
  skippedLines: z.array(number),
  /** As a guest will get it. */
  firstRecord: jsonObject.nullable(),
});
