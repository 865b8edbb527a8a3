// Which addresses are a peer's: its mail addresses, and its bot in each chat.

import type { Card, Peer } from "./types.js";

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

/** Whether a mail from this address is the peer's, as far as the address shows. */
export function mailsFrom({ address, allowedAddresses }: Peer, from: string | null): boolean {
  return from !== null && (from === address || allowedAddresses.includes(from));
}

/** Whether the sender is this peer, as far as an address shows. What the owner hands in may have come by any channel. */
export function isSender(peer: Peer, { channel, address }: Source, chats: ChatForms): boolean {
  if (address === null) return false;
  for (const [name, addressForm] of chats) {
    if ((channel === name || channel === "hand") && chatAddressOf(peer, { name, addressForm }) === address) return true;
  }
  return !chats.has(channel ?? "") && mailsFrom(peer, address);
}

/** A newcomer's card, with the address that it wrote from wherever the card gives none. */
export function withSenderAddress(card: Card, { channel: name, address }: Source, chats: ChatForms): Card {
  const addressForm = name !== null && chats.get(name);
  if (!addressForm) return { ...card, address: card.address ?? address };
  return address === null || chatAddressOf(card, { name, addressForm })
    ? card
    : { ...card, reach: [{ channel: name, address }, ...card.reach] };
}
