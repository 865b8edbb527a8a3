// What a server's no means. Providers use the same codes for different things, so its words are read too.

import { codeOf, messageOf, type Problem, problem } from "../../../base/error.js";
import { HOUR_MS, MINUTE_MS } from "../../../base/time.js";
import type { Handoff } from "../../../message/transport.js";
import { connectionProblem } from "../../network.js";
import { providerOfHost } from "../providers.js";
import { type Login, nameOf, serverWords } from "../server.js";

const RATE_REST_MS = 15 * MINUTE_MS;

const OVERLOADED = /(server|system) (is )?busy|frequency limited|繁忙|频繁|频率/i;
const BUSY = /too many|maximum number|limit|try again later|temporar|but not connected|连接数|稍后/i;
const ABOUT_CREDENTIALS =
  /password|credential|authori[sz]ation code|authentication failed|failed attempts|密码|授权码/i;

/** The sender's own limits, in the words of Gmail, Microsoft, QQ, NetEase and others. */
const DAILY_QUOTA =
  /\b5\.4\.5\b|(daily|sending|submission|sender).{0,20}(quota|limit)|\b(RP:[QTD]RC|MI:DMC|RefuseQuota)\b|发信(量|数量)/i;
const RATE_QUOTA =
  /frequency limited|rate.?limit|rate exceeded|too many (messages|e?mails)|\b(MI:(CEL|SFQ|STC)|RP:CEL)\b|频率|频繁/i;
/** About this mail or its recipient, whatever else it says. */
const NOT_OURS = /\bsize\b|\b5\.1\.\d\b|^(?!.*submission).*(\b5\.2\.[12]\b|mailbox (is )?full)/is;

/** How long all sending should rest, if the words are about the mailbox's own quota. */
function restAfter(words: string): number | null {
  if (NOT_OURS.test(words)) return null;
  return DAILY_QUOTA.test(words) ? HOUR_MS : RATE_QUOTA.test(words) ? RATE_REST_MS : null;
}

/** How long a failure stops all sending: null until the owner has acted, and undefined if it concerns one mail alone. */
export function pauseAfter({ code, blanks, advice }: Problem): number | null | undefined {
  if (code === "mail_quota_reached") return restAfter(String(blanks.detail)) ?? HOUR_MS;
  if (advice?.code === "mail_login_unclear") return RATE_REST_MS;
  return code === "mail_login_refused" ? null : undefined;
}

/** `isTemporary` is what the reply's code says. */
export function loginProblem(login: Login, words: string, isTemporary: boolean): Problem {
  const blanks = { server: nameOf(login.server), user: login.server.user, detail: serverWords(words, login) };
  const [isOverloaded, deferred] = [OVERLOADED.test(words), problem("mail_login_deferred", blanks)];
  if (isTemporary || ((isOverloaded || BUSY.test(words)) && !ABOUT_CREDENTIALS.test(words))) return deferred;
  const advice = login.isToken ? problem("mail_token_refused") : providerOfHost(login.server.host)?.credential;
  // QQ Mail has one reply for a wrong password and for a busy hour, which lists both.
  if (isOverloaded) return { ...deferred, advice: { ...problem("mail_login_unclear"), ...(advice && { advice }) } };
  return { ...problem("mail_login_refused", blanks), ...(advice && { advice }) };
}

function replyOf(error: unknown, login: Login): { code: number; blanks: { server: string; detail: string } } {
  const code = error instanceof Error && "responseCode" in error ? Number(error.responseCode) || 0 : 0;
  return { code, blanks: { server: nameOf(login.server), detail: serverWords(messageOf(error), login) } };
}

/** Why an SMTP server took no login, or no connection. */
export function sessionProblem(error: unknown, login: Login): Problem {
  const { code, blanks } = replyOf(error, login);
  if (code >= 500 && restAfter(blanks.detail) && !ABOUT_CREDENTIALS.test(blanks.detail))
    return problem("mail_quota_reached", blanks);
  // The library offers a refused token once more, and reports that reply. With no reply, it had no token to offer.
  if (codeOf(error) === "EAUTH") return loginProblem(login, messageOf(error), code === 0 ? !login.isToken : code < 500);
  return code > 0 && codeOf(error) !== "ETLS"
    ? problem("server_unreachable", blanks)
    : connectionProblem(error, blanks.server);
}

/** What a failure under a mail means for that mail. */
export function judgeFailure(
  error: unknown,
  login: Login,
  { size, hasBegun }: { size: number; hasBegun: boolean },
): Handoff & { problem: Problem } {
  const { code, blanks } = replyOf(error, login);
  const limit = /larger than allowed (\d+)/.exec(blanks.detail)?.[1];
  if (code === 0 && limit)
    return { outcome: "refused", problem: problem("mail_too_large", { ...blanks, limit, size }) };
  // The library has these two codes for its own refusals, and also for any reply that it cannot make out.
  const isOwn = /^(EMESSAGE|EENVELOPE)$/.test(codeOf(error)) && !(error instanceof Error && "response" in error);
  // A server that has not said no may hold what it was sent.
  if (code < 400 && !isOwn) {
    return hasBegun
      ? { outcome: "unknown", problem: problem("connection_lost", blanks) }
      : { outcome: "later", problem: problem("server_unreachable", blanks) };
  }
  if (code >= 400 && code < 500) return { outcome: "later", problem: problem("mail_deferred", blanks) };
  return restAfter(blanks.detail)
    ? { outcome: "later", problem: problem("mail_quota_reached", blanks) }
    : { outcome: "refused", problem: problem("mail_refused", blanks) };
}
