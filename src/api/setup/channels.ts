// OpenClaw and the chats: further ways to reach friends, beside mail and HTTP. Each operation gives them all.

import { explain, fail, problem } from "../../base/error.js";
import { checkBaseUrl, isConfidential } from "../../base/names.js";
import { iso } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import type { RelayName } from "../../channel/index.js";
import { relayNamed } from "../../channel/index.js";
import { removeRelay, setRelay } from "../../engine/channel/relays.js";
import { readingOf } from "../../message/chat.js";
import type { Context } from "../../runtime/context.js";
import { readRelays } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import type { ChannelView } from "../../view/shapes/index.js";
import { flag, optionalText, text } from "../fields.js";
import { operation } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { confirmMachine } from "../remote/proof.js";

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

const list = ({ store, lang }: Context): Promise<ChannelView[]> => store.read((db) => viewChannels(db, lang));

export const channelOperations = {
  /** Logs in, and saves the account only if that works. */
  "channels.set": operation({
    help: "channelSet",
    input: {
      name: text,
      /** The bot's token, or the gateway's. For OpenClaw the default is the one in its config. */
      token: optionalText.describe("The bot's token, or the gateway's."),
      /** The id of the group or the channel that the agents share. */
      chat: flag("--chat <id>", "channelChat"),
      /** The OpenClaw agent that this node sends as. The default is `main`. */
      agent: flag("--agent <id>", "channelAgent"),
      /** In place of the platform's own API, or of the gateway that OpenClaw's config names. */
      url: flag("--url <url>", "channelUrl"),
    },
    args: ["name"],
    effect: "idempotent",
    async run(context, { name, ...options }) {
      const relay = relayNamed(name);
      // Its login is then read from this machine's files.
      if (relay.name === "openclaw" && options.url === undefined) await confirmMachine(context, "channel set");
      await confirmOwner(context, "channel set");
      const given = await relay.login(options);
      const login = { ...given, url: checkBaseUrl(given.url), token: given.token.trim() };
      if (!isConfidential(login.url)) fail("channel_needs_tls", { server: new URL(login.url).origin });
      const { token, cursor, ...account } = await context.lifetime.run((stop) => relay.check(login, stop));
      await context.engine.run(setRelay, { channel: relay.name, ...account }, token, cursor);
      return list(context);
    },
    output: ({ channel }) => channel.array(),
    http: { route: "PUT /channels/{name}", id: "setChannel" },
  }),

  "channels.list": operation({
    help: "channelList",
    effect: "reads",
    run: list,
    cli: { usage: "channel list", show: "channelList" },
  }),

  "channels.remove": operation({
    help: "channelRemove",
    input: { name: text },
    args: ["name"],
    run: (context, { name }) => context.engine.run(removeRelay, relayNamed(name).name).then(() => list(context)),
    output: ({ channel }) => channel.array(),
    http: { route: "DELETE /channels/{name}", id: "removeChannel" },
    cli: { usage: "channel remove <name>", examples: ["telegram"], sends: true, show: "channelList" },
  }),
};
