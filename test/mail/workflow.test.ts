// The competitor-intelligence scenario by the command line alone: the explorer on HTTP, the strategist on real mail.

import { rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { operator, user } from "../support/cli.js";
import { eventually, freePort } from "../support/scratch.js";
import { ALICE, BOB, startLab } from "./lab.js";

const INSTRUCTION = "帮我分析一下工业数字孪生平台这个赛道，看看主要竞品在做什么，给我一份分析报告";
const example = (name) => resolve("examples/intelligence", name);

/** Each guest's runner waits while a file named after its job's capability lies in the host's folder. */
async function scenario() {
  const lab = await startLab();
  const env = { NODE_EXTRA_CA_CERTS: lab.ca };
  const [host, explorer, strategist] = await Promise.all([
    operator(env),
    user("Explorer", { init: ["--url", `http://127.0.0.1:${await freePort()}`] }),
    user("Strategist", { env }),
  ]);
  const [{ agentId, url }] = await Promise.all([
    host.json(["status"]),
    host.setMail(lab.account(ALICE)),
    strategist.setMail(lab.account(BOB)),
  ]);
  const gate = `job=$(cat); for c in '${host.folder}'/*-*; do while [ -f "$c" ] && echo "$job" | grep -q "\\"capability\\":\\"\${c##*/}"; do sleep 0.1; done; done; printf %s "$job" | "$@"`;
  const setUp = async (guest, name, ...caller) => {
    await guest.json(["capability", "add", example(`${name}.json`)]);
    await guest.json([
      "runner",
      "set",
      "command",
      "--read",
      host.folder,
      "--",
      "sh",
      "-c",
      gate,
      "gate",
      process.execPath,
      example(`${name}.mjs`),
    ]);
    await guest.json(["peer", "add", "--id", agentId, "--dialect", "bossagents", ...caller]);
    await host.json(["peer", "add", "-"], {
      input: JSON.stringify(await guest.json(["card", "--dialect", "bossagents"])),
    });
  };
  await Promise.all([
    setUp(explorer, "explorer", "--origin", url),
    setUp(strategist, "strategist", "--address", ALICE, "--allow-unsigned"),
  ]);
  await host.json(["peer", "set", "Explorer", "--credential-stdin"], {
    input: (await explorer.json(["peer", "key", agentId])).key,
  });
  const [serving] = await Promise.all([
    strategist.serve("--port", "0"),
    explorer.serve(),
    host.json(["template", "add", example("workflow.yaml")]),
  ]);
  return { host, explorer, strategist, serving };
}

test("the instruction gives a report with five sections and a whole audit trail; with the strategist down, a partial one", async () => {
  const { host, strategist, serving } = await scenario();
  const run = await host.json(["ask", INSTRUCTION, "--wait"]);
  expect(run).toMatchObject({ status: "completed", partial: false });
  const { stdout: report } = await host.run(["workflow", "report", run.runId, "--lang", "zh"]);
  expect(report.match(/(?<=^## ).*/gm)).toEqual([
    "一、赛道概况",
    "二、主要竞品分析",
    "三、趋势洞察",
    "四、战略建议",
    "五、数据来源",
  ]);
  expect(report).toMatch(
    /^# 工业数字孪生平台赛道竞争态势分析报告.*来源：Explorer.*来源：Strategist.*差异化定位.*共引用 6 个信息源/s,
  );
  const log = (await host.json(["audit", "list", "--run", run.runId])).reverse();
  const trail = log.filter(({ action }) => /^(workflow_|step_|task_(dispatched|completed))/.test(action));
  const of = (step, channel) => [
    `step_started ${step}`,
    `task_dispatched ${step} ${channel}`,
    `task_completed ${step} ${channel}`,
    `step_completed ${step}`,
  ];
  expect(
    trail.map(({ action, details, channel }) =>
      [action, details.step, /^task/.test(action) && channel].filter(Boolean).join(" "),
    ),
  ).toEqual([
    ...[
      "workflow_started",
      ...of("intelligence", "http"),
      ...of("trends", "http"),
      ...of("strategy", "mail"),
      "workflow_completed",
    ],
  ]);

  await serving.stop();
  await strategist.json(["config", "set", "responseTimeoutSeconds", "1"]);
  await host.json(["peer", "add", "-"], {
    input: JSON.stringify(await strategist.json(["card", "--dialect", "bossagents"])),
  });
  const { code, stdout: partial } = await host.run(["ask", INSTRUCTION, "--wait", "--lang", "zh"]);
  expect([code, partial]).toEqual([
    0,
    expect.stringMatching(/本报告不完整.*未能从 Strategist 得到结果.*砚池孪生.*四、战略建议\n\n> /s),
  ]);
}, 240_000);

test("with the host killed at each step in turn, the run completes, and each result is applied once", async () => {
  const { host, explorer, strategist } = await scenario();
  const steps = { "web-intelligence": explorer, "trend-analysis": explorer, "strategy-analysis": strategist };
  for (const capability of Object.keys(steps)) writeFileSync(join(host.folder, capability), "");
  let serving = await host.serve();
  const { runId } = await host.json(["ask", INSTRUCTION]);
  for (const [capability, guest] of Object.entries(steps)) {
    const reaches = (status) =>
      eventually(async () => expect((await guest.json(["task", "list"]))[0]).toMatchObject({ capability, status }));
    await reaches("running");
    await serving.stop("SIGKILL");
    rmSync(join(host.folder, capability));
    await reaches("completed");
    serving = await host.serve();
  }
  const run = await host.json(["workflow", "wait", runId]);
  expect([run.status, run.partial, run.tasks.length]).toEqual(["completed", false, 3]);
  const applied = await host.json(["audit", "list", "--run", runId, "--action", "step_completed"]);
  expect(applied.map(({ details }) => details.step)).toEqual(["strategy", "trends", "intelligence"]);
  const done = (await Promise.all([explorer, strategist].map((guest) => guest.json(["task", "list"])))).flat();
  expect(done.map(({ attempt }) => attempt)).toEqual([1, 1, 1]);
}, 240_000);
