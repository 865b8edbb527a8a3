// Makes a whole channel of what a chat's folder declares: its login, its sender and its reader.

import { notBlank } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { chatAddressOf } from "../../peer/reach.js";
import type { Addressee } from "../../runtime/channel.js";
import type { Relay } from "../relay.js";
import type { Chat } from "./platform.js";
import { chatReader } from "./reader.js";
import { chatSender } from "./sender.js";

/** `name` is what a missing id is complained of as. */
export function checkChat(form: RegExp, given: unknown, name: string = "chat"): string {
  const chat = notBlank(name, given).trim();
  return form.test(chat) ? chat : fail("chat_invalid", { chat });
}

export function chatRelay<Name extends string>(kind: Chat<Name>): Relay<Name> {
  const { name, usualUrl, addressForm, chatForm, connect } = kind;
  const addressOf = (peer: Addressee): string | null => chatAddressOf(peer, kind);
  return {
    name,
    addressForm,
    chatForm,
    addressOf,
    async login({ url = usualUrl, agent, ...given }) {
      if (agent !== undefined) fail("channel_option_unused", { channel: name, name: "agent" });
      const [chat, token] = [checkChat(chatForm, given.chat), notBlank("token", given.token)];
      // It may go into a URL's path.
      if (!/^[\w:.-]+$/.test(token.trim())) fail("chat_token_refused", { platform: name });
      return { url, token, chat, address: "" };
    },
    check: async (login, signal) => ({ ...login, ...(await (await connect(login)).check(signal)) }),
    open: (context) => ({ name, addressOf, ...chatSender(context, kind), reader: chatReader(context, kind) }),
  };
}
