// Which of a peer's prices holds for a task.

import type { Tariff } from "../billing/types.js";
import { supports } from "./traits.js";
import type { Peer } from "./types.js";

/**
 * A capability's own price goes before the general one, and may be 0. A task does not get around the prices by naming no
 * capability. Null if the task is free, or the peer sends bills.
 */
export function tariffOf({ tariffs = [], traits, capabilities }: Peer, named: string | null): Tariff | null {
  if (supports(traits, "bills")) return null;
  const id = named ?? (capabilities.length === 1 ? capabilities[0]?.id : undefined);
  const priced = (capability?: string | null): Tariff | undefined =>
    tariffs.find((each) => each.capability === capability);
  const tariff =
    priced(id) ?? priced(null) ?? (id === undefined ? tariffs.find(({ amount }) => amount > 0) : undefined);
  return tariff && tariff.amount > 0 ? tariff : null;
}

/** Whether work of this capability has a budget. */
export function charges(peer: Peer, capability: string | null): boolean {
  return supports(peer.traits, "bills") || tariffOf(peer, capability) !== null;
}

/** The list with one price in place of any that it had for the same work. A general price of 0 is none. */
export function withTariff(tariffs: readonly Tariff[], tariff: Tariff): Tariff[] {
  const others = tariffs.filter(({ capability }) => capability !== tariff.capability);
  return tariff.capability === null && tariff.amount === 0 ? others : [...others, tariff];
}
