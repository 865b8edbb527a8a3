// Opens a node's home folder and wires its parts together.

import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { notBlank } from "../base/arguments.js";
import { codeOf, fail, messageOf } from "../base/error.js";
import { type Resolver, systemResolver } from "../base/net/resolver.js";
import { withHome } from "../base/paths.js";
import { realWorld, type World } from "../base/world.js";
import { parseAmount } from "../billing/amount.js";
import { type Lang, systemLang } from "../catalogue/phrase.js";
import { chatForms, openChannels } from "../channel/index.js";
import { Engine } from "../engine/engine.js";
import { initialiseNode } from "../engine/setup/setup.js";
import { newKeys } from "../peer/keys.js";
import { PROTOCOLS } from "../protocol/index.js";
import type { Provider } from "../runner/runner.js";
import type { Channel } from "../runtime/channel.js";
import { Collector } from "../runtime/collect/collector.js";
import { askPeer } from "../runtime/collect/polling.js";
import type { Context } from "../runtime/context.js";
import { Lifetime } from "../runtime/lifetime.js";
import { type Protocol, Protocols } from "../runtime/protocol.js";
import { identity, movedAt } from "../settings/queries.js";
import { openSqlite } from "../store/sqlite/store.js";
import type { Store } from "../store/store.js";
import { Vault } from "../store/vault.js";
import { type Node, nodeOf } from "./node.js";
import { parseSettings } from "./setup/config.js";

/** @internal */
export const DATABASE_FILE = "errandry.db";
/** @internal */
export const KEY_FILE = "master.key";

export interface OpenOptions {
  /** The node's folder. The default is `ERRANDRY_HOME`, or `~/.errandry`. */
  home?: string;
  /** Keeps the node in PostgreSQL, and only its master key in the folder. The default is `ERRANDRY_DATABASE_URL`. */
  databaseUrl?: string;
  /** The language of notes and explanations. The default follows the locale. */
  lang?: Lang;
  /** Does incoming tasks in this process, in place of the runner that the owner chose. */
  provider?: Provider;
  /** The owner's passphrase, or a function that asks for it. It is used only by a call that needs it. */
  passphrase?: string | (() => Promise<string | undefined>);
  /** @internal */
  world?: World;
  /** @internal */
  channels?: Channel[];
  /** @internal */
  protocols?: ((context: Context) => Protocol)[];
  /** @internal */
  resolver?: Resolver;
}

export interface CreateOptions extends OpenOptions {
  name: string;
  ownerName?: string;
  description?: string;
  /** Each is `NAME` or `NAME=DETAIL`. */
  skills?: string[];
  ratePerKToken?: number | string;
  profitMargin?: number | string;
  url?: string;
  topup?: number | string;
}

export function homeOf({ home }: OpenOptions): string {
  return resolve(withHome(home || process.env.ERRANDRY_HOME || "~/.errandry"));
}

export function databaseUrlOf({ databaseUrl }: OpenOptions): string | null {
  return (databaseUrl ?? process.env.ERRANDRY_DATABASE_URL) || null;
}

function openFile(home: string): Promise<Store> {
  return openSqlite(join(home, DATABASE_FILE));
}

/** @internal */
export function hasNodeFile(home: string): boolean {
  return existsSync(join(home, DATABASE_FILE));
}

/** @internal */
export function openSqliteNode(home: string): Promise<Store> {
  return hasNodeFile(home) ? openFile(home) : fail("node_missing", { home });
}

