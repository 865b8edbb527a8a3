// Schedules, which are the owner's. All that works out times is loaded on first use.

import { explain, problem } from "../../base/error.js";
import { checkCustomer } from "../../customer/queries.js";
import type { Context } from "../../runtime/context.js";
import { getSchedule, getWork, listSchedules } from "../../schedule/queries.js";
import type { ScheduleLine, ScheduleStart, ScheduleView } from "../../view/shapes/index.js";
import { ofCustomer, text } from "../fields.js";
import { operation } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { NEW_SCHEDULE } from "./fields.js";

const views = () => import("../../view/schedule.js");
const handlers = () => import("../../engine/schedule/schedules.js");

const BY_NAME = { input: { name: text }, args: ["name"] } as const;

async function show({ store, world, lang }: Context, name: string): Promise<ScheduleView> {
  const { viewSchedule } = await views();
  return store.read(async (db) => {
    const schedule = await getSchedule(db, name);
    return viewSchedule(db, schedule, await getWork(db, schedule.name), lang, world.nowMs());
  });
}

async function setPaused(context: Context, name: string, isPaused: boolean): Promise<ScheduleView> {
  await context.engine.run((await handlers()).setPaused, name, isPaused);
  return show(context, name);
}

export const scheduleOperations = {
  /**
   * Starts a workflow, or one task, at each time of `cron` or `every`. The work is checked now, and kept with its files.
   * Times fire while the node is served, or at a `sync`.
   *
   *     await node.schedules.add("weekly", { cron: "0 9 * * mon", tz: "Asia/Shanghai", workflow: text });
   */
  "schedules.add": operation({
    help: "scheduleAdd",
    input: NEW_SCHEDULE,
    args: ["name"],
    needsOptions: true,
    run: async (context, given): Promise<ScheduleView> => (await import("./add.js")).add(context, given),
    output: ({ schedule }) => schedule,
    http: { route: "POST /schedules", id: "addSchedule", status: 201 },
  }),

  /** By name. */
  "schedules.list": operation({
    help: "scheduleList",
    input: { customer: ofCustomer },
    async run({ store, world, lang }, { customer }): Promise<ScheduleLine[]> {
      const { viewScheduleLine } = await views();
      return store.read(async (db) => {
        const all = await listSchedules(
          db,
          customer === undefined ? {} : { customerId: await checkCustomer(db, customer) },
        );
        const lines: ScheduleLine[] = [];
        for (const schedule of all) lines.push(await viewScheduleLine(db, schedule, lang, world.nowMs()));
        return lines;
      });
    },
    output: ({ page, scheduleLine }) => page(scheduleLine),
    http: { route: "GET /schedules", id: "listSchedules", pagedBy: ({ name }) => name },
    cli: { usage: "schedule list", show: "scheduleList" },
    mcp: {
      tool: "schedules",
      description:
        "The work that this agent starts by itself at set times (定时任务): each schedule's next times, what became of its last one, and why it is failing if it is. Only the owner can add or change one.",
      takes: ["customer"],
    },
  }),

  /** With its work and its history. */
  "schedules.show": operation({
    help: "scheduleShow",
    ...BY_NAME,
    run: (context, { name }) => show(context, name),
    output: ({ schedule }) => schedule,
    http: { route: "GET /schedules/{name}", id: "showSchedule" },
    cli: { usage: "schedule show <name>", examples: ["weekly"], show: "scheduleScreen" },
  }),

  /** What it has started goes on. */
  "schedules.pause": operation({
    help: "schedulePause",
    ...BY_NAME,
    run: (context, { name }) => setPaused(context, name, true),
    output: ({ schedule }) => schedule,
    http: { route: "POST /schedules/{name}/pause", id: "pauseSchedule" },
    cli: { usage: "schedule pause <name>", examples: ["weekly"], show: "scheduleState" },
  }),

  /** From its next time on. Those that passed meanwhile are not made up for. */
  "schedules.resume": operation({
    help: "scheduleResume",
    ...BY_NAME,
    async run(context, { name }) {
      await confirmOwner(context, "schedule resume");
      return setPaused(context, name, false);
    },
    output: ({ schedule }) => schedule,
    http: { route: "POST /schedules/{name}/resume", id: "resumeSchedule" },
    cli: { usage: "schedule resume <name>", examples: ["weekly"], show: "scheduleState" },
  }),

  /** Starts its work now, even if it is paused or its last start has yet to end, and leaves its times alone. */
  "schedules.run": operation({
    help: "scheduleRun",
    ...BY_NAME,
    async run(context, given): Promise<ScheduleStart> {
      const { idsOf } = await views();
      const { name, started, open } = await (await import("../../runtime/schedules.js")).startNow(context, given.name);
      const warnings = open ? [explain(problem("schedule_overlaps", { id: open.id }), context.lang)] : [];
      return { name, ...idsOf(started), warnings };
    },
    output: ({ scheduleStart }) => scheduleStart,
    http: { route: "POST /schedules/{name}/run", id: "runSchedule", status: 201 },
  }),

  /** With its work, its files and its history. What it has started goes on. */
  "schedules.remove": operation({
    help: "scheduleRemove",
    ...BY_NAME,
    run: async ({ engine }, { name }) => ({ name: await engine.run((await handlers()).removeSchedule, name) }),
    output: ({ removedSchedule }) => removedSchedule,
    http: { route: "DELETE /schedules/{name}", id: "removeSchedule" },
    cli: {
      usage: "schedule remove <name>",
      examples: ["weekly"],
      show: (removed, _screens, wording) => wording.say("removed", removed),
    },
  }),
};
