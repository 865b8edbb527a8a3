// The bots through which people decide and ask, and whom they listen to. Most operations give them all.

import { z } from "zod";
import { only } from "../../base/arguments.js";
import { abortAfter } from "../../base/async.js";
import { explain, fail } from "../../base/error.js";
import { checkBaseUrl, checkId, isConfidential, readName } from "../../base/names.js";
import { sha256 } from "../../base/text.js";
import { DAY_MS, iso, isoOrNull, MINUTE_MS } from "../../base/time.js";
import { BOT_PLATFORMS, type BotPlatformName } from "../../channel/bot/index.js";
import { botFailure } from "../../channel/bot/platform.js";
import { checkCustomer } from "../../customer/queries.js";
import { awaitUser, removeBot, setBot, unpair } from "../../engine/desk/bots.js";
import { vouchFor } from "../../engine/desk/letters.js";
import { botProblem, listChatUsers, readBots } from "../../feed/desk/queries.js";
import type { Context } from "../../runtime/context.js";
import type { BotsView } from "../../view/shapes/bot.js";
import { flag, someText, text } from "../fields.js";
import { operation } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { newCode } from "./code.js";

const platform = z.enum(Object.keys(BOT_PLATFORMS) as [BotPlatformName]);
/** The owner's own code is used at once. A customer's has to be passed on. */
const CODE_MS = { owner: 30 * MINUTE_MS, customer: 7 * DAY_MS };

function viewBots({ store, lang, world }: Context): Promise<BotsView> {
  return store.read(async (db) => ({
    bots: await Promise.all(
      (await readBots(db)).map(async ({ platform, id, name, url }) => {
        const trouble = await botProblem(platform).read(db);
        return { platform, id, name, url, problem: trouble && explain(trouble, lang) };
      }),
    ),
    users: (await listChatUsers(db))
      .filter(({ code }) => code === null || code.untilMs > world.nowMs())
      .map(({ id, name, customerId, account, code }) => ({
        id,
        name,
        customerId,
        platform: account?.platform ?? null,
        userId: account?.userId ?? null,
        codeExpiresAt: isoOrNull(code?.untilMs ?? null),
      })),
  }));
}

export const botOperations = {
  /** Logs in, and saves the bot only if that works. It talks with people while the node is served. */
  "bots.set": operation({
    help: "botSet",
    input: {
      platform,
      /** The bot's token, or its app's secret. */
      secret: someText,
      /** Feishu's or Lark's App ID, or WeCom's Bot ID. */
      id: flag("--id <id>", "botId"),
      /** In place of the platform's own API. */
      url: flag("--url <url>", "botUrl"),
    },
    args: ["platform"],
    needsOptions: true,
    effect: "idempotent",
    async run(context, { platform, ...given }) {
      await confirmOwner(context, "bot set");
      const { title, usualUrl, idForm, open } = BOT_PLATFORMS[platform];
      const login = {
        url: checkBaseUrl(given.url || usualUrl),
        id: given.id?.trim() ?? "",
        secret: given.secret.trim(),
      };
      if (idForm && !idForm.test(login.id)) fail("bot_id_invalid", { platform: title });
      // It may go into a URL's path.
      if (!/^[\w:.-]+$/.test(login.secret)) fail("bot_secret_invalid");
      if (!isConfidential(login.url)) fail("channel_needs_tls", { server: new URL(login.url).origin });
      const known = await context.lifetime
        .run(async (stop) => (await open(login)).check(abortAfter(stop, MINUTE_MS)))
        .catch((error: unknown) => Promise.reject(botFailure(error, title, login)));
      await context.engine.run(setBot, { platform, url: login.url, ...known }, login.secret);
      return viewBots(context);
    },
    output: ({ bots }) => bots,
    http: { route: "PUT /bots/{platform}", id: "setBot" },
  }),

  "bots.list": operation({
    help: "botList",
    run: viewBots,
    output: ({ bots }) => bots,
    http: { route: "GET /bots", id: "listBots" },
    cli: { usage: "bot list", show: "botList" },
  }),

  /** Those who were paired through it go with it. */
  "bots.remove": operation({
    help: "botRemove",
    input: { platform },
    args: ["platform"],
    run: (context, { platform }) => context.engine.run(removeBot, platform).then(() => viewBots(context)),
    output: ({ bots }) => bots,
    http: { route: "DELETE /bots/{platform}", id: "removeBot" },
    cli: { usage: "bot remove <platform>", examples: ["feishu"], show: "botList" },
  }),

  /** Gives a code. Whoever sends it to one of the bots is from then on the owner there, or a user of that customer. */
  "bots.pair": operation({
    help: "botPair",
    input: {
      customer: flag("--customer <customer>", "botCustomer"),
      /** Whom the audit log names. The default is the account's own name. */
      name: flag("--name <name>", "botUserName"),
      /** The language in which the bot writes to this person. The default is that of this call. */
      speaks: flag("--speaks <lang>", "botSpeaks", z.enum(["en", "zh"]).optional()),
    },
    passphrase: "bot pair",
    run: (context, { customer, name = "", speaks: lang = context.lang }) =>
      context.engine.run(async (unit) => {
        if ((await readBots(unit.db)).length === 0) fail("bots_none");
        const customerId = customer === undefined ? null : await checkCustomer(unit.db, customer);
        const [id, code, untilMs] = [
          unit.newId(),
          newCode(),
          unit.nowMs + CODE_MS[customerId === null ? "owner" : "customer"],
        ];
        const fresh = { createdAtMs: unit.nowMs, account: null, after: 0, prompts: 0 };
        await awaitUser(unit, {
          id,
          name: readName(name) ?? "",
          customerId,
          lang,
          code: { hash: sha256(code), untilMs },
          ...fresh,
        });
        if (customerId === null) await vouchFor(unit, id);
        return { id, code, customerId, expiresAt: iso(untilMs) };
      }),
    output: ({ pairingCode }) => pairingCode,
    http: { route: "POST /chat-users", id: "pairChatUser", status: 201 },
    cli: {
      usage: "bot pair",
      examples: ["", "--customer acme --speaks zh"],
      show: ({ code, customerId: customer, expiresAt }, screens, wording) => [
        code,
        wording.say(customer === null ? "sendOwnCode" : "passCodeOn", {
          customer: customer ?? "",
          time: screens.localTime(expiresAt),
        }),
      ],
    },
  }),

  /** By the user's id or a unique prefix. It also takes back a code that nobody has used. */
  "bots.unpair": operation({
    help: "botUnpair",
    input: { id: text },
    args: ["id"],
    async run(context, { id }) {
      await context.engine.run(async (unit) => {
        const alike = (await listChatUsers(unit.db)).filter((each) => each.id.startsWith(checkId(id)));
        const user = only(alike, id, () => fail("chat_user_unknown", { id }));
        await unpair(unit, (each) => each.id === user.id);
      });
      return viewBots(context);
    },
    output: ({ bots }) => bots,
    http: { route: "DELETE /chat-users/{id}", id: "unpairChatUser" },
    cli: { usage: "bot unpair <id>", examples: ["7c1e"], show: "botList" },
  }),
};
