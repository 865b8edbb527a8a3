// What the list of schedules and a schedule's page share.

import type { ReactNode } from "react";
import type { ScheduleEntry, ScheduleLine } from "../../src/view/shapes/index.js";
import { linkTo, taskLink } from "../lib/location.js";
import { dateText, say } from "../lib/words.js";
import { Badge } from "../parts/basics.js";

/** Each takes the colour of a status that badges know. */
const LOOKS = { active: "ok", paused: "inactive", failing: "failing" };

export function StatusBadge({ of: { status } }: { of: ScheduleLine }): ReactNode {
  return <Badge value={LOOKS[status]}>{say(`schedule_${status}`)}</Badge>;
}

export function OutcomeBadge({ of: { outcome, status } }: { of: ScheduleEntry }): ReactNode {
  return status ? <Badge value={status} /> : <Badge value={outcome}>{say(`time_${outcome}`)}</Badge>;
}

export function timesOf({ cron, every, tz }: ScheduleLine): string {
  return cron === null ? say("everyInterval", { interval: every ?? "" }) : `${cron} (${tz})`;
}

/** In the schedule's zone, which it names, since the reader may be in another. */
export function zonedText(time: string, timeZone: string): string {
  const day = { weekday: "short", year: "numeric", month: "short", day: "numeric" } as const;
  return dateText(time, {
    ...day,
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    timeZone,
    timeZoneName: "short",
  });
}

export function linkOf({ runId, taskId }: Pick<ScheduleEntry, "runId" | "taskId">): string {
  return runId === null ? taskLink({ taskId: taskId ?? "", role: "requester" }) : linkTo(["workflows", runId]);
}
