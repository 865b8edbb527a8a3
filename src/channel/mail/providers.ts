// The providers whose servers need not be typed. The settings are the published ones, untried on live accounts.

import { type Problem, problem } from "../../base/error.js";
import { isLoopback } from "../../base/names.js";
import type { Resolver } from "../../base/net/resolver.js";
import type { Pace } from "../../message/pacing.js";

export interface MailProvider {
  name: string;
  domains: string[];
  /** Tells a company's own domain that it hosts. */
  mx?: RegExp;
  imap: string;
  smtp: string;
  /** What it takes in place of the login password, and where it issues that. */
  credential: Problem;
  /** It takes no password at all. */
  needsToken?: true;
  /** Its IMAP login is the part of the address before the @. */
  hasShortLogin?: true;
  /** Some way below its published limits, which the owner's own mail counts against too. */
  pace?: Partial<Pace>;
}

const tls = (domain: string): Pick<MailProvider, "imap" | "smtp"> => ({
  imap: `imaps://imap.${domain}:993`,
  smtp: `smtps://smtp.${domain}:465`,
});

export const PROVIDERS: readonly MailProvider[] = [
  {
    name: "qq",
    domains: ["qq.com", "foxmail.com", "vip.qq.com"],
    ...tls("qq.com"),
    credential: problem("login_of_qq"),
  },
  { name: "163", domains: ["163.com"], ...tls("163.com"), credential: problem("login_of_netease") },
  { name: "126", domains: ["126.com"], ...tls("126.com"), credential: problem("login_of_netease") },
  { name: "sina", domains: ["sina.com"], ...tls("sina.com"), credential: problem("login_of_sina") },
  { name: "sina.cn", domains: ["sina.cn"], ...tls("sina.cn"), credential: problem("login_of_sina") },
  { name: "aliyun", domains: ["aliyun.com"], ...tls("aliyun.com"), credential: problem("login_of_aliyun") },
  {
    name: "feishu",
    domains: ["feishu.cn"],
    mx: /\.feishu\.cn$/,
    ...tls("feishu.cn"),
    credential: problem("login_of_feishu"),
  },
  {
    name: "gmail",
    domains: ["gmail.com", "googlemail.com"],
    mx: /\.google(mail)?\.com$/,
    ...tls("gmail.com"),
    credential: problem("login_of_gmail"),
    pace: { perDay: 400 },
  },
  {
    name: "outlook",
    domains: ["outlook.com", "hotmail.com", "live.com", "msn.com", "live.cn"],
    mx: /\.olc\.protection\.outlook\.com$/,
    imap: "imaps://outlook.office365.com:993",
    smtp: "smtp://smtp-mail.outlook.com:587",
    credential: problem("login_of_microsoft"),
    needsToken: true,
    pace: { perDay: 250 },
  },
  {
    name: "microsoft365",
    domains: [],
    mx: /\.mail\.protection\.outlook\.com$|\.mx\.microsoft$/,
    imap: "imaps://outlook.office365.com:993",
    smtp: "smtp://smtp.office365.com:587",
    credential: problem("login_of_microsoft"),
    needsToken: true,
    pace: { perMinute: 25, perDay: 5000 },
  },
  {
    name: "icloud",
    domains: ["icloud.com", "me.com", "mac.com"],
    mx: /\.mail\.icloud\.com$/,
    imap: "imaps://imap.mail.me.com:993",
    smtp: "smtp://smtp.mail.me.com:587",
    credential: problem("login_of_icloud"),
    hasShortLogin: true,
    pace: { perDay: 800 },
  },
  {
    name: "fastmail",
    domains: ["fastmail.com", "fastmail.fm"],
    mx: /\.messagingengine\.com$/,
    ...tls("fastmail.com"),
    credential: problem("login_of_fastmail"),
  },
  {
    name: "yahoo",
    domains: ["yahoo.com", "ymail.com", "rocketmail.com", "yahoo.com.hk", "yahoo.com.tw", "yahoo.co.uk"],
    ...tls("mail.yahoo.com"),
    credential: problem("login_of_yahoo"),
  },
];

const PACE_OF_A_PROVIDER: Pace = { perMinute: 10, perDay: 200, repliesPerPeerPerHour: 60 };
const PACE_OF_ANOTHER_SERVER: Pace = { perMinute: 60, perDay: 2000, repliesPerPeerPerHour: 300 };
/** A relay on this machine keeps a queue of its own. */
const NO_PACE: Pace = { perMinute: Infinity, perDay: Infinity, repliesPerPeerPerHour: Infinity };

export function providerOfHost(host: string): MailProvider | undefined {
  return PROVIDERS.find(({ imap, smtp }) => [imap, smtp].some((url) => new URL(url).hostname === host.toLowerCase()));
}

/** DNS only chooses among our own list, so a false answer cannot send a password to a stranger's server. */
export async function providerOfAddress(address: string, resolver: Resolver): Promise<MailProvider | undefined> {
  const domain = address.split("@")[1] ?? "";
  const known = PROVIDERS.find(({ domains }) => domains.includes(domain));
  if (known) return known;
  const records = (await resolver(domain, "MX").catch(() => [])) as { exchange: string; priority: number }[];
  const [first] = records.toSorted((a, b) => a.priority - b.priority);
  return first && PROVIDERS.find(({ mx }) => mx?.test(first.exchange.toLowerCase()));
}

export function usualPace(smtpHost: string): Pace {
  const provider = providerOfHost(smtpHost);
  if (provider) return { ...PACE_OF_A_PROVIDER, ...provider.pace };
  return isLoopback(smtpHost) ? NO_PACE : PACE_OF_ANOTHER_SERVER;
}
