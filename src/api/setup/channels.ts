import { notBlank, oneOf } from "../../base/arguments.js";
import { type Explanation, explain, fail, problem } from "../../base/error.js";
import { isObject } from "../../base/json.js";
import { checkBaseUrl, isConfidential } from "../../base/names.js";
import { openclawConfigFile, readOpenclawConfig } from "../../base/openclaw.js";
import { iso } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import { openPlatform } from "../../channel/chat/channel.js";
import type { Login } from "../../channel/chat/platform.js";
import { checkGateway } from "../../channel/openclaw/channel.js";
import { removeRelay, setRelay } from "../../engine/setup/relays.js";
import { readingOf } from "../../message/chat.js";
import { RELAYS } from "../../peer/reach.js";
import type { Chat, Relay } from "../../peer/types.js";
import type { Context } from "../../runtime/context.js";
import { readRelays } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { confirmOwner } from "../owner.js";

const USUAL_URLS = { telegram: "https://api.telegram.org", discord: "https://discord.com/api" };
const CHAT_FORMS = { telegram: /^(-\d{1,20}|@\w{1,64})$/, discord: /^\d{1,20}$/ };
const GATEWAY_PORT = 18_789;

export interface ChannelOptions {
  /** The bot's token, or the gateway's. For OpenClaw the default is the one in its config. */
  token?: string;
  /** The id of the Telegram group or the Discord channel that the agents share. */
  chat?: string;
  /** In place of the platform's own API, or of the gateway that OpenClaw's config names. */
  url?: string;
  /** The OpenClaw agent that this node sends as. The default is `main`. */
  agent?: string;
}

export interface ChannelView {
  channel: Relay;
  /** This node's bot, or its OpenClaw agent. */
  address: string;
  chat: string | null;
  url: string;
  lastReadAt: string | null;
  /** Why the chat is not being read. */
  problem: Explanation | null;
}

export async function viewChannels(db: Db, lang: Lang): Promise<ChannelView[]> {
  const views: ChannelView[] = [];
  for (const { channel, address, chat, url } of await readRelays(db)) {
    const reading = chat ? await readingOf(channel).read(db) : null;
    const within = problem("on_channel", { channel });
    const trouble = reading?.problem ? explain({ ...reading.problem, within }, lang) : null;
    views.push({
      channel,
      address,
      chat: chat || null,
      url,
      lastReadAt: reading && iso(reading.readAtMs),
      problem: trouble,
    });
  }
  return views;
}

/** Throws unless the login works. Gives it as the platform knows it, and where the chat now ends. */
export async function checkLogin(
  channel: Relay,
  login: Login,
  signal: AbortSignal,
): Promise<Login & { cursor: string | null }> {
  if (channel !== "openclaw") return { ...login, ...(await (await openPlatform(channel, login)).check(signal)) };
  await checkGateway(login, signal);
  return { ...login, cursor: null };
}

/** The token in OpenClaw's config is the key to everything that it has, so it goes to no other URL than its own. */
async function gatewayLogin({ url, token, agent = "main", chat }: ChannelOptions): Promise<Login> {
  if (chat !== undefined) fail("channel_option_unused", { channel: "openclaw", name: "chat" });
  if (!/^[\w-]{1,64}$/.test(agent)) fail("field_invalid", { field: "agent", value: JSON.stringify(agent) });
  if (url !== undefined) return { url, token: notBlank("token", token), address: agent, chat: "" };
  const { gateway } = await readOpenclawConfig(openclawConfigFile());
  const { port = GATEWAY_PORT, auth } = isObject(gateway) ? gateway : { auth: null };
  const written = isObject(auth) ? (auth.token ?? auth.password) : null;
  const usual = typeof written === "string" && !written.includes("${") ? written : process.env.OPENCLAW_GATEWAY_TOKEN;
  return {
    url: `http://127.0.0.1:${Number(port)}`,
    token: notBlank("token", token ?? usual),
    address: agent,
    chat: "",
  };
}

export function checkChat(channel: Chat, given: unknown, name: string = "chat"): string {
  const chat = notBlank(name, given).trim();
  return CHAT_FORMS[channel].test(chat) ? chat : fail("chat_invalid", { chat });
}

function botLogin(channel: Chat, { url = USUAL_URLS[channel], token, agent, ...given }: ChannelOptions): Login {
  if (agent !== undefined) fail("channel_option_unused", { channel, name: "agent" });
  const chat = checkChat(channel, given.chat);
  // Telegram's goes into a URL's path.
  if (!/^[\w:.-]+$/.test(notBlank("token", token).trim())) fail("chat_token_refused", { platform: channel });
  return { url, token: notBlank("token", token), chat, address: "" };
}

/** OpenClaw, Telegram and Discord: further ways to reach friends, beside mail and HTTP. */
export class Channels {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  list(): Promise<ChannelView[]> {
    return this.#context.store.read((db) => viewChannels(db, this.#context.lang));
  }

  /** Logs in, and saves the account only if that works. Gives all the channels. */
  async set(name: string, options: ChannelOptions = {}): Promise<ChannelView[]> {
    const { engine, lifetime } = this.#context;
    const channel = oneOf("channel", name, RELAYS);
    await confirmOwner(this.#context, "channel set");
    const given = channel === "openclaw" ? await gatewayLogin(options) : botLogin(channel, options);
    const login = { ...given, url: checkBaseUrl(given.url), token: given.token.trim() };
    if (!isConfidential(login.url)) fail("channel_needs_tls", { server: new URL(login.url).origin });
    const { token, cursor, ...account } = await lifetime.run((stop) => checkLogin(channel, login, stop));
    await engine.run(setRelay, { channel, ...account }, token, cursor);
    return this.list();
  }

  async remove(name: string): Promise<ChannelView[]> {
    await this.#context.engine.run(removeRelay, oneOf("channel", name, RELAYS));
    return this.list();
  }
}
