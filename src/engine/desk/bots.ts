// The bots' accounts, and the people whom they listen to.

import { fail, type Problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import {
  botProblem,
  deleteChatUser,
  listChatUsers,
  readBots,
  saveChatUser,
  writeBots,
} from "../../feed/desk/queries.js";
import type { BotAccount, ChatUser } from "../../feed/desk/types.js";
import { lastEventSeq } from "../../feed/queries.js";
import type { UnitOfWork } from "../unit.js";

export async function unpair(unit: UnitOfWork, isGoing: (user: ChatUser) => boolean): Promise<void> {
  for (const { id, name, customerId } of (await listChatUsers(unit.db)).filter(isGoing)) {
    await deleteChatUser(unit.db, id);
    await unit.audit("chat_user_removed", { customerId, details: { id, name } });
  }
}

/** Another bot knows its users by other ids, so only a new secret for the same one keeps them. */
export async function setBot(unit: UnitOfWork, account: Omit<BotAccount, "revision">, secret: string): Promise<void> {
  const [{ db, vault }, { platform, url, id, name }] = [unit, account];
  // A platform hands each message to one reader.
  if ((await vault.read(db, `channel:${platform}`)) === secret) fail("bot_is_channel");
  const all = await readBots(db);
  const earlier = all.find((each) => each.platform === platform);
  if (earlier?.id !== id || earlier.url !== url) await unpair(unit, (user) => user.account?.platform === platform);
  await writeBots(db, [...all.filter((each) => each !== earlier), { ...account, revision: unit.newId() }]);
  await vault.write(db, `bot:${platform}`, secret);
  await botProblem(platform).write(db, null);
  await unit.audit("bot_changed", { details: { platform, url, id, name } });
}

export async function removeBot(unit: UnitOfWork, platform: string): Promise<void> {
  const all = await readBots(unit.db);
  if (!all.some((each) => each.platform === platform)) fail("bot_unknown", { platform });
  await unpair(unit, ({ account }) => account?.platform === platform);
  await writeBots(
    unit.db,
    all.filter((each) => each.platform !== platform),
  );
  await unit.vault.write(unit.db, `bot:${platform}`, null);
  await unit.audit("bot_changed", { details: { platform, url: null } });
}

export async function noteBot(
  unit: UnitOfWork,
  { platform, revision }: BotAccount,
  trouble: Problem | null,
): Promise<void> {
  const [before, isCurrent] = [
    await botProblem(platform).read(unit.db),
    (await readBots(unit.db)).some((each) => each.revision === revision),
  ];
  if (!isCurrent || before?.code === trouble?.code) return;
  await botProblem(platform).write(unit.db, trouble);
  await unit.announce(
    trouble ? { name: "chat_down", channel: platform, trouble } : { name: "chat_up", channel: platform },
  );
}

export async function awaitUser(unit: UnitOfWork, user: ChatUser): Promise<void> {
  await unpair(unit, ({ code }) => code !== null && code.untilMs <= unit.nowMs);
  await saveChatUser(unit.db, user);
  await unit.audit("chat_code_issued", { customerId: user.customerId, details: { id: user.id, name: user.name } });
}

/** Gives the user whose code that is, once. An account is one user, so a new code takes the place of its last. */
export async function pair(
  unit: UnitOfWork,
  code: string,
  account: NonNullable<ChatUser["account"]>,
  shownName: string,
): Promise<ChatUser | null> {
  const { platform, userId } = account;
  const awaited = (await listChatUsers(unit.db)).find(
    (each) => each.code?.hash === sha256(code) && each.code.untilMs > unit.nowMs,
  );
  if (!awaited) return null;
  await unpair(unit, (each) => each.account?.platform === platform && each.account.userId === userId);
  const user = { ...awaited, name: awaited.name || shownName, code: null, account, after: await lastEventSeq(unit.db) };
  await saveChatUser(unit.db, user);
  const details = { id: user.id, name: user.name, user_id: userId };
  await unit.audit("chat_user_paired", { customerId: user.customerId, channel: platform, details });
  return user;
}

/** Gives it as it then is, or null if it has been removed. */
export async function changeUser(
  { db }: UnitOfWork,
  id: string,
  change: (user: ChatUser) => ChatUser,
): Promise<ChatUser | null> {
  const before = (await listChatUsers(db)).find((each) => each.id === id);
  const after = before ? change(before) : null;
  if (after) await saveChatUser(db, after);
  return after;
}
