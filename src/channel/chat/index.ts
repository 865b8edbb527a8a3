// Makes a whole channel of what a chat's folder declares: its login, its sender and its reader.

import { notBlank } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { chatAddressOf } from "../../peer/reach.js";
import type { Addressee } from "../../runtime/channel.js";
import type { Relay } from "../relay.js";
import type { Chat } from "./platform.js";
import { chatReader } from "./reader.js";
import { chatSender } from "./sender.js";

export function chatRelay<Name extends string>(kind: Chat<Name>): Relay<Name> {
  const { name, usualUrl, addressForm, chatForm, connect } = kind;
  const addressOf = (peer: Addressee): string | null => chatAddressOf(peer, kind);
  const checkChat = (given: unknown, option: string): string => {
    const chat = notBlank(option, given).trim();
    return chatForm.test(chat) ? chat : fail("chat_invalid", { chat });
  };
  return {
    name,
    addressForm,
    checkChat,
    addressOf,
    async login({ url = usualUrl, agent, ...given }) {
      if (agent !== undefined) fail("channel_option_unused", { channel: name, name: "agent" });
      const [chat, token] = [checkChat(given.chat, "chat"), notBlank("token", given.token)];
      // It may go into a URL's path.
      if (!/^[\w:.-]+$/.test(token.trim())) fail("chat_token_refused", { platform: name });
      return { url, token, chat, address: "" };
    },
    check: async (login, signal) => ({ ...login, ...(await (await connect(login)).check(signal)) }),
    open: (context) => ({ name, addressOf, ...chatSender(context, kind), reader: chatReader(context, kind) }),
  };
}
