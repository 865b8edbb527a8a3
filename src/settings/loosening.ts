// Which changes let more in, let more be spent, or tell the owner less.

import type { Peer } from "../peer/types.js";

export type Loosens<Value> = (before: Value, after: Value) => boolean;

export const never = (): boolean => false;
export const changed = (before: unknown, after: unknown): boolean => before !== after;
export const raised = (before: number | boolean, after: number | boolean): boolean => after > before;
export const lowered = (before: number | boolean, after: number | boolean): boolean => after < before;
export const widened = (before: string[], after: string[]): boolean => after.some((each) => !before.includes(each));

export type PeerChanges = Partial<
  Pick<Peer, "name" | "address" | "url" | "trustLevel" | "allowUnsigned" | "notes" | "keyHash"> &
    Pick<
      Peer,
      | "origins"
      | "reviewResults"
      | "allowCustomerMail"
      | "requireDkim"
      | "tools"
      | "channels"
      | "subcontract"
      | "tariffs"
    >
>;

const STRICTNESS = { normal: 0, ask: 1, blocked: 2 };

const PEER: { [Key in keyof Required<PeerChanges>]: Loosens<Peer[Key]> } = {
  name: never,
  notes: never,
  address: changed,
  url: changed,
  keyHash: changed,
  origins: widened,
  tools: widened,
  allowUnsigned: raised,
  subcontract: (before = false, after = false) => raised(before, after),
  tariffs: (before = [], after = []) => JSON.stringify(before) !== JSON.stringify(after),
  allowCustomerMail: raised,
  reviewResults: lowered,
  requireDkim: lowered,
  channels: (before, after) => widened(Object.values(before), Object.values(after)),
  trustLevel: (before, after) => STRICTNESS[after] < STRICTNESS[before],
};

export function anyLoosens<T>(ruleOf: (key: keyof T) => Loosens<never>, now: T, changes: Partial<T>): boolean {
  return (Object.keys(changes) as (keyof T)[]).some((key) => ruleOf(key)(now[key] as never, changes[key] as never));
}

export function loosensPeer(now: Peer, changes: PeerChanges): boolean {
  return anyLoosens<PeerChanges>((key) => PEER[key], now, changes);
}
