// Vendors, as the operator and the vendor itself see them.

import { z } from "zod";
import { STATUSES } from "../../task/task.js";
import { component, flag, json, maybeNumber, maybeText, number, object, price, text, time } from "./common.js";
import { capability, standing, tariff } from "./peer.js";
import { rating } from "./task.js";

const status = z.enum(STATUSES);

export type VendorCard = z.infer<typeof card>;
const card = component("VendorCard", {
  name: text,
  ownerName: text,
  contact: maybeText,
  description: text,
  url: maybeText,
  email: maybeText,
  /** Further addresses whose mail counts as its own. */
  allowedAddresses: z.array(text),
  /** Where our OAuth client's secret goes. */
  tokenUrl: maybeText,
  capabilities: z.array(capability),
  /** What it asks for. An agent that sends its own bills has a rate instead. */
  prices: z.array(tariff),
  ...price,
});

export type VendorView = z.infer<typeof vendor>;
export const vendor = component("Vendor", {
  agentId: text,
  name: text,
  dialect: text,
  /** Whom the operator has invited. */
  invitedAs: text,
  status: z.enum(["pending", "active", "paused", "declined", "blocked"]),
  paused: flag,
  card,
  /** What it is paid. */
  prices: z.array(tariff),
  /** The card that waits for the operator. */
  proposal: object({ number, card }).nullable(),
  trial: object({
    taskId: text,
    status,
    capability: maybeText,
    input: json,
    result: maybeText,
    error: object({ code: text, message: text }).nullable(),
  }).nullable(),
  /** Less refunds. */
  earned: number,
  /** Speed and price count only beside other providers, so a vendor's own scores leave those out. */
  standings: z.array(standing),
  signedUpAt: time,
});

export const signedUp = object({ ...vendor.shape, token: text });

export const vendorInvite = object({
  /** Revoking this token takes the invite back. */
  id: text,
  link: text,
  /** The bearer token for a POST to `url`. */
  token: text,
  url: text,
  expiresAt: time,
});

/** It names no customer, and has none of the task's text. */
export type VendorTask = z.infer<typeof vendorTask>;
export const vendorTask = component("VendorTask", {
  /** As the vendor knows it. */
  taskId: text,
  capability: maybeText,
  status,
  errorCode: maybeText,
  trial: flag,
  paid: maybeNumber,
  refunded: maybeNumber,
  rating: rating.nullable(),
  sentAt: time,
});
