import { type Explanation, explain, fail, problem } from "../../base/error.js";
import { checkBaseUrl, isConfidential } from "../../base/names.js";
import { iso } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import { type RelayName, relayNamed } from "../../channel/index.js";
import type { ChannelOptions, Login } from "../../channel/relay.js";
import { removeRelay, setRelay } from "../../engine/channel/relays.js";
import { readingOf } from "../../message/chat.js";
import type { Context } from "../../runtime/context.js";
import { readRelays } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { confirmOwner } from "../owner.js";

export type { ChannelOptions };

export interface ChannelView {
  channel: RelayName;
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
      channel: channel as RelayName,
      address,
      chat: chat || null,
      url,
      lastReadAt: reading && iso(reading.readAtMs),
      problem: trouble,
    });
  }
  return views;
}

export function checkLogin(channel: string, login: Login, signal: AbortSignal): Promise<Login> {
  return relayNamed(channel).check(login, signal);
}

/** OpenClaw and the chats: further ways to reach friends, beside mail and HTTP. */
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
    const relay = relayNamed(name);
    await confirmOwner(this.#context, "channel set");
    const given = await relay.login(options);
    const login = { ...given, url: checkBaseUrl(given.url), token: given.token.trim() };
    if (!isConfidential(login.url)) fail("channel_needs_tls", { server: new URL(login.url).origin });
    const { token, cursor, ...account } = await lifetime.run((stop) => relay.check(login, stop));
    await engine.run(setRelay, { channel: relay.name, ...account }, token, cursor);
    return this.list();
  }

  async remove(name: string): Promise<ChannelView[]> {
    await this.#context.engine.run(removeRelay, relayNamed(name).name);
    return this.list();
  }
}
