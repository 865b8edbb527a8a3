// Checks a new schedule's work as a dry run would, and keeps all that it takes to start it.

import { basename } from "node:path";
import { fail, type Problem } from "../../base/error.js";
import { checkLabel } from "../../base/names.js";
import { parseDurationMs } from "../../base/time.js";
import { parseAmount } from "../../billing/amount.js";
import { checkCustomer } from "../../customer/queries.js";
import { keepSchedule, type NewSchedule, scheduleFor } from "../../engine/schedule/schedules.js";
import { tryOrder } from "../../engine/schedule/start.js";
import { namedPeer } from "../../engine/task/choose.js";
import type { UnitOfWork } from "../../engine/unit.js";
import { packFiles } from "../../file/files.js";
import type { Context } from "../../runtime/context.js";
import { withFileTexts } from "../../runtime/file-texts.js";
import { plainDuration, readTiming } from "../../schedule/timing.js";
import type { TaskWork, WorkflowWork } from "../../schedule/types.js";
import { titleOf } from "../../task/task.js";
import { viewSchedule } from "../../view/schedule.js";
import type { ScheduleView } from "../../view/shapes/index.js";
import { templates } from "../../workflow/queries.js";
import type { Checked } from "../input.js";
import { confirmOwner } from "../owner.js";
import { ORDER, orderOf } from "../tasks/delegate.js";
import { type NEW_SCHEDULE, OF_TASK, OF_WORKFLOW } from "./fields.js";

type Given = Checked<typeof NEW_SCHEDULE>;
type Keep = (
  unit: UnitOfWork,
  what: Omit<NewSchedule, "name" | "timing">,
  warnings: Problem[],
) => Promise<ScheduleView>;

/** A field of the other kind of work would be dropped without a word, so it is refused. */
function kindOf(given: Given): "workflow" | "task" {
  const has = (name: string): boolean => ![undefined, null, false].includes(given[name as keyof Given] as undefined);
  const sources = ["workflow", "template"].filter(has).length;
  if (sources > 1 || (sources === 0 && !["description", "capability", "input"].some(has)))
    fail("schedule_work_unclear");
  const name = Object.keys(sources > 0 ? OF_TASK : OF_WORKFLOW).find(has);
  if (name) fail(sources > 0 ? "only_for_task" : "only_for_workflow", { name });
  return sources > 0 ? "workflow" : "task";
}

function readDeadline(value: string): string {
  const duration = plainDuration(value);
  return parseDurationMs(duration) ? duration : fail("deadline_not_duration", { value });
}

async function textOf({ store }: Context, { workflow, template: name }: Given): Promise<string> {
  if (name === undefined) return typeof workflow === "string" ? workflow : JSON.stringify(workflow, null, 2);
  const found = (await store.read(templates.read))?.find((each) => each.name === name);
  return found?.text ?? fail("template_unknown", { name });
}

async function addWorkflow(context: Context, given: Given, keep: Keep): Promise<ScheduleView> {
  const { draft } = await import("../workflows/launch.js");
  const { budget, deadline = null, manual = null } = given;
  const options = { ...given, file: given.file ?? given.template };
  const { plan, source } = await draft(context, await textOf(context, given), "file", options);
  const { workflow, customerId, warnings } = plan;
  const { text, file, parameters } = source;
  const { files, blobs } = packFiles(given.files ?? []);
  const budgetMicros = budget === undefined ? null : parseAmount(budget);
  const work: WorkflowWork = { kind: "workflow", text, file, parameters, files, budgetMicros, deadline, manual };
  const title = titleOf(workflow.name ?? workflow.request ?? basename(file));
  return context.engine.run(keep, { customerId, title, work, blobs }, warnings);
}

async function addTask(context: Context, given: Given, keep: Keep): Promise<ScheduleView> {
  const order = await orderOf(context, {
    ...given,
    outputFormat: ORDER.outputFormat.schema.parse(given.outputFormat),
    priority: ORDER.priority.schema.parse(given.priority),
    budget: ORDER.budget.schema.parse(given.budget),
  });
  const { to, brief, blobs, priority, retry, review, allowsSubtasks, budgetMicros } = order;
  const terms = { brief, priority, retry, review, allowsSubtasks, budgetMicros, deadline: given.deadline ?? null };
  return withFileTexts(context, order, context.isRemote, (placed) =>
    context.engine.run(async (unit) => {
      const warnings = await tryOrder(unit, placed);
      const customerId = given.customer === undefined ? null : await checkCustomer(unit.db, given.customer);
      const named = to === null ? null : await namedPeer(unit, to, customerId);
      const work: TaskWork = {
        kind: "task",
        ...terms,
        peer: named && { id: named.id, name: named.name },
        context: { ...order.context, customerId },
        cameWithToken: context.isRemote,
      };
      return keep(
        unit,
        { customerId, title: titleOf(brief.title || (brief.capability ?? named?.name ?? "")), work, blobs },
        warnings,
      );
    }),
  );
}

export async function add(context: Context, given: Given): Promise<ScheduleView> {
  const [name, timing, kind] = [checkLabel(given.name), readTiming(given, context.world.nowMs()), kindOf(given)];
  const deadline = given.deadline === undefined ? undefined : readDeadline(given.deadline);
  // One task spends what is there. A schedule also spends each later top-up, long after anyone is watching.
  if (!given.dryRun) await confirmOwner(context, "schedule add");
  const keep: Keep = async (unit, what, warnings) => {
    const wanted = { ...what, name, timing };
    const schedule = await scheduleFor(unit, wanted, given.replace ?? false);
    if (!given.dryRun) await keepSchedule(unit, schedule, wanted);
    return viewSchedule(unit.db, schedule, what.work, context.lang, unit.nowMs, warnings);
  };
  return (kind === "workflow" ? addWorkflow : addTask)(context, { ...given, deadline }, keep);
}
