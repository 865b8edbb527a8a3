import type { Price } from "../billing/types.js";
import type { Succession } from "../peer/types.js";

export type { Settings } from "./table.js";

/** Who the node is. The keys are the public halves. */
export interface Identity {
  agentId: string;
  signingKey: string;
  sealingKey: string;
  /** Leads from the node's earlier signing keys to this one, oldest first. */
  succession: Succession[];
  createdAtMs: number;
}

/** A price that the card no longer shows. */
export interface FormerPrice extends Price {
  untilMs: number;
}

export interface OpenclawTarget {
  /** `agent` wakes the owner's agent. `CHANNEL:TARGET` is a chat, which costs no model call. */
  to: string;
  program: string;
  stateDir: string;
  configFile: string;
}

/** Where the owner is told of what happens. The webhook's whole URL is among the secrets. */
export interface NoticeTargets {
  email: string | null;
  webhookOrigin: string | null;
  openclaw?: OpenclawTarget | null;
}

export interface MailServer {
  host: string;
  port: number;
  /** TLS from the first byte, as opposed to STARTTLS. Null where an imported SMTP port does not say which. */
  implicitTls: boolean | null;
  user: string;
}

export interface MailAccount {
  address: string;
  smtp: MailServer;
  imap: MailServer;
  /** The certificates of a private CA, as PEM text. */
  ca?: string;
  /** Mail that is older than this is the owner's past, not ours. */
  sinceMs: number;
  /** New with each `mail set`, so that open connections notice. */
  revision: string;
}

/** A password for each server, or a command line that prints an access token for both. */
export type MailSecrets = { smtp: string; imap: string } | { tokenCommand: string };

/** The node's place on OpenClaw or in a chat. Its token is among the secrets. */
export interface RelayAccount {
  channel: string;
  /** Of the platform's API, or of the gateway. */
  url: string;
  /** Empty for OpenClaw. */
  chat: string;
  /** Our bot, or the agent that we send as. */
  address: string;
  /** New with each `channel set`, so that readers notice. */
  revision: string;
}

export type Preset = "claude-code" | "codex" | "gemini";

export interface Safeguards {
  /** False where the owner has chosen to do without. */
  sandbox?: false;
  /** The one host that the model's key may go to over plain HTTP. */
  allowHttp?: string;
}

export interface ProgramConfig extends Safeguards {
  program: string;
  args: string[];
  /** The names of the variables that it is given. */
  env: string[];
  /** The base URL of the model provider that the meter stands in for. */
  meter?: string;
  /** What the owner has granted to its sandbox. */
  read?: string[];
  write?: string[];
  /** It keeps the network beside the meter. */
  network?: boolean;
  /**
   * What the program needs to read. It is found anew for each task, but for a runner that may write: a task could
   * otherwise plant a link, and have the next one shown where that leads.
   */
  pinned?: { paths: string[]; links: { path: string; target: string }[] };
}

export interface OpenclawConfig extends ProgramConfig {
  kind: "openclaw";
  stateDir: string;
  configFile: string;
  /** In place of the one that OpenClaw's config names. */
  model?: string;
  /** The owner was told that the meter is on, so it must not run without. */
  metered?: boolean;
}

export interface ModelConfig extends Safeguards {
  kind: "model";
  baseUrl: string;
  model: string;
  maxOutputTokens: number;
  /** The owner's own words to the model, for every task. */
  instructions?: string;
  /** False where the owner has chosen to send it none. */
  pictures?: false;
}

/** Passes each task on to one peer, as a subtask. */
export interface ForwardConfig extends Safeguards {
  kind: "forward";
  peerId: string;
  /** As the card names it. */
  peerName: string;
  /** The card has said so since then. An earlier task was sent without that knowledge. */
  sinceMs: number;
}

export type RunnerConfig =
  | ForwardConfig
  | ({ kind: "manual" } & Safeguards)
  | ({ kind: "command"; preset?: Preset } & ProgramConfig)
  | ModelConfig
  | OpenclawConfig;

/** A runner, and the capability that it is for. Null is every task that has no runner of its own. */
export type ChosenRunner = RunnerConfig & { capability: string | null };
