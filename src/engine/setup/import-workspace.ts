// Takes in a workspace of the protocol's own scripts. Doing it again changes only what has changed in its files.

import { fail, type Problem, problem } from "../../base/error.js";
import { ID } from "../../base/names.js";
import { sha256 } from "../../base/text.js";
import { balances } from "../../billing/ledger.js";
import { appendEvent, deleteEventsOf } from "../../feed/queries.js";
import { countMessages } from "../../message/queries.js";
import { asCaller, newPeer, withNewCard } from "../../peer/peer.js";
import { findPeer, listPeers } from "../../peer/queries.js";
import { type Traits, toFlags } from "../../peer/traits.js";
import { identity, mailAccount, readIdentity } from "../../settings/queries.js";
import { countTasks, deleteTask, findTask, saveTask } from "../../task/queries.js";
import { hasEnded, NO_CONTEXT, newTask } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { imported, readImported } from "../../workspace/queries.js";
import type { Friend, Profile, StoredTask, Workspace } from "../../workspace/types.js";
import { adoptBooks } from "../money/import-ledger.js";
import { publishCard } from "../peer/card.js";
import { updatePeer } from "../peer/peers.js";
import type { UnitOfWork } from "../unit.js";
import { configure, setMailbox } from "./setup.js";

export interface Adopted {
  /** How many of each were added or changed. */
  peers: number;
  tasks: number;
  transactions: number;
  warnings: Problem[];
}

/** What the last import saw of each part, by the part's name. */
interface Memory {
  was(name: string, part: unknown): boolean;
  /** Also remembers the part. */
  isNews(name: string, part: unknown): boolean;
}

/** A node that nobody has dealt with can still become another. */
async function takeId(unit: UnitOfWork, { agentId, createdAtMs }: Profile): Promise<void> {
  const { db } = unit;
  const now = await readIdentity(db);
  if (now.agentId === agentId) return;
  const dealings = (await listPeers(db)).length + (await countTasks(db, {})) + (await countMessages(db, {}));
  if (dealings > 0) fail("workspace_of_other_agent", { theirs: agentId, ours: now.agentId });
  await identity.write(db, { ...now, agentId, succession: [], createdAtMs: createdAtMs ?? now.createdAtMs });
  await unit.audit("id_adopted", { agentId, details: { was: now.agentId } });
}

async function adoptProfile(unit: UnitOfWork, profile: Profile, { isNews }: Memory): Promise<Problem[]> {
  const { settings, mailbox } = profile;
  await takeId(unit, profile);
  const changes = Object.entries(settings).filter(([name, value]) => isNews(`setting:${name}`, value));
  if (changes.length > 0) await configure(unit, Object.fromEntries(changes));
  const hadMailbox = (await mailAccount.read(unit.db)) !== null;
  // A plain hash of a password could be guessed at.
  if (mailbox && isNews("mailbox", await unit.vault.derive(unit.db, `mailbox:${JSON.stringify(mailbox)}`))) {
    const { passwords, ...account } = mailbox;
    await setMailbox(unit, account, passwords, []);
  }
  await publishCard(unit);
  return hadMailbox ? [] : [problem(mailbox ? "earlier_mail_unread" : "workspace_has_no_login")];
}

/**
 * Nothing is written back to the file, so it may be stale in any field but those that have just been edited. What a
 * pinned key has said of its peer is not undone by a file at all. Gives false if nothing was taken.
 */
async function adoptFriend(
  unit: UnitOfWork,
  friend: Friend,
  dialect: string,
  { isNews, was }: Memory,
): Promise<boolean> {
  const { card, addedAtMs, ...marks } = friend;
  const known = await findPeer(unit.db, "id", card.id);
  if (card.id === (await readIdentity(unit.db)).agentId || (known && known.dialect !== dialect)) return false;
  const nameOf = (field: string): string => `friend:${card.id}:${field}`;
  const isEdited = ([field, value]: [string, unknown]): boolean =>
    isNews(nameOf(field), field === "traits" ? toFlags(card.traits) : value);
  const edits = <T extends object>(part: T): Partial<T> =>
    Object.fromEntries(Object.entries(part).filter(isEdited)) as Partial<T>;
  const isFilesLevel = was(nameOf("trustLevel"), known?.trustLevel ?? "normal");
  const [onCard, { trustLevel, notes, lastInteractionAtMs }] = [edits(card), edits(marks)];
  if (Object.keys(onCard).length === 0 && [trustLevel, notes, lastInteractionAtMs].every((edit) => edit === undefined))
    return false;
  if (!known) {
    const added = newPeer(asCaller(card, dialect), addedAtMs ?? unit.nowMs);
    await updatePeer(unit, { ...added, ...marks, pairing: "done" }, null);
    return true;
  }
  const peer = known.signingKey
    ? known
    : withNewCard(known, asCaller({ ...known, ...known.onCard, ...onCard }, dialect));
  // Nor does a file lift a block, or a duty to ask, that the owner has set here.
  const isOverruled = !isFilesLevel && (trustLevel === "normal" || peer.trustLevel === "blocked");
  const edited = {
    trustLevel: (!isOverruled && trustLevel) || peer.trustLevel,
    notes: notes || peer.notes,
    lastInteractionAtMs: lastInteractionAtMs ?? peer.lastInteractionAtMs,
  };
  await updatePeer(unit, { ...peer, ...edited, pairing: peer.pairing ?? "done" }, null);
  return true;
}

