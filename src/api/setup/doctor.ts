// Checks all that the node depends on, and says how to mend what fails.

import { explain, inWords, type Problem, type ProblemCode, problem, problemOf } from "../../base/error.js";
import { iso, SECOND_MS } from "../../base/time.js";
import { relayNamed } from "../../channel/index.js";
import type { Finding } from "../../channel/mail/doctor.js";
import { loginOn } from "../../channel/relay.js";
import { listPeers } from "../../peer/queries.js";
import type { RunnerJob } from "../../runner/runner.js";
import type { Context } from "../../runtime/context.js";
import { loadRunner, modelKeyOf } from "../../runtime/runners.js";
import { mailAccount, readRelays, readRunners, readSettings } from "../../settings/queries.js";
import type { ChosenRunner, RelayAccount } from "../../settings/types.js";
import { failingPeers } from "../../view/health.js";
import { failingSchedules } from "../../view/schedule-health.js";
import type { DoctorCheck, DoctorReport } from "../../view/shapes/index.js";
import { planners } from "../../workflow/queries.js";
import type { Planner } from "../../workflow/types.js";
import { secretsProblem } from "../records/checks.js";
import { whyUnfunded } from "./runners.js";

/** An agent's own prompt takes most of this. */
const TRIAL_TOKENS = 30_000;
const TRIAL_SECONDS = 120;
/** Their own remedies are a trial, or are for work by hand. */
const WITHOUT_REMEDY: ProblemCode[] = ["program_failed", "agent_output_unknown", "result_empty"];

/** The remedy of a `cause` takes the place of the failure's. */
type Found = Finding & { cause?: Problem };

async function trial(
  context: Context,
  config: ChosenRunner,
  stop: AbortSignal,
): Promise<Pick<Found, "failure" | "cause">> {
  const { perform } = await import("../../runner/perform.js");
  const job: RunnerJob = {
    taskId: "doctor",
    attempt: 1,
    peer: { id: "doctor", name: "errandry doctor" },
    title: "Test",
    input: null,
    description: "Reply with the word OK.",
    requirements: [],
    capability: config.capability,
    files: [],
    outputFormat: "text",
    deadline: iso(context.world.nowMs() + TRIAL_SECONDS * SECOND_MS),
    maxTokens: TRIAL_TOKENS,
  };
  const key = await context.store.read((db) => modelKeyOf(context, db, config));
  const outcome = await perform(loadRunner(context, config, key), job, stop, TRIAL_SECONDS, {
    toolsFor: () => context.toolsFor(null),
  });
  if ("result" in outcome || "question" in outcome) return {};
  const why =
    "error" in outcome
      ? (outcome.cause ?? outcome.error.message)
      : "reject" in outcome
        ? outcome.reject
        : problem("budget_used_up", { limit: TRIAL_TOKENS });
  const cause = "error" in outcome ? outcome.cause : undefined;
  return {
    failure: problem("runner_trial_failed", { detail: inWords(why, context.lang) }),
    ...(cause && !WITHOUT_REMEDY.includes(cause.code) && { cause }),
  };
}

async function inspect(context: Context, config: ChosenRunner, signal: AbortSignal): Promise<void> {
  const { checkEndpoint, checkModel, checkProgram } = await import("../../runner/check.js");
  if ("program" in config) checkProgram(config);
  const key = await context.store.read((db) => modelKeyOf(context, db, config));
  const { upstream } = await loadRunner(context, config, key);
  if (config.kind === "model") await checkModel({ ...config, apiKey: key }, signal);
  else if (upstream) await checkEndpoint(upstream, signal);
}

async function examinePlanner({ store, vault }: Context, planner: Planner, signal: AbortSignal): Promise<Finding> {
  const { checkModel } = await import("../../runner/check.js");
  const apiKey = await store.read((db) => vault.read(db, `plannerKey:${planner.id}`));
  return {
    detail: planner.id,
    failure: await checkModel({ ...planner, apiKey }, signal).then(() => undefined, problemOf),
  };
}

