// What a channel's folder declares. A relay is a channel that someone else runs for both peers: OpenClaw, or a chat.

import type { AddressForm } from "../peer/reach.js";
import type { Addressee, Channel } from "../runtime/channel.js";
import type { Context } from "../runtime/context.js";
import { readRelays } from "../settings/queries.js";
import type { RelayAccount } from "../settings/types.js";

export interface ChannelKind {
  /** Called whenever a node is opened, so it loads no library and does no work. */
  open(context: Context): Channel;
}

/** What the owner gave to `channel set`. */
export type ChannelOptions = Partial<Record<"token" | "chat" | "url" | "agent", string>>;

export interface Login extends Pick<RelayAccount, "url" | "chat" | "address"> {
  token: string;
}

/** A channel that the owner sets up with `channel set`. */
export interface Relay<Name extends string = string> extends ChannelKind {
  name: Name;
  addressForm: AddressForm;
  /** Only a chat has this. Gives the chat's id, or fails, and names `option` if it is missing. */
  checkChat?(given: unknown, option: string): string;
  addressOf(peer: Addressee): string | null;
  /** Makes a login of what the owner gave, and refuses an option that is missing or not for this relay. */
  login(options: ChannelOptions): Promise<Login>;
  /** Throws unless the login works. Gives it as the platform knows it, and where the chat now ends. */
  check(login: Login, signal: AbortSignal): Promise<Login & { cursor: string | null }>;
}

/** Null unless the owner has set the relay up. */
export function loginOn({ store, vault }: Context, channel: string): Promise<Login | null> {
  return store.read(async (db) => {
    const account = (await readRelays(db)).find((each) => each.channel === channel);
    return account ? { ...account, token: (await vault.read(db, `channel:${channel}`)) ?? "" } : null;
  });
}
