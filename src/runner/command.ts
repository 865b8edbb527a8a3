// Runs the owner's program: the job as JSON on its standard input, the answer on its standard output.

import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import { fail } from "../base/error.js";
import { isObject, type JsonLimits, parseJson, tryParseJson } from "../base/json/json.js";
import { checkKeyRoute, REDACTED } from "../base/names.js";
import { proxyEnv, proxySecrets } from "../base/net/proxy.js";
import { decodeText, withoutSecrets } from "../base/text.js";
import { execute, inheritedEnv } from "../sandbox/execute.js";
import { inRunFolder } from "../sandbox/folder.js";
import type { Ceilings, Env } from "../sandbox/types.js";
import type { ProgramConfig } from "../settings/types.js";
import { type Answer, isAnswer, isDelivery } from "./answer.js";
import { collectOutputFiles, writeHistoryFiles, writeInputFiles } from "./files.js";
import type { MeterAccess, Upstream } from "./meter/meter.js";
import { policyOf, reachOf } from "./reach.js";
import type { RunLimits, Runner, Work } from "./runner.js";

const ABSOLUTE_PATH = /(?<![\w:/.-])(file:\/\/|[A-Za-z]:)?([\\/][^\s\\/'"`:,;)]+){2,}/g;

export function upstreamOf({ meter, allowHttp }: ProgramConfig, key: string | null): Upstream | null {
  if (!meter) return null;
  checkKeyRoute(meter, key, allowHttp);
  return { baseUrl: meter, key };
}

export function ceilingsOf(limits: RunLimits): Ceilings {
  return { ...limits, maxOutputBytes: limits.maxMessageBytes };
}

/** The variables by which the SDKs of OpenAI and Anthropic find their server. */
export function meterEnv(meter: MeterAccess | null): Env {
  if (!meter) return {};
  const { origin, key } = meter;
  return { OPENAI_BASE_URL: `${origin}/v1`, OPENAI_API_KEY: key, ANTHROPIC_BASE_URL: origin, ANTHROPIC_API_KEY: key };
}

/** A program that can reach only its meter has no use for a proxy, nor for its password. */
export function networkEnv({ network, sandbox }: ProgramConfig, meter: MeterAccess | null): Env {
  return meter && !network && sandbox !== false ? {} : proxyEnv();
}

function answerIn(output: string, limits: JsonLimits): Exclude<Answer, string> {
  // What starts as an answer and does not parse is a broken answer. As plain text it would be sent and billed.
  const opensAnswer = /^\s*\{\s*"(result|usage|error|reject|question)"\s*:/.test(output);
  const value = opensAnswer ? parseJson(output, limits) : tryParseJson(output, limits);
  return isAnswer(value) ? (value as Exclude<Answer, string>) : { result: output.replace(/\r?\n$/, "") };
}

/** A program that passes an exception on as its error would tell the requester of this machine. */
function redacted(answer: object, env: Env, paths: string[]): Answer {
  const secrets = [...Object.values(env).filter((each) => each !== undefined), ...proxySecrets()];
  const withoutLocalDetails = (text: string): string =>
    paths.reduce((rest, path) => rest.replaceAll(path, REDACTED), withoutSecrets(text, secrets));
  const clean = (value: unknown): unknown =>
    typeof value === "string" ? withoutLocalDetails(value.replace(ABSOLUTE_PATH, REDACTED)) : value;
  const { error, reject, question } = answer as Record<string, unknown>;
  return {
    ...answer,
    error: isObject(error) ? { ...error, message: clean(error.message) } : clean(error),
    reject: clean(reject),
    // A question may well be about a path of the requester's.
    question: typeof question === "string" ? withoutLocalDetails(question) : question,
  } as Answer;
}

export function commandRunner(config: ProgramConfig, key: string | null, limits: RunLimits): Runner {
  const { program, args } = config;
  const upstream = upstreamOf(config, key);
  const reach = reachOf(config, limits.nodeFolder, upstream !== null);
  const work: Work = (job, signal, { meter, openPort }) =>
    inRunFolder(async (folder) => {
      const { url, key } = await openPort(limits);
      const env = { ...inheritedEnv(config.env), ...meterEnv(meter), ERRANDRY_TASK_URL: url, ERRANDRY_TASK_KEY: key };
      const history = job.history && (await writeHistoryFiles(folder.work, job.history));
      const input = `${JSON.stringify({ ...job, history, files: await writeInputFiles(folder.work, job.files) })}\n`;
      const policy = policyOf(config, reach, limits.nodeFolder, meter);
      const launch = { program, args, env: { ...networkEnv(config, meter), ...env }, input, folder, policy };
      const { status, stdout, stderr } = await execute(launch, ceilingsOf(limits), signal);
      if (status !== 0) fail("program_failed", { status, detail: withoutSecrets(stderr, proxySecrets()) });
      const answer = answerIn(decodeText(stdout), limits);
      const files = isDelivery(answer) && {
        files: await collectOutputFiles(folder.work, answer.files, limits.maxFileBytes),
      };
      const paths = [folder.root, program, ...args, homedir()].filter((each) => isAbsolute(each) && each.length > 3);
      return redacted({ ...answer, ...files }, env, paths);
    });
  return { work, upstream, reach, opensFiles: () => true };
}
