import { excerpt } from "../base/error.js";
import { ROOMY_OUTPUT_TOKENS } from "../base/model/limits.js";
import type {
  ChannelView,
  DoctorReport,
  NoticesView,
  RunnerView,
  StatusView,
  TokenView,
} from "../view/shapes/index.js";
import {
  explained,
  fields,
  labelled,
  list,
  localTime,
  paragraphs,
  seconds,
  section,
  shortId,
  table,
} from "./layout.js";
import type { Wording } from "./wording.js";

function whatRuns(runner: StatusView["runner"]): string {
  if (runner.kind === "manual") return "manual";
  if (runner.kind === "forward") return `forward: ${runner.peerName}`;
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

export function reach(words: Wording, reached: RunnerView["reach"]): string {
  if (!reached) return words.say("noSandbox");
  const rows = (label: string, values: string[]): string[][] =>
    values.map((value, at) => [at === 0 ? label : "", value]);
  return section(
    words.say("inSandbox"),
    table([
      ...rows(words.say("reads"), [words.say("theSystem"), ...reached.read]),
      ...rows(words.say("writes"), [words.say("itsTaskFolder"), ...reached.write]),
      [words.say("network"), words.say(reached.network === "all" ? "networkAll" : "networkMeter")],
    ]),
  );
}

export function tokenList(words: Wording, tokens: TokenView[]): string {
  const rows = tokens.map(({ id, createdAt, name, kind, readOnly, customerId, vendorId }) => ({
    id: shortId(id),
    time: localTime(createdAt),
    reach:
      [
        customerId,
        vendorId && words.say("ofVendor", { id: vendorId }),
        kind === "invite" && words.say("vendorInvite"),
        readOnly && words.say("readOnly"),
      ]
        .filter(Boolean)
        .join(", ") || words.say("reachAll"),
    name: [name, kind === "session" && words.say("browser")].filter(Boolean).join(" "),
  }));
  return list(words, rows) || words.say("noTokens");
}

export function notices(words: Wording, { email, webhook, openclaw, problems }: NoticesView): string {
  const targets = fields([
    [words.say("mail"), email ?? words.say("none")],
    [words.say("webhook"), webhook ?? words.say("none")],
    ["OpenClaw", openclaw ?? words.say("none")],
  ]);
  return paragraphs(targets, ...problems.map(explained));
}

export function channelList(words: Wording, channels: ChannelView[]): string {
  if (channels.length === 0) return words.say("noChannels");
  const rows = channels.map(({ channel, address, chat, url }) => [channel, address, chat ?? url]);
  return paragraphs(table(rows), ...channels.map(({ problem }) => explained(problem)));
}

export function doctor(words: Wording, { checks }: DoctorReport): string {
  const rows = checks.map(({ name, status, detail, durationMs }) => [
    words.word(status),
    words.say(`check_${name}`),
    durationMs === null ? detail : seconds(durationMs),
  ]);
  return paragraphs(table(rows), ...checks.map(({ problem }) => explained(problem)));
}

export function status(words: Wording, view: StatusView): string {
  const { mail, outbox } = view;
  const identity = labelled(words, {
    name: view.name,
    id: view.agentId,
    key: view.fingerprint,
    home: view.home,
    serving: words.say(view.serving ? "yes" : "notServing"),
    mail: mail
      ? words.say("lastRead", { address: mail.address, time: localTime(mail.lastSweepAt) })
      : words.say("none"),
    url: view.url,
    channels: view.channels.map(({ channel, address }) => `${channel} ${address}`).join(", "),
  });
  const runners = [view.runner, ...view.capabilityRunners].flatMap((each) =>
    labelled(words, { runner: runnerName(each) }),
  );
  const state = labelled(words, {
    passphrase: view.hasPassphrase ? words.say("yes") : null,
    notices: [view.notices.email, view.notices.webhook, view.notices.openclaw && "OpenClaw"].filter(Boolean).join(", "),
    balance: `${view.balance} ${view.currency}`,
    held: view.held || null,
    peers: view.peers,
    failingPeers: view.failingPeers.map(({ name }) => name).join(", "),
    failingSchedules: view.failingSchedules.map(({ name }) => name).join(", "),
    openTasks: words.say("openTasksOf", view.openTasks),
    approvals: view.approvals,
    unreadable: view.unreadable ? words.say("unreadableOf", { count: view.unreadable }) : null,
    unsent: outbox.waiting || null,
  });
  const ofPeers = view.failingPeers.map(({ problem }) => problem);
  const unsaid = outbox.problems.filter(
    ({ message }) => ![mail?.problem, ...ofPeers].some((said) => said?.message.endsWith(message)),
  );
  return paragraphs(
    fields([...identity, ...runners, ...state]),
    explained(view.runnerProblem),
    ...[mail, ...view.channels].map((each) => explained(each?.problem)),
    ...[...ofPeers, ...unsaid, ...view.notices.problems].map(explained),
    ...view.failingSchedules.map(({ problem }) => explained(problem)),
  );
}
