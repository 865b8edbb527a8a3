// The words of schedules.

export const scheduleHelp = {} as const;

export const scheduleScreens = {} as const;

export const scheduleNotes = {
  schedule_fired: ["Schedule {schedule} has started {id}.", "定时任务 {schedule} 已启动 {id}。"],
  schedule_skipped: [
    "Schedule {schedule} skipped a time, since {id} has not ended.",
    "{id} 尚未结束，定时任务 {schedule} 跳过了这一次。",
  ],
  schedule_failed: [
    "Schedule {schedule} could not start its work. {trouble}",
    "定时任务 {schedule} 未能启动。{trouble}",
  ],
} as const;

export const scheduleActions = {} as const;

export const scheduleConsole = { schedules: ["Schedules", "定时任务"] } as const;
