// The node's API. The command line, the HTTP server and other programs all call this.

import type { Explanation } from "../base/error.js";
import type { JsonObject } from "../base/json.js";
import { chooseMailbox, type MailOptions, type ProviderView, viewProvider } from "../channel/mail/account.js";
import { rotateKeys } from "../engine/peer/card.js";
import { lastEventSeq, readEvents } from "../feed/queries.js";
import { variableOf } from "../peer/credential.js";
import { newKeys } from "../peer/keys.js";
import { listPeers } from "../peer/queries.js";
import { runForGood, runOneRound, sendWhatIsDue } from "../runtime/background.js";
import type { Context } from "../runtime/context.js";
import type { Endpoint } from "../runtime/endpoint.js";
import { DEFAULT_DIALECT } from "../runtime/wiring.js";
import type { Scripts } from "../scripts/scripts.js";
import { servedAt } from "../settings/queries.js";
import type { ChosenRunner } from "../settings/types.js";
import { type EventView, viewEvent } from "../view/event.js";
import type { TaskView } from "../view/task.js";
import { Customers } from "./customers/customers.js";
import { Data } from "./customers/data.js";
import { changePassphrase, confirmOwner } from "./owner.js";
import { Capabilities } from "./peers/capabilities.js";
import { makeInvite, writeOwnCard } from "./peers/card.js";
import { Peers } from "./peers/peers.js";
import type { Period } from "./records/activity.js";
import { Audit } from "./records/audit.js";
import { passOnEvents } from "./records/events.js";
import { Ledger } from "./records/ledger.js";
import { Messages } from "./records/messages.js";
import type { Admission } from "./remote/admission.js";
import { Channels } from "./setup/channels.js";
import { Config } from "./setup/config.js";
import { type DoctorOptions, type DoctorReport, examineNode } from "./setup/doctor.js";
import { Notices } from "./setup/notices.js";
import { chooseRunner, type RunnerOptions, type RunnerView, removeRunner } from "./setup/runners.js";
import { type StatusView, viewStatus, whyUnsent } from "./setup/status.js";
import { Tokens } from "./setup/tokens.js";
import { Approvals } from "./tasks/approvals.js";
import { Bills } from "./tasks/bills.js";
import { type DelegateOptions, delegateTask } from "./tasks/delegate.js";
import { Tasks } from "./tasks/tasks.js";
import { type Backup, backUp } from "./upkeep/backup.js";
import { Planners, Templates } from "./workflows/planning.js";
import { Workflows } from "./workflows/workflows.js";
import type { ExportReport } from "./workspace/export.js";
import { type ImportOptions, importWorkspace, type WorkspaceReport } from "./workspace/import.js";

export interface Stoppable {
  signal?: AbortSignal;
}

export interface SyncReport {
  /** What happened during the round, oldest first. */
  events: EventView[];
  /** Why some messages are still unsent, or a chat unread. Nothing is lost, and it is tried again. */
  problems: Explanation[];
}

