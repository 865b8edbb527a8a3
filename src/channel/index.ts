// The one list of channels. To add one, give it a folder and a line here.

import { oneOf } from "../base/arguments.js";
import type { ChatForms } from "../peer/reach.js";
import type { Addressee, Channel } from "../runtime/channel.js";
import type { Context } from "../runtime/context.js";
import { discord } from "./discord/index.js";
import { httpChannel } from "./http/channel.js";
import { mail } from "./mail/index.js";
import { openclaw } from "./openclaw/index.js";
import type { ChannelKind, Relay } from "./relay.js";
import { telegram } from "./telegram/index.js";

/** In the order in which they are tried. */
export const CHANNELS = [openclaw, { open: httpChannel }, mail, telegram, discord] as const satisfies ChannelKind[];

type ListedRelay = Extract<(typeof CHANNELS)[number], Relay>;
export type RelayName = ListedRelay["name"];

export function openChannels(context: Context): Channel[] {
  return CHANNELS.map(({ open }) => open(context));
}

function relays(): ListedRelay[] {
  return CHANNELS.filter((kind) => "login" in kind);
}

export function relayNames(): RelayName[] {
  return relays().map(({ name }) => name);
}

/** Fails with the choices if there is no such relay. */
export function relayNamed(given: string): Relay<RelayName> {
  const name = oneOf("channel", given, relayNames());
  return relays().find((relay) => relay.name === name) as ListedRelay;
}

/** The peer's addresses, by the relay's name. */
export function relayAddressesOf(peer: Addressee): Record<string, string> {
  return Object.fromEntries(
    relays()
      .map(({ name, addressOf }) => [name, addressOf(peer)])
      .filter(([, address]) => address),
  );
}

/** For the engine, which believes a chat about who has written. */
export function chatForms(): ChatForms {
  return new Map(relays().flatMap(({ name, addressForm, checkChat }) => (checkChat ? [[name, addressForm]] : [])));
}
