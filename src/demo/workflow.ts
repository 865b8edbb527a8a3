// The demo's second part: one instruction becomes a report, through a guest on HTTP and a guest on mail.

import { readFile } from "node:fs/promises";
import type { Node } from "../api/node.js";
import { inPackage } from "../base/paths.js";
import { EXIT } from "../cli/shell.js";
import * as screens from "../screen/index.js";
import { explorer } from "./guests/explorer.js";
import { guestOf } from "./guests/guest.js";
import { strategist } from "./guests/strategist.js";
import type { Stage, Suggestion } from "./stage.js";

export const PLATFORM = "platform@demo.test";
export const STRATEGIST = "strategist@demo.test";

const example = (name: string): string => inPackage(`examples/intelligence/${name}`);

async function setUp(stage: Stage): Promise<Node> {
  const { mail, model, signal } = stage;
  const platform = await stage.node("platform", { name: "Platform" });
  const [onHttp, onMail] = [
    await stage.node("explorer", { name: "Explorer", provider: guestOf(explorer([example("library")]), model) }),
    await stage.node("strategist", { name: "Strategist", provider: guestOf(strategist, model) }),
  ];
  await platform.setMail(mail.mailbox(PLATFORM).account);
  await onMail.setMail(mail.mailbox(STRATEGIST).account);
  stage.keep(onMail.run({ signal }));
  for (const node of [platform, onHttp]) await node.config.set("url", await stage.serve(node));
  const { agentId: id, url } = await platform.status();
  await onHttp.peers.addCaller({ id, dialect: "bossagents", origins: [url ?? ""] });
  await onMail.peers.addCaller({ id, dialect: "bossagents", address: PLATFORM, allowUnsigned: true });
  for (const [node, file] of [
    [onHttp, "explorer.json"],
    [onMail, "strategist.json"],
  ] as const) {
    await node.capabilities.add(await readFile(example(file), "utf8"));
    await platform.peers.add(await node.card({ dialect: "bossagents" }));
  }
  await platform.peers.set("Explorer", { credential: (await onHttp.peers.issueKey(id)).key });
  await platform.templates.add(await readFile(example("workflow.yaml"), "utf8"));
  return platform;
}

export async function showWorkflow(stage: Stage): Promise<Suggestion[]> {
  const { shell, signal } = stage;
  const { workflows } = await setUp(stage);
  const instruction = shell.say("demoInstruction");
  const plan = await workflows.ask(instruction, { deadline: "10m" });
  shell.log(
    `\n${screens.paragraphs(shell.say("demoGuests"), `errandry ask "${instruction}"`, screens.planScreen(shell, plan))}\n`,
  );
  const { runId } = await plan.start();
  const run = await workflows.wait(runId, {
    signal,
    onEvent: (event) => shell.log(screens.eventLine(event, event.stepId ?? "")),
  });
  if (run.status !== "completed" || run.partial) shell.exitCode = EXIT.failed;
  const [report, text] = [await workflows.report(runId), await workflows.render(runId)];
  await shell.print({ run, report }, () => `\n${text.trimEnd()}`);
  return [
    ["platform", `ask --wait "${shell.say("demoOtherInstruction")}"`],
    ["platform", `workflow report ${runId} --out report.html`],
    ["platform", `audit list --run ${runId}`],
  ];
}
