// The one place that names every dialect, channel and runner. Each is loaded when first used, so a command that only
// reads the store starts quickly.

import assert from "node:assert";
import type { World } from "../base/world.js";
import type { Channel } from "../channel/channel.js";
import { httpChannel } from "../channel/http/channel.js";
import { mailChannel } from "../channel/mail/channel.js";
import type { Dialect } from "../dialect/dialect.js";
import type { Translator } from "../engine/engine.js";
import type { Provider } from "../runner/runner.js";
import { mailAccount, readRunner, readSettings } from "../settings/queries.js";
import type { Store } from "../store/store.js";
import type { Vault } from "../store/vault.js";
import type { Context } from "./context.js";

export async function loadDialect(): Promise<Dialect> {
  return (await import("../dialect/agent-network/index.js")).agentNetwork;
}

export const translator: Translator = {
  read: async (wire, limits) => (await loadDialect()).read(wire, limits),
  async write(name, outbound) {
    const dialect = await loadDialect();
    assert(dialect.name === name, "a peer's dialect is one that read its card");
    return dialect.write(outbound);
  },
};

export async function mailPassword(store: Store, vault: Vault): Promise<string> {
  return (await store.read((db) => vault.read(db, "mailPassword"))) ?? "";
}

export function makeChannels(store: Store, vault: Vault, world: World): Channel[] {
  return [
    httpChannel({
      credentialFor: (peerId) => store.read((db) => vault.read(db, `credential:${peerId}`)),
      maxReplyBytes: async () => (await store.read(readSettings)).maxMessageBytes,
      nowMs: () => world.nowMs(),
    }),
    mailChannel({ account: () => store.read(mailAccount.read), password: () => mailPassword(store, vault) }),
  ];
}

/** What does the work, or null where the owner does. */
export async function loadProvider({ store, vault, provider }: Context): Promise<Provider | null> {
  if (provider) return provider;
  const config = await store.read(readRunner);
  switch (config.kind) {
    case "manual":
      return null;
    case "command":
      return (await import("../runner/command.js")).commandRunner(config, await store.read(readSettings));
    case "model":
      return (await import("../runner/model.js")).modelRunner(
        config,
        await store.read((db) => vault.read(db, "modelKey")),
      );
  }
}