async function examineRunner(
  context: Context,
  config: ChosenRunner,
  tries: boolean,
  signal: AbortSignal,
): Promise<Found> {
  const detail = config.capability === null ? config.kind : `${config.capability}: ${config.kind}`;
  if (config.kind === "manual" && !context.provider) return { detail };
  if (config.kind === "forward" && !context.provider)
    return { detail, warning: (await context.store.read((db) => whyUnfunded(db, config))) ?? undefined };
  const { obstacleTo } = await import("../../runtime/jobs/readiness.js");
  const loading = loadRunner(context, config, await context.store.read((db) => modelKeyOf(context, db, config)));
  const obstacle = await obstacleTo(config, loading, false);
  if (obstacle) return { detail, failure: obstacle };
  const warning = (await obstacleTo(config, loading, true)) ?? undefined;
  const finding = tries ? trial(context, config, signal) : inspect(context, config, signal).then(() => ({}));
  return { detail, warning, ...(await finding.catch((error: unknown) => ({ failure: problemOf(error) }))) };
}

export async function examineNode(
  context: Context,
  options: { timeoutSeconds: number; tryRunner?: boolean; only?: "mailbox" | "runners" },
  signal: AbortSignal,
): Promise<DoctorReport> {
  const waitMs = options.timeoutSeconds * SECOND_MS;
  const view = (name: DoctorCheck["name"], finding?: Found): DoctorCheck => {
    const trouble = finding?.failure ?? finding?.warning;
    const status = finding?.failure ? "failed" : finding ? "ok" : "skipped";
    const remedy = finding?.cause && { remedy: explain(finding.cause, context.lang).remedy };
    return {
      name,
      status,
      detail: finding?.detail ?? null,
      durationMs: finding?.durationMs ?? null,
      problem: trouble ? { ...explain(trouble, context.lang), ...remedy } : null,
    };
  };
  // Every login below is one of the secrets.
  const failure = await secretsProblem(context);
  if (failure) return { ok: false, checks: [view("masterKey", { failure })] };
  const { store, lang } = context;
  const [account, { url }] = [await store.read(mailAccount.read), await store.read(readSettings)];
  const [checks, relays]: [DoctorCheck[], RelayAccount[]] = [[], await store.read(readRelays)];
  const parts = {
    async mailbox() {
      if (!account)
        return checks.push(view("mailbox", url || relays.length > 0 ? undefined : { failure: problem("no_way_back") }));
      const { examineMail, MAIL_LINKS } = await import("../../channel/mail/doctor.js");
      const findings = await examineMail(context, account, waitMs, signal);
      return checks.push(...MAIL_LINKS.map((link) => view(link, findings[link])));
    },
    async channels() {
      for (const { channel } of relays) {
        const checking = loginOn(context, channel).then((login) => login && relayNamed(channel).check(login, signal));
        checks.push(view("channel", { detail: channel, failure: await checking.then(() => undefined, problemOf) }));
      }
    },
    async runners() {
      for (const config of await store.read(readRunners))
        checks.push(view("runner", await examineRunner(context, config, options.tryRunner ?? false, signal)));
    },
    async planners() {
      for (const planner of (await store.read(planners.read)) ?? [])
        checks.push(view("planner", await examinePlanner(context, planner, signal)));
    },
    async others() {
      for (const { name, problem } of await store.read(async (db) => failingPeers(db, await listPeers(db), lang)))
        checks.push({ name: "peer", status: "warning", detail: name, durationMs: null, problem });
      for (const { name, problem } of await store.read((db) => failingSchedules(db, lang)))
        checks.push({ name: "schedule", status: "warning", detail: name, durationMs: null, problem });
    },
  };
  for (const examine of options.only ? [parts[options.only]] : Object.values(parts)) await examine();
  return { ok: checks.every(({ status }) => status !== "failed"), checks };
}