/** It gets no timer and no work: it may be long done with. Gives false if the node has moved it on since. */
export async function adoptTask(unit: UnitOfWork, stored: StoredTask, plain: Traits): Promise<boolean> {
  const { timeline, status, result, bill, updatedAtMs, ...terms } = stored;
  const { taskId, role, peerId } = terms;
  const { db } = unit;
  // We choose a requester's ids, so there they are unique whatever peer the file names.
  const known = await findTask(db, { taskId, role, peerId: role === "requester" ? undefined : peerId });
  if (known && !known.isDormant) return false;
  const peer = ID.test(peerId) ? await findPeer(db, "id", peerId) : null;
  const { ratePerKToken, profitMargin } = await unit.settings();
  const peersPrice = peer?.price ?? { ratePerKToken: null, profitMargin: null };
  const fresh = newTask(
    {
      ...terms,
      key: known?.key ?? unit.newTaskKey(),
      peerName: terms.peerName || (peer?.name ?? ""),
      peerAddress: terms.peerAddress ?? peer?.address ?? null,
      traits: peer?.traits ?? plain,
      priority: "normal",
      context: NO_CONTEXT,
      retry: null,
      review: false,
      outputSchema: null,
      price: role === "provider" ? { ratePerKToken, profitMargin } : peersPrice,
    },
    null,
  );
  const isPaid = known?.bill?.paidMicros != null;
  const task: Task = {
    ...fresh,
    result,
    updatedAtMs,
    isDormant: true,
    ...(isPaid ? { status: known.status, bill: known.bill } : { status, bill }),
    attempt: status === "pending" ? 0 : 1,
  };
  if (known) await deleteTask(db, task.key).then(() => deleteEventsOf(db, task.key));
  await saveTask(db, { ...task, slot: role === "requester" && !hasEnded(task) ? "taken" : null }, null);
  for (const { atMs, event, note } of timeline)
    await appendEvent(db, task.key, { name: "noted", event, reason: note }, atMs);
  return true;
}

/** `isNews` says whether anything has changed. */
export async function adoptWorkspace(
  unit: UnitOfWork,
  workspace: Workspace,
  allowUnsigned: boolean,
): Promise<Adopted & { isNews: boolean }> {
  const { dialect, profile, friends, books, tasks } = workspace;
  const earlier = await readImported(unit.db);
  const digests = new Map(Object.entries(earlier.digests));
  let hasNews = false;
  const memory: Memory = {
    was: (name, part) => digests.get(name) === sha256(JSON.stringify(part)),
    isNews(name, part) {
      if (memory.was(name, part)) return false;
      digests.set(name, sha256(JSON.stringify(part)));
      hasNews = true;
      return true;
    },
  };
  const report: Adopted = { peers: 0, tasks: 0, transactions: 0, warnings: await adoptProfile(unit, profile, memory) };

  const unproven: string[] = [];
  for (const friend of friends) {
    if (await adoptFriend(unit, friend, dialect, memory)) report.peers += 1;
    const peer = await findPeer(unit.db, "id", friend.card.id);
    if (!peer || peer.signingKey || peer.allowUnsigned || peer.trustLevel === "blocked") continue;
    if (allowUnsigned) await updatePeer(unit, { ...peer, allowUnsigned }, null);
    else unproven.push(peer.name);
  }
  if (unproven.length > 0) report.warnings.push(problem("friends_unproven", { peers: unproven.join(", ") }));

  const plain = await unit.translator.traitsOf(dialect);
  for (const task of tasks) {
    const name = `task:${task.role}:${task.peerId}:${task.taskId}`;
    if (memory.isNews(name, task.record) && (await adoptTask(unit, task, plain))) report.tasks += 1;
  }
  const fundsMicros = (await balances(unit.db)).availableMicros;
  const booked = books && (await adoptBooks(unit, books));
  await imported.write(unit.db, { ...earlier, ...booked?.leftOver, digests: Object.fromEntries(digests) });
  const { warnings, ...counts } = { ...report, transactions: booked?.count ?? 0 };
  const isNews = hasNews || counts.transactions > 0 || (await balances(unit.db)).availableMicros !== fundsMicros;
  if (isNews) await unit.audit("workspace_imported", { details: counts });
  return { ...counts, isNews, warnings: [...warnings, ...(booked?.warnings ?? [])] };
}
