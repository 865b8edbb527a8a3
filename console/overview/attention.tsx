// Whatever will not move, or will not work, until the owner does something.

import type { ReactNode } from "react";
import type { Place } from "../../src/catalogue/console-places.js";
import type { RunLine, StatusView, TaskLine } from "../../src/view/shapes/index.js";
import { ApprovalCards } from "../approvals/card.js";
import { useRead } from "../lib/api.js";
import { linkTo, taskLink } from "../lib/location.js";
import { say } from "../lib/words.js";
import { Notice } from "../parts/basics.js";
import { noWayBack } from "../peers/add.js";
import { titleOf } from "../tasks/table.js";
import { isManual } from "../tasks/task.js";
import { questionsIn } from "../workflows/steps.js";

const FEW = { limit: 3 };
/** Enough to find those among them that wait. */
const SOME = { limit: 50 };
const SHORT_TEXT = 200;

interface Matter {
  tone: "bad" | "warn";
  message: string;
  remedy?: string;
  link?: string;
  place?: Place;
}

function faultsOf(status: StatusView): Matter[] {
  const { serving, masterKeyProblem, runnerProblem, mail, channels, outbox, notices, peers, polledPeers } = status;
  const bad = (problems: (Omit<Matter, "tone"> | null | undefined)[], prefix: string = ""): Matter[] =>
    problems.flatMap((each) => (each ? { ...each, tone: "bad", message: prefix + each.message } : []));
  const noWorker = serving ? null : { message: say("noWorker"), remedy: say("noWorkerRemedy") };
  const chatProblems = channels.map(({ problem }) => problem);
  return [
    ...bad([masterKeyProblem, runnerProblem, noWorker, peers > 0 && peers === polledPeers ? null : noWayBack(status)]),
    ...bad([mail?.problem], say("mailBroken")),
    ...bad(chatProblems, say("chatBroken")),
    ...bad(outbox.problems.slice(0, FEW.limit), say("sendingBroken")),
    ...bad(notices.problems, say("noticesBroken")),
  ];
}

/** A question for the owner says more of a run than one for its customer. */
function questionOf({ runId, title, customerId, steps }: RunLine): Omit<Matter, "tone"> {
  const open = questionsIn(steps).map(({ question }) => question);
  const { to, text = "" } = open.find(({ to }) => to === "owner") ?? open[0] ?? {};
  return {
    message:
      to === "customer" ? say("runAsksCustomer", { title, customer: customerId ?? "" }) : say("runAsks", { title }),
    remedy: text.length > SHORT_TEXT ? `${text.slice(0, SHORT_TEXT)}…` : text,
    link: linkTo(["workflows", runId]),
  };
}

/** Undefined until all of it is known, so that "nothing" is never said too soon. */
function useMatters(status: StatusView): Matter[] | undefined {
  const unreadable = useRead("GET /messages", { unreadable: true, ...FEW }).data;
  const asking = useRead("GET /tasks", { role: "requester", waitingFor: "input", ...FEW }).data;
  const incoming = useRead("GET /tasks", { role: "provider", status: "open", ...SOME }).data;
  const runs = useRead("GET /runs", { status: "running", halted: true, ...FEW }).data;
  const askingRuns = useRead("GET /runs", { asking: true, ...FEW }).data;
  const checks = {
    ledger: useRead("GET /ledger/verification", {}).data,
    audit: useRead("GET /audit/verification", {}).data,
  };
  if (!unreadable || !asking || !incoming || !runs || !askingRuns) return undefined;
  const about = (task: TaskLine): { peer: string; task: string } => ({
    peer: task.counterpartyName,
    task: titleOf(task),
  });
  const manual = incoming.items.filter(
    ({ waitingFor, capability }) => waitingFor === null && isManual(status, capability),
  );
  const mayBeMore =
    incoming.next &&
    [null, ...status.capabilityRunners.map((runner) => runner.capability)].some((id) => isManual(status, id));
  const more = (isSo: unknown, message: string, link: string): Omit<Matter, "tone">[] =>
    isSo ? [{ message, link }] : [];
  const waiting = [
    ...unreadable.items.map(({ id, address, problem }) => ({
      message: say("unreadableFrom", { address: address ?? "?" }),
      remedy: problem?.message,
      link: linkTo(["messages", id]),
    })),
    ...askingRuns.items.map(questionOf),
    ...more(askingRuns.next, say("moreRunsAsk"), linkTo(["workflows"], { status: "unanswered" })),
    ...asking.items.map((task) => ({ message: say("questionWaits", about(task)), link: taskLink(task) })),
    ...more(asking.next, say("moreQuestions"), linkTo(["tasks"], { role: "requester", status: "input" })),
    ...manual.slice(0, FEW.limit).map((task) => ({ message: say("workWaits", about(task)), link: taskLink(task) })),
    ...more(
      manual.length > FEW.limit || mayBeMore,
      say("moreWork"),
      linkTo(["tasks"], { role: "provider", status: "open" }),
    ),
    ...status.failingPeers
      .slice(0, FEW.limit)
      .map(({ agentId, problem }) => ({ ...problem, link: linkTo(["peers", agentId]) })),
    ...status.failingSchedules
      .slice(0, FEW.limit)
      .map(({ name, problem }) => ({ ...problem, link: linkTo(["schedules", name]) })),
    ...runs.items.map(({ runId, title }) => ({
      message: say("runWaits", { title }),
      link: linkTo(["workflows", runId]),
    })),
  ];
  const broken = (["ledger", "audit"] as const).filter((journal) => checks[journal]?.ok === false);
  return [
    ...faultsOf(status),
    ...broken.map(
      (journal): Matter => ({
        tone: "bad",
        message: say("journalBroken", { journal: say(journal) }),
        link: linkTo([journal]),
      }),
    ),
    ...waiting.map((each): Matter => ({ tone: "warn", ...each })),
  ];
}

export function Attention({ status }: { status: StatusView }): ReactNode {
  const [matters, approvals] = [useMatters(status), useRead("GET /approvals", FEW).data];
  if (!matters || !approvals) return null;
  if (matters.length + approvals.items.length === 0)
    return <Notice of={{ message: say("nothingWaits") }} tone="good" />;
  return (
    <section className="stack">
      <h2>{say("needsYou")}</h2>
      {matters.map((matter) => (
        <Notice key={`${matter.link} ${matter.message}`} of={matter} tone={matter.tone}>
          {matter.link && (
            <a className="button" href={matter.link}>
              {say("open")}
            </a>
          )}
        </Notice>
      ))}
      <ApprovalCards of={approvals.items} brief />
      {approvals.next && <a href={linkTo(["approvals"])}>{say("allApprovals", { count: status.approvals })}</a>}
    </section>
  );
}
