import type { Problem } from "../../base/error.js";
import { type Fact, fact } from "../../store/facts.js";
import type { Db } from "../../store/schema.js";
import type { BotAccount, ChatUser, Letter } from "./types.js";

const bots = fact<BotAccount[]>("bots");
export const writeBots = bots.write;

export async function readBots(db: Db): Promise<BotAccount[]> {
  return (await bots.read(db)) ?? [];
}

/** Why a bot is not connected, or cannot write. */
export const botProblem = (platform: string): Fact<Problem | null> => fact(`botProblem:${platform}`);

/** The addresses and chat users that were named with the passphrase. */
export const vouchedFor = fact<string[]>("vouchedFor");

/** Some mail waits for an answer, so an event that may settle it is worth a look. */
export const isMailOpen = fact<boolean>("isMailOpen");

export function isOpen({ prompts, replies = [], run }: Letter): boolean {
  const isRunning = run !== undefined && !run.isOver;
  return (
    isRunning ||
    prompts.some(({ outcome }) => outcome === null) ||
    replies.some(({ text, answer }) => text !== null || answer)
  );
}

type LetterFilter = Partial<Pick<Letter, "id" | "way" | "recipient">>;

/** Oldest first. */
export async function listLetters(db: Db, filter: LetterFilter & { isOpen?: 1 }): Promise<Letter[]> {
  const query = db
    .selectFrom("letters")
    .select("record")
    .where((row) => row.and(filter));
  return (await query.orderBy("seq").execute()).map(({ record }) => JSON.parse(record));
}

export async function saveLetter(tx: Db, letter: Letter): Promise<void> {
  const { id, way, recipient, customerId, atMs } = letter;
  const changing = { isOpen: Number(isOpen(letter)), record: JSON.stringify(letter) };
  await tx
    .insertInto("letters")
    .values({ id, way, recipient, customerId, atMs, ...changing })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(changing))
    .execute();
}

export async function deleteLetters(tx: Db, filter: LetterFilter): Promise<void> {
  await tx
    .deleteFrom("letters")
    .where((row) => row.and(filter))
    .execute();
}

export async function deleteClosedLetters(tx: Db, beforeMs: number): Promise<void> {
  await tx.deleteFrom("letters").where("isOpen", "=", 0).where("atMs", "<", beforeMs).execute();
}

export async function listChatUsers(db: Db): Promise<ChatUser[]> {
  const rows = await db.selectFrom("chatUsers").select("record").orderBy("seq").execute();
  return rows.map(({ record }) => JSON.parse(record));
}

export async function saveChatUser(tx: Db, user: ChatUser): Promise<void> {
  const [{ id, customerId }, record] = [user, JSON.stringify(user)];
  await tx
    .insertInto("chatUsers")
    .values({ id, customerId, record })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ record }))
    .execute();
}

export async function deleteChatUser(tx: Db, id: string): Promise<void> {
  await tx.deleteFrom("chatUsers").where("id", "=", id).execute();
  await deleteLetters(tx, { recipient: id });
}
