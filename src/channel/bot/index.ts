// The one list of platforms on which a bot can talk with people. Each loads its library only when it is used.

import type { Bot, BotLogin } from "./platform.js";

interface BotPlatform {
  /** As people write it. */
  title: string;
  usualUrl: string;
  /** The form of the id that goes with the secret. Null where the secret is all. */
  idForm: RegExp | null;
  open(login: BotLogin): Promise<Bot>;
}

const feishu = async (login: BotLogin): Promise<Bot> => (await import("../feishu/bot.js")).feishuBot(login);
const APP_ID = /^cli_[0-9a-f]{16}$/i;

export const BOT_PLATFORMS = {
  telegram: {
    title: "Telegram",
    usualUrl: "https://api.telegram.org",
    idForm: null,
    open: async (login) => (await import("../telegram/bot.js")).telegramBot(login),
  },
  discord: {
    title: "Discord",
    usualUrl: "https://discord.com/api",
    idForm: null,
    open: async (login) => (await import("../discord/bot.js")).discordBot(login),
  },
  feishu: { title: "Feishu", usualUrl: "https://open.feishu.cn", idForm: APP_ID, open: feishu },
  lark: { title: "Lark", usualUrl: "https://open.larksuite.com", idForm: APP_ID, open: feishu },
  wecom: {
    title: "WeCom",
    usualUrl: "https://openws.work.weixin.qq.com",
    idForm: /^[\w-]{1,128}$/,
    open: async (login) => (await import("../wecom/bot.js")).wecomBot(login),
  },
} as const satisfies Record<string, BotPlatform>;

export type BotPlatformName = keyof typeof BOT_PLATFORMS;
