// Makes a node again from its backup. All of it is checked on a copy, and the last step puts that copy in place.

import { existsSync, linkSync, renameSync, rmSync } from "node:fs";
import { chmod, copyFile, open, readFile, stat, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { verifyChain } from "../../audit/chain.js";
import { listAudit } from "../../audit/log.js";
import { checkNotStopped, flush, unwritable, withFolder, withStage } from "../../base/atomic-files.js";
import {
  codeOf,
  type Explanation,
  explain,
  fail,
  messageOf,
  NodeError,
  type Problem,
  problem,
} from "../../base/error.js";
import { iso } from "../../base/time.js";
import { systemLang } from "../../catalogue/phrase.js";
import { verifyFunds } from "../../engine/money/funds.js";
import type { Context } from "../../runtime/context.js";
import { identity, movedAt, readSettings } from "../../settings/queries.js";
import { countLeases } from "../../store/leases.js";
import { checkCopy, hasWriteAheadLog } from "../../store/sqlite/copies.js";
import { openSqlite } from "../../store/sqlite/store.js";
import { Vault } from "../../store/vault.js";
import { contextOf, DATABASE_FILE, databaseUrlOf, homeOf, KEY_FILE, type OpenOptions } from "../open.js";

/** SQLite would apply any of these to whatever database has their name. */
const SIDE_FILES = ["-wal", "-shm", "-journal"];
/** The part of a SQLite file that says what it is. */
const HEADER_BYTES = 100;

export interface RestoreOptions extends Pick<OpenOptions, "home" | "databaseUrl" | "lang"> {
  /** The master key's file, which is copied into the folder. The default is the key that is there, or `ERRANDRY_MASTER_KEY`. */
  keyFile?: string;
  /** A head that `audit.verify` gave before the backup was taken. The log must pass through it. */
  head?: string;
  signal?: AbortSignal;
  /** @internal */
  world?: OpenOptions["world"];
}

export interface RestoreReport {
  home: string;
  agentId: string;
  name: string;
  /** The time of the backup's last audit entry. The node knows of nothing later. */
  upTo: string;
  /** How many of each were checked. */
  secrets: number;
  ledgerEntries: number;
  auditEntries: number;
  /** The audit log's head, as the backup has it. */
  head: string;
  warnings: Explanation[];
}

type Findings = Omit<RestoreReport, "home" | "warnings"> & { warning: Problem | null };

function unreadable(path: string): (error: unknown) => never {
  return (error) => fail("file_unreadable", { path, detail: messageOf(error) });
}

async function headerOf(file: string): Promise<Buffer> {
  if (!(await stat(file)).isFile()) return Buffer.alloc(0);
  const handle = await open(file);
  return (await handle.read(Buffer.alloc(HEADER_BYTES)).finally(() => handle.close())).buffer;
}

/** A node's own file, unlike a backup, may have its last commits in a log beside it. Gives true if it had one. */
async function copyIn(file: string, copy: string): Promise<boolean> {
  const header = await headerOf(file).catch(unreadable(file));
  if (header.length === 0) fail("backup_invalid", { path: file });
  const hasLog = hasWriteAheadLog(header) && existsSync(`${file}-wal`);
  for (const suffix of hasLog ? ["", "-wal"] : [""]) {
    await copyFile(file + suffix, copy + suffix);
    await chmod(copy + suffix, 0o600);
  }
  return hasLog;
}

function examine(
  { store, world }: Context,
  file: string,
  vaults: Vault[],
  hasLog: boolean,
  keptHead?: string,
): Promise<Findings> {
  return store.scan(async (db) => {
    const { agentId } = (await identity.read(db)) ?? fail("backup_invalid", { path: file });
    if (await movedAt.read(db)) fail("backup_moved", { path: file });
    if (hasLog && (await countLeases(db, world.nowMs())) > 0) fail("node_busy");
    let secrets = 0;
    for (const vault of vaults) secrets = await vault.checkSecrets(db);
    const [{ head, fault, warning }, { transfers, faults }] = [await verifyChain(db, keptHead), await verifyFunds(db)];
    const first = fault ?? faults[0];
    if (first) throw new NodeError(first);
    const [last] = await listAudit(db, {}, 1);
    return {
      agentId,
      name: (await readSettings(db)).name,
      upTo: iso((last ?? fail("audit_entry_missing", { position: 1 })).atMs),
      secrets,
      ledgerEntries: transfers,
      auditEntries: head.position,
      head: head.hash,
      warning,
    };
  });
}

/** Checks the copy, and leaves it closed, in today's format, as one file. */
async function prepare(file: string, copy: string, vaults: Vault[], options: RestoreOptions): Promise<Findings> {
  const hasLog = await copyIn(file, copy);
  await checkCopy(copy, file);
  const store = await openSqlite(copy);
  try {
    const context = contextOf(homeOf(options), store, { ...options, channels: [] });
    const findings = await examine(context, file, vaults, hasLog, options.head?.trim());
    await context.engine.run(async (unit) => {
      // Their holders worked on the original.
      await unit.db.deleteFrom("leases").execute();
      await unit.audit("node_restored", { agentId: findings.agentId, details: { up_to: findings.upTo } });
    });
    return findings;
  } catch (error) {
    // Text that is no JSON, or a table that is missing, is damage that SQLite's own check cannot see.
    throw error instanceof NodeError ? error : fail("backup_damaged", { path: file, detail: messageOf(error) });
  } finally {
    await store.close();
  }
}

function checkVacant(home: string): void {
  if (existsSync(join(home, DATABASE_FILE))) fail("restore_over_node", { home });
}

/**
 * A link fails where its name is taken, so nothing is ever replaced. A log that has lost its database may hold that
 * one's last commits, so it is renamed and not removed. Gives the new names.
 */
function putInPlace(home: string, copy: string, key: string | null, mark: string): string[] {
  checkVacant(home);
  const [database, keyPath] = [join(home, DATABASE_FILE), join(home, KEY_FILE)];
  const stale = SIDE_FILES.map((suffix) => database + suffix).filter((path) => existsSync(path));
  if (key) linkSync(key, keyPath);
  try {
    for (const path of stale) renameSync(path, `${path}.${mark}`);
    linkSync(copy, database);
  } catch (error) {
    if (key) rmSync(keyPath);
    throw codeOf(error) === "EEXIST" ? fail("restore_over_node", { home }) : error;
  }
  return stale.map((path) => `${path}.${mark}`);
}

/** The text of the key to put in the folder, or null if none is given or it is there already. */
async function keyToAdd(keyFile: string | undefined, keyPath: string): Promise<string | null> {
  if (keyFile === undefined) return null;
  const given = await readFile(keyFile, "utf8").catch(unreadable(keyFile));
  if (!existsSync(keyPath)) return given;
  const present = await readFile(keyPath, "utf8").catch(unreadable(keyPath));
  return present.trim() === given.trim() ? null : fail("restore_over_key", { path: keyPath });
}

/**
 * Makes the node of a backup in a folder that holds none. It first checks the file, its format, the master key against
 * every secret, the ledger and the audit chain. If any of that fails, the folder is as it was.
 *
 *     await restoreNode("errandry-backup.db", { home: "restored", keyFile: "master.key" });
 */
export async function restoreNode(backup: string, options: RestoreOptions = {}): Promise<RestoreReport> {
  const { keyFile, signal, lang = systemLang() } = options;
  const [file, home] = [resolve(backup), homeOf(options)];
  if (databaseUrlOf(options)) fail("restore_is_postgres");
  checkVacant(home);
  const keyText = await keyToAdd(keyFile, join(home, KEY_FILE));
  // The variable comes before any file, so where it is set it must be right too.
  const vaults =
    keyFile === undefined ? [new Vault(join(home, KEY_FILE))] : [new Vault(keyFile, false), new Vault(keyFile)];
  const restore = async (stage: string): Promise<RestoreReport> => {
    const [copy, key] = [join(stage, DATABASE_FILE), join(stage, KEY_FILE)];
    const { warning, ...findings } = await prepare(file, copy, vaults, options).catch((error: unknown) => {
      if (codeOf(error) !== "master_key_missing") throw error;
      return fail("restore_needs_key", { path: join(home, KEY_FILE) });
    });
    // Closing moves the log into the file, and says nothing if the disk is too full for that.
    if (existsSync(`${copy}-wal`)) fail("file_unwritable", { path: home, detail: `${DATABASE_FILE}-wal` });
    await flush(copy);
    if (keyText !== null) await writeFile(key, keyText, { mode: 0o600, flush: true });
    checkNotStopped(signal);
    const renamed = putInPlace(home, copy, keyText === null ? null : key, `stale-${Date.now()}`);
    const warnings = [warning, ...renamed.map((path) => problem("stale_file_renamed", { path }))];
    return { home, ...findings, warnings: warnings.flatMap((each) => (each ? explain(each, lang) : [])) };
  };
  return withFolder(home, () => withStage(home, restore), 0o700).catch(unwritable(home));
}