/** An open node. Its methods fail with a NodeError, and have then changed nothing. */
export class Node {
  readonly tasks: Tasks;
  readonly workflows: Workflows;
  readonly templates: Templates;
  readonly planners: Planners;
  readonly peers: Peers;
  readonly capabilities: Capabilities;
  readonly channels: Channels;
  readonly customers: Customers;
  readonly data: Data;
  readonly approvals: Approvals;
  readonly bills: Bills;
  readonly ledger: Ledger;
  readonly notices: Notices;
  readonly audit: Audit;
  readonly messages: Messages;
  readonly tokens: Tokens;
  readonly config: Config;
  readonly #context: Context;
  #closed: Promise<void> | null = null;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
    this.tasks = new Tasks(context);
    this.workflows = new Workflows(context);
    this.templates = new Templates(context);
    this.planners = new Planners(context);
    this.peers = new Peers(context);
    this.capabilities = new Capabilities(context);
    this.channels = new Channels(context);
    this.customers = new Customers(context);
    this.data = new Data(context);
    this.approvals = new Approvals(context);
    this.bills = new Bills(context);
    this.notices = new Notices(context);
    this.ledger = new Ledger(context);
    this.audit = new Audit(context);
    this.messages = new Messages(context);
    this.tokens = new Tokens(context);
    this.config = new Config(context);
  }

  /** The card to give to friends, or with the dialect `bossagents` or `a2a` to their callers. It holds no secret. */
  card({ dialect = DEFAULT_DIALECT }: { dialect?: string } = {}): Promise<JsonObject> {
    return writeOwnCard(this.#context, dialect);
  }

  /** One line that makes a friend of the first node to add it. It lasts seven days, or `expires`, such as `2h`. */
  invite({ expires }: { expires?: string } = {}): Promise<{ invite: string; expiresAt: string }> {
    return makeInvite(this.#context, expires);
  }

  /** Makes new keys. The old one vouches for them, so friends follow by themselves. */
  async rotateKeys(): Promise<{ fingerprint: string }> {
    await confirmOwner(this.#context, "key rotate");
    await this.#context.engine.run(rotateKeys, newKeys());
    return { fingerprint: (await this.status()).fingerprint };
  }

  /**
   * Takes in a workspace of the agent-network scripts, all of it or nothing, and sends nothing. Doing it again takes in
   * only what has changed. With `allowUnsigned`, its friends' mail is believed by its From line.
   */
  importWorkspace(folder: string, options: ImportOptions = {}): Promise<WorkspaceReport> {
    return importWorkspace(this.#context, folder, options);
  }

  /** Writes the node's identity, friends, ledger and tasks as such a workspace, with no secret: all of it, or nothing. */
  async exportWorkspace(folder: string, { signal }: Stoppable = {}): Promise<ExportReport> {
    return (await import("./workspace/export.js")).writeWorkspace(this.#context, folder, signal);
  }

  /** @internal What the `agent-network` program does. */
  async scripts(): Promise<Scripts> {
    return new (await import("../scripts/scripts.js")).Scripts(this.#context);
  }

  /** @internal An instance without the key would claim its share of the jobs, and fail them all. */
  async checkMasterKey(): Promise<void> {
    const { store, vault } = this.#context;
    await store.read((db) => vault.read(db, "signingKey"));
  }

  /** @internal For an act of the owner's that a face does itself. */
  confirmOwner(act: string): Promise<void> {
    return confirmOwner(this.#context, act);
  }

  /** @internal The variables that peers' credentials name. */
  credentialVariables(): Promise<string[]> {
    const { store, vault } = this.#context;
    return store.read(async (db) => {
      const names = (await listPeers(db)).flatMap(({ id }) => [`credential:${id}`, `clientSecret:${id}`] as const);
      const credentials = await Promise.all(names.map((name) => vault.read(db, name)));
      return credentials.flatMap((credential) => variableOf(credential ?? "") ?? []);
    });
  }

  /** @internal */
  async admission(): Promise<Admission<Node>> {
    return new (await import("./remote/admission.js")).Admission(this.#context, (context) => new Node(context));
  }

  /** @internal Notes where the console is, for `tokens.link`. */
  servedAt(url: string): Promise<void> {
    return this.#context.store.transaction((tx) => servedAt.write(tx, url));
  }

  /** @internal */
  async activity(since: string, step: "hour" | "day"): Promise<Period[]> {
    return (await import("./records/activity.js")).viewActivity(this.#context, since, step);
  }

  /** @internal What the node answers by HTTP. */
  async endpoints(draining?: AbortSignal): Promise<Endpoint[]> {
    return (await import("./remote/endpoints.js")).endpointsOf(this.#context, draining);
  }

  /**
   * Records a task and holds its funds. It goes out with the next `tasks.wait`, `flush` or `sync`, or at once if the node is served.
   *
   *     const { taskId } = await node.delegate({ to: "Bob", description: "Summarise this", input: text });
   *     const { result, bill } = await node.tasks.wait(taskId);
   */
  delegate(options: DelegateOptions): Promise<TaskView> {
    return delegateTask(this.#context, options);
  }

  /** Logs in to both servers, and saves the account only if that works. Mail from this moment on counts. */
  async setMail(options: MailOptions): Promise<{ address: string }> {
    await confirmOwner(this.#context, "mail set");
    return chooseMailbox(this.#context, options);
  }

  /** The provider whose settings `setMail` would use for an address, with what it takes to log in there. */
  mailProvider(options: Pick<MailOptions, "address" | "provider" | "smtp" | "imap">): Promise<ProviderView | null> {
    return viewProvider(this.#context, options);
  }

  /** Tries the mailbox link by link, and the runner. It sends the mailbox one mail. */
  doctor({ signal, ...options }: DoctorOptions & Stoppable = {}): Promise<DoctorReport> {
    return this.#context.lifetime.run((stop) => examineNode(this.#context, options, stop), signal);
  }

  /** Chooses what does the tasks of one `capability`, or else all the others. */
  setRunner(options: RunnerOptions): Promise<RunnerView> {
    return chooseRunner(this.#context, options);
  }

  /** Leaves a capability's tasks to the runner of all the others. Gives the runners that remain. */
  removeRunner(capability: string): Promise<ChosenRunner[]> {
    return removeRunner(this.#context, capability);
  }

  /** Sets the owner's passphrase, or with null removes it. A function is called once the present one has been given. */
  setPassphrase(next: string | null | (() => Promise<string>)): Promise<void> {
    return changePassphrase(this.#context, typeof next === "function" ? next : async () => next);
  }

  /** Copies the database into a new file, consistently, while the node runs. The master key is not in it. */
  backup(file: string, { signal }: Stoppable = {}): Promise<Backup> {
    return backUp(this.#context, file, signal);
  }

  status(): Promise<StatusView> {
    return viewStatus(this.#context);
  }

  /**
   * Tries the messages that are due, and gives the reasons why any are still unsent. It makes no HTTP call if the node
   * is served, and with `peerId` calls nobody else.
   */
  async flush({ signal, peerId }: Stoppable & { peerId?: string } = {}): Promise<Explanation[]> {
    await this.#context.lifetime.run((stop) => sendWhatIsDue(this.#context, stop, { peerId }), signal);
    return whyUnsent(this.#context, peerId);
  }

  /** One round: send, fetch, do the work that is due, send. */
  async sync({ signal }: Stoppable = {}): Promise<SyncReport> {
    const { store, lifetime, lang } = this.#context;
    const after = await store.read(lastEventSeq);
    await lifetime.run((stop) => runOneRound(this.#context, stop), signal);
    const events = await store.read((db) => readEvents(db, { after }));
    const unread = (await this.channels.list()).flatMap(({ problem }) => problem ?? []);
    return {
      events: events.map((event) => viewEvent(event, lang)),
      problems: [...(await whyUnsent(this.#context)), ...unread],
    };
  }

  /** @internal Fetches what has come, unless `serve` does, and starts no runner. */
  async catchUp({ signal }: Stoppable = {}): Promise<void> {
    if ((await this.status()).serving) return;
    await this.#context.lifetime.run((stop) => runOneRound(this.#context, stop, false), signal);
  }

  /**
   * Reads mail, does tasks and sends. `serve` adds HTTP to this. When `signal` aborts, it first finishes what is under
   * way, for `drainSeconds` at most. Closing the node ends it at once.
   */
  run({ signal }: Stoppable = {}): Promise<void> {
    return this.#context.lifetime.run((halt) => runForGood(this.#context, signal ?? halt, halt));
  }

  /** Calls `listener` with each event that any process commits: from now on, or from after the `seq` given. */
  follow(listener: (event: EventView) => void, { after, signal }: Stoppable & { after?: number } = {}): Promise<void> {
    return this.#context.lifetime.run((stop) => passOnEvents(this.#context, listener, after, stop), signal);
  }

  /** Stops what runs in the background and closes the store. Work that was cut short is started again next time. */
  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    const context = this.#context;
    await context.lifetime.end();
    for (const channel of context.channels) channel.close();
    await context.store.close();
  }
}
