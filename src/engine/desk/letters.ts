// Keeping the letters that wait for an answer, and the replies that come by mail.

import { sha256 } from "../../base/text.js";
import { DAY_MS } from "../../base/time.js";
import {
  deleteClosedLetters,
  isMailOpen,
  isOpen,
  listLetters,
  saveLetter,
  vouchedFor,
} from "../../feed/desk/queries.js";
import type { Letter, Prompt } from "../../feed/desk/types.js";
import { passphraseHash } from "../../settings/passphrase.js";
import { noticeTargets } from "../../settings/queries.js";
import type { UnitOfWork } from "../unit.js";

/** So long, a late answer is told that it is late. */
const KEPT_MS = 30 * DAY_MS;
const MAX_REPLIES = 100;

/** What is left of a prompt once nothing in its letter waits. */
const emptied = ({ asked, text, ...prompt }: Prompt): Prompt => ({
  ...prompt,
  asked:
    asked.kind === "plan"
      ? { kind: "plan", plan: { ...asked.plan, instruction: "", workflow: "", parameters: {} } }
      : asked,
  text: "",
  choices: [],
});

/** For an address or a chat user that the owner has just confirmed. While there is no passphrase, any token could have. */
export async function vouchFor({ db }: UnitOfWork, recipient: string): Promise<void> {
  if (await passphraseHash.read(db))
    await vouchedFor.write(db, [...new Set([...((await vouchedFor.read(db)) ?? []), recipient])]);
}

export async function keepLetter({ db, nowMs }: UnitOfWork, letter: Letter): Promise<void> {
  const run = letter.run && { id: letter.run.id, isOver: letter.run.isOver };
  await saveLetter(db, isOpen(letter) ? letter : { ...letter, news: [], prompts: letter.prompts.map(emptied), run });
  await deleteClosedLetters(db, nowMs - KEPT_MS);
  if (letter.way === "mail") await isMailOpen.write(db, (await listLetters(db, { way: "mail", isOpen: 1 })).length > 0);
}

/** Gives it as it then is, or null if it has gone. */
export async function changeLetter(
  unit: UnitOfWork,
  id: string,
  change: (letter: Letter) => Letter,
): Promise<Letter | null> {
  const [before] = await listLetters(unit.db, { id });
  const after = before ? change(before) : null;
  if (after) await keepLetter(unit, after);
  return after;
}

/** Keeps the owner's reply for the job that writes to the owner. Anyone else's gets no answer, and changes nothing. */
export async function receiveReply(
  unit: UnitOfWork,
  { token, from, id, text }: { token: string; from: string | null; id: string; text: string },
): Promise<void> {
  const [letter] = await listLetters(unit.db, { id: sha256(token), way: "mail" });
  const owner = (await noticeTargets.read(unit.db))?.email;
  if (!letter || letter.recipient !== owner || from !== owner.toLowerCase()) return;
  const { replies = [] } = letter;
  if (replies.some((each) => each.id === id) || replies.length >= MAX_REPLIES) return;
  await keepLetter(unit, { ...letter, replies: [...replies, { id, text }] });
  await unit.putJob("notify", "mail", unit.nowMs, "mail");
}
