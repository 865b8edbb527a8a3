// The node itself: how it is set up, and how it is doing.

import { z } from "zod";
import type { Explanation } from "../../base/error.js";
import { relayNames } from "../../channel/index.js";
import type { MAIL_LINKS } from "../../channel/mail/doctor.js";
import type { Reach } from "../../runner/reach.js";
import type { Token } from "../../settings/tokens.js";
import type { ChosenRunner, Preset } from "../../settings/types.js";
import {
  component,
  explanation,
  explanations,
  flag,
  loose,
  maybeExplanation,
  maybeNumber,
  maybeText,
  named,
  number,
  object,
  text,
  texts,
  time,
} from "./common.js";
import { funds } from "./records.js";

export const config = loose<object>(z.looseObject({}));
export const mailbox = object({ address: text });

export type MailSetupView = z.infer<typeof mailSetup>;
export const mailSetup = object({
  /** Each server is a URL, as `setMail` takes it. */
  account: object({ address: text, smtp: text, imap: text, ca: maybeText }).nullable(),
  providers: z.array(object({ name: text, needsToken: flag, credential: explanation })),
  /** The provider of the address that was asked about, or else of the mailbox. */
  provider: maybeText,
});

export const rotatedKeys = object({ fingerprint: text });

export type TokenView = z.infer<typeof token>;
export const token = component("Token", {
  id: text,
  name: text,
  /** A `session` is a browser that is signed in, and an `invite` lets one vendor sign up. */
  kind: loose<Token["kind"]>(),
  readOnly: flag,
  customerId: maybeText,
  vendorId: maybeText,
  createdAt: time,
  expiresAt: time.nullable(),
});
export const issuedToken = object({ ...token.shape, token: text });

export type SessionView = z.infer<typeof session>;
export const session = component("Session", { node: text, token });
export const newSession = object({ ...session.shape, secret: text });

export const runner = loose<ChosenRunner>(z.looseObject({ kind: text, capability: maybeText }));
// Released under that operation's name, which the status refers to.
named.add(runner, { id: "setRunnerAnswer" });

export type RunnerView = ChosenRunner & {
  /** Its calls pass the meter. */
  metered: boolean;
  /** What it can reach besides the system and its task's folder. Null unless it is a program in a sandbox. */
  reach: Reach | null;
  warnings: Explanation[];
};

export type FoundRunners = z.infer<typeof foundRunners>;
export const foundRunners = object({
  /** Null if none answers. */
  ollama: object({ baseUrl: text, models: texts }).nullable(),
  agents: z.array(object({ name: loose<Preset | "openclaw">(), program: text })),
});

export type MachineView = z.infer<typeof machine>;
export const machine = object({
  /** What lets this caller act on the node's machine. With `passphrase`, each such call must carry it. */
  proof: z.enum(["link", "passphrase"]).nullable(),
  /** Null on a system with neither systemd nor launchd. */
  service: object({ file: text, installed: flag }).nullable(),
});
export const passphraseState = object({ hasPassphrase: flag });
export const backup = object({ file: text, bytes: number, warning: explanation });
export const installedSkill = object({ file: text, kept: maybeText, warnings: explanations });
export const agentSkills = object({
  skills: z.array(object({ name: text, detail: text, path: text })),
  unreadable: texts,
  folders: texts,
});
const workspace = { peers: number, tasks: number };
export const exportedWorkspace = object({ folder: text, ...workspace });
export const importedWorkspace = object({
  ...{ agentId: text, name: text, balance: number, ...workspace },
  transactions: number,
  warnings: explanations,
});

export type NoticesView = z.infer<typeof notices>;
export const notices = component("Notices", {
  email: maybeText,
  /** Its origin alone: the rest of such a URL is often a secret. */
  webhook: maybeText,
  /** `agent`, or the chat as `CHANNEL:TARGET`. */
  openclaw: maybeText,
  /** Why notices are not getting through. */
  problems: explanations,
});
export const changedNotices = object({ ...notices.shape, secret: text.optional() });

export type ChannelView = z.infer<typeof channel>;
export const channel = object({
  channel: z.enum(relayNames()),
  /** This node's bot, or its OpenClaw agent. */
  address: text,
  chat: maybeText,
  url: text,
  lastReadAt: time.nullable(),
  /** Why the chat is not being read. */
  problem: maybeExplanation,
});

export type StatusView = z.infer<typeof status>;
export const status = component("Status", {
  agentId: text,
  name: text,
  fingerprint: text,
  home: text,
  /** Some process is doing the node's work, as `serve` does. */
  serving: flag,
  url: maybeText,
  ...funds.shape,
  channels: z.array(channel),
  /** Why the master key cannot open the node's secrets. It can then sign, unseal and log in to nothing. */
  masterKeyProblem: maybeExplanation,
  /** Why a runner cannot start, if a task waits for that. */
  runnerProblem: maybeExplanation,
  mail: object({ address: text, lastSweepAt: time, problem: maybeExplanation }).nullable(),
  runner,
  /** The capabilities that have a runner of their own. */
  capabilityRunners: z.array(runner),
  hasPassphrase: flag,
  notices,
  peers: number,
  /** Of those, the ones that need no way to reach this node by themselves: A2A agents and callers, and nodes with a URL. */
  polledPeers: number,
  /** Those whose last call failed, or that completed none of their last three tasks. */
  failingPeers: z.array(object({ agentId: text, name: text, problem: explanation })),
  /** Those that are not paused, and whose last start failed. */
  failingSchedules: z.array(object({ name: text, problem: explanation })),
  approvals: number,
  unreadable: number,
  openTasks: object({ requester: number, provider: number }),
  /** The messages not yet sent, and each different reason why. */
  outbox: object({ waiting: number, problems: explanations }),
});

export type DoctorCheck = z.infer<typeof doctorCheck>;
const doctorCheck = object({
  name: loose<
    (typeof MAIL_LINKS)[number] | "masterKey" | "mailbox" | "channel" | "runner" | "planner" | "peer" | "schedule"
  >(),
  /** `skipped` means that a link before it failed, or that there is nothing to check. A `warning` is no fault of this node. */
  status: loose<"ok" | "failed" | "skipped" | "warning">(),
  detail: maybeText,
  durationMs: maybeNumber,
  /** With `ok` or `skipped`, a warning. */
  problem: maybeExplanation,
});

export type DoctorReport = z.infer<typeof doctorReport>;
export const doctorReport = object({ ok: flag, checks: z.array(doctorCheck) });