/** @internal Joins a node's parts around an open store. */
export function contextOf(home: string, store: Store, options: OpenOptions): Context {
  const vault = new Vault(join(home, KEY_FILE));
  const { world = realWorld, lang = systemLang(), provider = null, resolver = systemResolver, passphrase } = options;
  const owner = { ask: typeof passphrase === "function" ? passphrase : async () => passphrase, proven: null };
  const protocols = new Protocols();
  const lifetime = new Lifetime();
  const context: Context = {
    home,
    lang,
    store,
    vault,
    world,
    engine: new Engine({ store, vault, world, translator: protocols, chats: chatForms() }),
    protocols,
    channels: [],
    resolver,
    provider,
    owner,
    customerId: null,
    isRemote: false,
    lifetime,
    collector: new Collector(world, lifetime, (...args) => askPeer(context, ...args)),
    notify: async (...args) => (await import("../channel/notices/index.js")).notifier(context)(...args),
    desk: async () => (await import("./bots/desk.js")).deskOf(context),
    toolsFor: async (attempt) => (await import("./subtasks/tools.js")).taskTools(context, attempt),
    get root() {
      return context;
    },
  };
  protocols.all.push(...(options.protocols ?? PROTOCOLS).map((make) => make(context)));
  context.channels.push(...(options.channels ?? openChannels(context)));
  return context;
}

/** Opens the store, and closes it again if `prepare` fails. */
async function assemble(
  home: string,
  options: OpenOptions,
  openLocal: (home: string) => Promise<Store>,
  prepare: (context: Context) => Promise<void>,
): Promise<Node> {
  const url = databaseUrlOf(options);
  const store = await (url ? (await import("../store/postgres/store.js")).openPostgres(url) : openLocal(home));
  const context = contextOf(home, store, options);
  try {
    await prepare(context);
    return nodeOf(context);
  } catch (error) {
    await store.close();
    throw error;
  }
}

/**
 * Opens the node in a folder. Fails with `node_missing` if there is none.
 *
 *     const node = await openNode({ provider: (job) => job.description.toUpperCase() });
 */
export async function openNode(options: OpenOptions = {}): Promise<Node> {
  const home = homeOf(options);
  return assemble(home, options, openSqliteNode, ({ store }) =>
    store.read(async (db) => {
      if (await movedAt.read(db)) fail("node_moved", { home });
      if (await identity.read(db)) return;
      return databaseUrlOf(options) ? fail("database_empty") : fail("node_missing", { home });
    }),
  );
}

/** Makes a node with a new identity and opens it. Fails with `node_exists` rather than replace one. */
export async function createNode(options: CreateOptions): Promise<Node> {
  const { ownerName, description, skills, ratePerKToken, profitMargin, url, topup = 0 } = options;
  const name = notBlank("name", options.name);
  const settings = parseSettings({ name, ownerName, description, skills, ratePerKToken, profitMargin, url });
  const topupMicros = /^0(\.0*)?$/.test(String(topup)) ? null : parseAmount(topup);
  const home = homeOf(options);
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
  } catch (error) {
    fail("store_failed", { path: home, detail: messageOf(error) });
  }
  return assemble(home, options, openFile, async ({ engine, store }) => {
    if (databaseUrlOf(options) && (await store.read(identity.read))) fail("database_taken");
    await engine.run(initialiseNode, { home, keys: newKeys(), settings, topupMicros });
  });
}

const isMissing = (error: unknown): boolean => ["node_missing", "database_empty"].includes(codeOf(error));

/**
 * @internal Opens the node, or makes one where nothing shows that there ever was one. A master key, or a SQLite file
 * beside an empty PostgreSQL, means that the node is somewhere else.
 */
export async function openOrCreate(options: CreateOptions): Promise<{ node: Node; isNew: boolean }> {
  try {
    return { node: await openNode(options), isNew: false };
  } catch (error) {
    const home = homeOf(options);
    if (!isMissing(error) || existsSync(join(home, KEY_FILE)) || hasNodeFile(home)) throw error;
    return { node: await createNode(options), isNew: true };
  }
}

/** Opens the node, or where there is none makes one that is ready to become the workspace's. It imports nothing. */
export async function openForWorkspace(workspace: string, options: OpenOptions): Promise<Node> {
  return openNode(options).catch(async (error: unknown) => {
    if (!isMissing(error)) throw error;
    // A workspace that cannot be read leaves no node behind.
    const { profile } = await (await import("../protocol/agent-network/workspace/read.js")).readWorkspace(workspace);
    return createNode({ ...options, name: profile.settings.name ?? profile.agentId });
  });
}
