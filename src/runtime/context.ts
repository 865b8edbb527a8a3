import { fail, NodeError, problemOf } from "../base/error.js";
import type { Resolver } from "../base/net/resolver.js";
import { normalized } from "../base/text.js";
import type { World } from "../base/world.js";
import type { Lang } from "../catalogue/phrase.js";
import type { Engine } from "../engine/engine.js";
import type { Provider } from "../runner/runner.js";
import type { TaskTool } from "../runner/tools.js";
import type { Token } from "../settings/tokens.js";
import type { Store } from "../store/store.js";
import type { Vault } from "../store/vault.js";
import type { Channel, Desk, Notifier } from "./channel.js";
import type { Collector } from "./collect/collector.js";
import type { Attempt } from "./jobs/attempt.js";
import type { Lifetime } from "./lifetime.js";
import type { Protocols } from "./protocol.js";

export interface Owner {
  /** Gives the passphrase, or nothing if there is nobody to ask. */
  ask(): Promise<string | undefined>;
  /** The hash that this process has been given the passphrase of. */
  proven: string | null;
}

/** The parts of one open node. */
export interface Context {
  home: string;
  lang: Lang;
  store: Store;
  vault: Vault;
  world: World;
  engine: Engine;
  lifetime: Lifetime;
  /**
   * The context that the node was opened with. That of an admin call will not do for fetching messages: its commits may
   * be undone, and a message that we have confirmed must stay.
   */
  readonly root: Context;
  collector: Collector;
  protocols: Protocols;
  /** In the order in which they are tried. */
  channels: Channel[];
  notify: Notifier;
  desk(): Promise<Desk>;
  /** What the work on a task may call. A trial of the runner has no attempt. */
  toolsFor(attempt: Attempt | null): Promise<TaskTool[]>;
  resolver: Resolver;
  /** Does this process's work in place of the runner that the owner chose. */
  provider: Provider | null;
  owner: Owner;
  /** Set for a customer's token, which reaches nothing of any other. */
  customerId: string | null;
  /** The admin API's caller. A vendor's has a `customerId` that is nobody's. */
  token?: Token;
  /** The caller has a token, and no right to this machine's environment. */
  isRemote: boolean;
}

/** The customer that a call is about. A customer's token need not name its own, and cannot name another. */
export function confined({ customerId }: Context, given: string | undefined): string | undefined {
  if (customerId === null) return given;
  return given === undefined || normalized(given) === customerId ? customerId : fail("token_out_of_scope");
}

/** For a new task or run. Ids are the whole node's, so choosing one would show a customer which are taken. */
export function confinedOrder<Order extends { customer?: string; id?: string }>(context: Context, order: Order): Order {
  if (context.customerId !== null && order.id !== undefined) fail("token_out_of_scope");
  return { ...order, customer: confined(context, order.customer) };
}

/** Tells the owner of a failure in the background. If even the store fails, the process's warnings are all that is left. */
export async function report({ engine }: Context, error: unknown): Promise<void> {
  const trouble = problemOf(error);
  await engine
    .run((unit) => unit.announce({ name: "job_failed", trouble }))
    .catch(() => process.emitWarning(new NodeError(trouble)));
}
