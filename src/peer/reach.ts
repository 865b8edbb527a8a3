// Where a peer is on the channels that someone else runs for both of us: an OpenClaw gateway, and chats.

import { fail } from "../base/error.js";
import type { Card, Chat, Peer, Relay } from "./types.js";

const CHATS = ["telegram", "discord"] as const satisfies Chat[];
export const RELAYS = ["openclaw", ...CHATS] as const satisfies Relay[];

/** No address fits two of these, and none is a mail address, so an address alone says which channel it is of. */
const FORMS: Record<Relay, (given: string) => string | undefined> = {
  openclaw: (given) =>
    /^[\w-]{1,64}$/.test(given) ? `agent:${given}:main` : /^agent:[\w-]{1,64}:\S{1,200}$/.exec(given)?.[0],
  telegram: (given) => /^(?:@|https:\/\/t\.me\/)?(\w{1,64})$/.exec(given)?.[1]?.toLowerCase().replace(/^/, "@"),
  discord: (given) => /^(?:<@)?(\d{1,20})>?$/.exec(given)?.[1],
};

function isChat(channel: string | null): channel is Chat {
  return CHATS.some((name) => name === channel);
}

export function checkRelayAddress(channel: Relay, given: string): string {
  return FORMS[channel](given.trim()) ?? fail("channel_address_invalid", { channel, address: given });
}

/**
 * What the owner has set stands. A card's word counts for a chat, unless it names another chat than ours. It never
 * counts for OpenClaw, where it would let a stranger choose a session of our own gateway.
 */
export function addressOn({ channels, reach }: Partial<Peer>, channel: Relay, chat?: string): string | null {
  if (channels?.[channel] || !isChat(channel)) return channels?.[channel] ?? null;
  const said = reach?.find((each) => each.channel.toLowerCase() === channel);
  const isShared = said && (chat === undefined || (said.chat ?? chat) === chat);
  return (isShared && FORMS[channel](said.address.trim())) || null;
}

/** Gives an address in the one spelling in which it is kept and compared, or nothing if it is not one. */
export type AddressForm = (given: string) => string | undefined;

/** The chats that this node knows, by name. No sender is forged in a chat, unlike a mail's. */
export type ChatForms = ReadonlyMap<string, AddressForm>;

/** Where a message came from. */
interface Source {
  channel: string | null;
  address: string | null;
}

/** What the owner has set stands. Otherwise the card's word counts, unless it names another chat than ours. */
export function chatAddressOf(
  { channels, reach }: Partial<Peer>,
  { name, addressForm }: { name: string; addressForm: AddressForm },
  chat?: string,
): string | null {
  const said = reach?.find(({ channel }) => channel.toLowerCase() === name);
  const isShared = said && (chat === undefined || (said.chat ?? chat) === chat);
  return channels?.[name] || (isShared && addressForm(said.address.trim())) || null;
}

export function sendsFrom({ address, allowedAddresses }: Peer, from: string | null): boolean {
  return from !== null && (from === address || allowedAddresses.includes(from));
}

/** Whether a mail's or a chat message's sender is this peer, as far as an address shows. */
export function isSender(peer: Peer, { channel: name, address }: Source, chats: ChatForms): boolean {
  const addressForm = name !== null && chats.get(name);
  return addressForm
    ? address !== null && chatAddressOf(peer, { name, addressForm }) === address
    : sendsFrom(peer, address);
}

/** A newcomer's card, with the address that it wrote from wherever the card gives none. */
export function withSenderAddress(card: Card, { channel: name, address }: Source, chats: ChatForms): Card {
  const addressForm = name !== null && chats.get(name);
  if (!addressForm) return { ...card, address: card.address ?? address };
  return address === null || chatAddressOf(card, { name, addressForm })
    ? card
    : { ...card, reach: [{ channel: name, address }, ...card.reach] };
}
