// Schedules. Their times are shown in their own zones.

import { asText } from "../base/json/json.js";
import { zonedIso } from "../schedule/zone.js";
import type { ScheduleEntry, ScheduleLine, ScheduleView } from "../view/shapes/index.js";
import { explained, facts, list, paragraphs, section, shortId, table } from "./layout.js";
import type { Wording } from "./wording.js";

/** The weekday shows at a glance whether a cron expression says what was meant. */
function timeIn(words: Wording, time: string, timeZone: string): string {
  const weekday = new Date(time).toLocaleDateString(words.lang, { timeZone, weekday: "short" });
  return `${zonedIso(Date.parse(time), timeZone)} ${weekday}`;
}

function timesOf(words: Wording, { cron, every }: ScheduleLine): string {
  return cron ?? words.say("everyInterval", { interval: every ?? "" });
}

function outcomeOf(words: Wording, { outcome, status }: ScheduleEntry): string {
  return outcome === "started" && status ? words.word(status) : words.say(`time_${outcome}`);
}

function detailsOf(words: Wording, entry: ScheduleEntry, zone: string): string {
  const { outcome, dueAt, lastDueAt, count, missed, runId, taskId, problem } = entry;
  const id = runId ?? shortId(taskId);
  return [
    outcome === "skipped" ? words.say("stillUnderWay", { id }) : id,
    dueAt === null && words.say("startedByHand"),
    count > 1 && lastDueAt && words.say("timesInARow", { count, time: zonedIso(Date.parse(lastDueAt), zone) }),
    missed > 0 && words.say("timesMissed", { count: missed }),
    problem?.message,
  ]
    .filter(Boolean)
    .join("  ");
}

export function scheduleList(words: Wording, schedules: ScheduleLine[]): string {
  const rows = schedules.map((each) => ({
    name: each.name,
    status: words.say(`schedule_${each.status}`),
    scheduleTimes: timesOf(words, each),
    timeZone: each.tz,
    nextTime: each.nextAt ? timeIn(words, each.nextAt, each.tz) : "-",
    lastTime: each.last ? outcomeOf(words, each.last) : "-",
    title: each.title,
  }));
  const failures = schedules.map(({ name, problem }) => section(name, explained(problem)));
  return paragraphs(list(words, rows) || words.say("noSchedules"), ...failures);
}

export function scheduleState(words: Wording, { name, nextAt, tz }: ScheduleLine): string {
  return nextAt === null
    ? words.say("scheduleIsPaused", { name })
    : words.say("scheduleGoesOn", { name, time: timeIn(words, nextAt, tz), zone: tz });
}

export function scheduleScreen(words: Wording, schedule: ScheduleView): string {
  const { name, tz, workflow, task, budget, nextTimes } = schedule;
  const history = schedule.history.map((entry) => [
    timeIn(words, entry.dueAt ?? entry.at, tz),
    outcomeOf(words, entry),
    detailsOf(words, entry, tz),
  ]);
  return paragraphs(
    facts(words, {
      name,
      status: words.say(`schedule_${schedule.status}`),
      scheduleTimes: timesOf(words, schedule),
      timeZone: tz,
      title: schedule.title,
      scheduledWorkflow: workflow?.file,
      scheduledParameters: workflow && Object.keys(workflow.parameters).length > 0 ? asText(workflow.parameters) : null,
      peer: task?.peerName,
      capability: task?.capability,
      input: task && task.input !== null ? asText(task.input) : null,
      files: schedule.files.map((file) => file.name).join(", "),
      customer: schedule.customerId,
      budget: budget && `${budget} AgentToken`,
      deadline: schedule.deadline,
    }),
    task && task.description !== schedule.title && section(words.say("task"), task.description),
    section(words.say("requirements"), task?.requirements.join("\n")),
    section(words.say("lastStartFailed"), explained(schedule.problem)),
    section(words.say("nextTimes"), nextTimes.map((time) => timeIn(words, time, tz)).join("\n")),
    section(words.say("scheduleHistory"), table(history)),
    schedule.status === "paused" && scheduleState(words, schedule),
  );
}
