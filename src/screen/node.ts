import type { ChannelView } from "../api/setup/channels.js";
import type { DoctorReport } from "../api/setup/doctor.js";
import type { NoticesView } from "../api/setup/notices.js";
import type { RunnerView } from "../api/setup/runners.js";
import type { StatusView } from "../api/setup/status.js";
import type { TokenView } from "../api/setup/tokens.js";
import { excerpt } from "../base/error.js";
import { ROOMY_OUTPUT_TOKENS } from "../base/model/limits.js";
import type { Shell } from "../cli/shell.js";
import { explained, fields, localTime, paragraphs, section, shortId, table } from "./layout.js";

function whatRuns(runner: StatusView["runner"]): string {
  if (runner.kind === "manual") return "manual";
  if (runner.kind === "model") {
    const { model, baseUrl, instructions, pictures, maxOutputTokens } = runner;
    const told = instructions && `(--instructions ${JSON.stringify(excerpt(instructions, 60))})`;
    const limit = maxOutputTokens !== ROOMY_OUTPUT_TOKENS && `(--max-output-tokens ${maxOutputTokens})`;
    return [`model: ${model} (${baseUrl})`, limit, told, pictures === false && "(--no-pictures)"]
      .filter(Boolean)
      .join(" ");
  }
  const [kind, model] = runner.kind === "openclaw" ? [runner.kind, runner.model] : [runner.preset ?? runner.kind];
  const parts = [`${kind}:`, runner.program, ...runner.args, model, runner.meter && `(meter: ${runner.meter})`];
  return parts.filter(Boolean).join(" ");
}

export function runnerName(runner: StatusView["runner"]): string {
  const name = whatRuns(runner) + (runner.sandbox === false ? " (--no-sandbox)" : "");
  return runner.capability === null ? name : `[${runner.capability}] ${name}`;
}

export function reach(shell: Shell, reached: RunnerView["reach"]): string {
  if (!reached) return shell.say("noSandbox");
  const rows = (label: string, values: string[]): string[][] =>
    values.map((value, at) => [at === 0 ? label : "", value]);
  return section(
    shell.say("inSandbox"),
    table([
      ...rows(shell.say("reads"), [shell.say("theSystem"), ...reached.read]),
      ...rows(shell.say("writes"), [shell.say("itsTaskFolder"), ...reached.write]),
      [shell.say("network"), shell.say(reached.network === "all" ? "networkAll" : "networkMeter")],
    ]),
  );
}

export function tokenList(shell: Shell, tokens: TokenView[]): string {
  if (tokens.length === 0) return shell.say("noTokens");
  const heading = (["id", "time", "reach", "name"] as const).map((key) => shell.say(key));
  const rows = tokens.map(({ id, createdAt, name, kind, readOnly, customerId }) => [
    shortId(id),
    localTime(createdAt),
    [customerId, readOnly && shell.say("readOnly")].filter(Boolean).join(", ") || shell.say("reachAll"),
    [name, kind === "session" && shell.say("browser")].filter(Boolean).join(" "),
  ]);
  return table([heading, ...rows]);
}

export function notices(shell: Shell, { email, webhook, openclaw, problems }: NoticesView): string {
  const targets = fields([
    [shell.say("mail"), email ?? shell.say("none")],
    [shell.say("webhook"), webhook ?? shell.say("none")],
    ["OpenClaw", openclaw ?? shell.say("none")],
  ]);
  return paragraphs(targets, ...problems.map(explained));
}

export function channelList(shell: Shell, channels: ChannelView[]): string {
  if (channels.length === 0) return shell.say("noChannels");
  const rows = channels.map(({ channel, address, chat, url }) => [channel, address, chat ?? url]);
  return paragraphs(table(rows), ...channels.map(({ problem }) => problem && explained(problem)));
}

export function doctor(shell: Shell, { checks }: DoctorReport): string {
  const rows = checks.map(({ name, status, detail, durationMs }) => [
    shell.word(status),
    shell.say(`check_${name}`),
    durationMs === null ? detail : `${(durationMs / 1000).toFixed(1)} s`,
  ]);
  return paragraphs(table(rows), ...checks.map(({ problem }) => problem && explained(problem)));
}

export function status(shell: Shell, view: StatusView): string {
  const { mail, outbox } = view;
  const summary = fields([
    [shell.say("name"), view.name],
    [shell.say("id"), view.agentId],
    [shell.say("key"), view.fingerprint],
    [shell.say("home"), view.home],
    [shell.say("serving"), shell.say(view.serving ? "yes" : "notServing")],
    [
      shell.say("mail"),
      mail ? shell.say("lastRead", { address: mail.address, time: localTime(mail.lastSweepAt) }) : shell.say("none"),
    ],
    [shell.say("url"), view.url],
    [shell.say("channels"), view.channels.map(({ channel, address }) => `${channel} ${address}`).join(", ")],
    ...[view.runner, ...view.capabilityRunners].map((each): [string, string] => [
      shell.say("runner"),
      runnerName(each),
    ]),
    [shell.say("passphrase"), view.hasPassphrase ? shell.say("yes") : null],
    [
      shell.say("notices"),
      [view.notices.email, view.notices.webhook, view.notices.openclaw && "OpenClaw"].filter(Boolean).join(", "),
    ],
    [shell.say("balance"), `${view.balance} ${view.currency}`],
    [shell.say("held"), view.held || null],
    [shell.say("peers"), view.peers],
    [shell.say("failingPeers"), view.failingPeers.map(({ name }) => name).join(", ")],
    [shell.say("openTasks"), shell.say("openTasksOf", view.openTasks)],
    [shell.say("approvals"), view.approvals],
    [shell.say("unreadable"), view.unreadable ? shell.say("unreadableOf", { count: view.unreadable }) : null],
    [shell.say("unsent"), outbox.waiting || null],
  ]);
  const ofPeers = view.failingPeers.map(({ problem }) => problem);
  const unsaid = outbox.problems.filter(
    ({ message }) => ![mail?.problem, ...ofPeers].some((said) => said?.message.endsWith(message)),
  );
  return paragraphs(
    summary,
    view.runnerProblem && explained(view.runnerProblem),
    ...[mail, ...view.channels].map((each) => each?.problem && explained(each.problem)),
    ...[...ofPeers, ...unsaid, ...view.notices.problems].map(explained),
  );
}
