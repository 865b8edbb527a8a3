// The words of schedules.

export const scheduleHelp = {
  schedule: ["start a workflow or a task at set times", "定时启动工作流或任务"],
  scheduleAdd: ["add a schedule, for a workflow or for one task", "添加定时任务，可启动工作流或单个任务"],
  scheduleList: ["list the schedules, with their next times", "列出定时任务及其下次时间"],
  scheduleShow: ["show a schedule, its next times and its history", "查看定时任务、接下来的时间和历史记录"],
  schedulePause: ["stop a schedule's times until it is resumed", "暂停定时任务，直到恢复为止"],
  scheduleResume: ["let a schedule go on from its next time", "恢复定时任务，从下一个时间开始"],
  scheduleRun: ["start a schedule's work now, and leave its times alone", "立即启动一次，不影响原定时间"],
  scheduleRemove: ["remove a schedule; what it has started goes on", "删除定时任务；已启动的运行或任务不受影响"],
  scheduleCron: [
    'minute, hour, day, month and weekday, such as "0 9 * * mon"; a sixth field in front is the second',
    '依次为分、时、日、月、星期，如 "0 9 * * mon"；写六段时第一段为秒',
  ],
  scheduleZone: [
    "the cron expression's time zone, such as Asia/Shanghai (default: this machine's)",
    "cron 表达式的时区，如 Asia/Shanghai（默认为本机时区）",
  ],
  scheduleEvery: [
    "an interval in place of a cron expression: 30s, 15m, 2h or 7d",
    "用固定间隔代替 cron 表达式：30s、15m、2h 或 7d",
  ],
  scheduleWorkflow: [
    "a YAML or JSON file, or a template's name; its text is kept as it is now",
    "YAML 或 JSON 文件，或模板名称；保存的是它此刻的内容",
  ],
  scheduleInput: [
    "a workflow's parameters, or a task's data: JSON, or @FILE",
    "工作流的参数或任务的数据：JSON，或 @JSON 文件",
  ],
  scheduleFile: [
    "a file to send each time, kept as it is now; repeat for more",
    "每次附带的文件，保存的是它此刻的内容；可重复",
  ],
  scheduleCustomer: ["the customer whose runs or tasks they are", "这些运行或任务所属的客户"],
  scheduleBudget: ["for each run or task, in AgentToken", "每次运行或任务的预算，单位 AgentToken"],
  scheduleDeadline: ["how long each run or task may take, such as 2h", "每次运行或任务的时限，如 2h"],
  scheduleReplace: ["replace the schedule of this name, and keep its history", "替换同名的定时任务，保留其历史记录"],
  scheduleDry: ["check it and show its next times, and keep nothing", "只检查并显示接下来的时间，不保存"],
  scheduleWait: ["wait for the report or the result", "等待报告或结果"],
} as const;

/** What the command line and the console share. */
const scheduleLabels = {
  scheduleTimes: ["When", "时间安排"],
  timeZone: ["Time zone", "时区"],
  nextTime: ["Next time", "下次时间"],
  nextTimes: ["Next times", "接下来的时间"],
  lastTime: ["Last time", "上次结果"],
  scheduleHistory: ["History", "历史记录"],
  scheduledWorkflow: ["Workflow", "工作流"],
  scheduledParameters: ["Parameters", "参数"],
  everyInterval: ["every {interval}", "每 {interval}"],
  schedule_active: ["active", "已启用"],
  schedule_paused: ["paused", "已暂停"],
  schedule_failing: ["failing", "出错"],
  time_started: ["started", "已启动"],
  time_skipped: ["skipped", "已跳过"],
  time_failed: ["not started", "未能启动"],
  stillUnderWay: ["{id} had not ended.", "{id} 当时尚未结束。"],
  startedByHand: ["Started by hand.", "手动启动。"],
  timesInARow: ["{count} times in a row, until {time}.", "连续 {count} 次，直到 {time}。"],
  timesMissed: ["Earlier times missed: {count}.", "此前错过 {count} 次。"],
} as const;

export const scheduleScreens = {
  ...scheduleLabels,
  failingSchedules: ["Failing schedules", "出错的定时任务"],
  check_schedule: ["Schedule", "定时任务"],
  lastStartFailed: ["Its last start failed", "上次启动失败"],
  noSchedules: [
    'No schedules. Add one with "errandry schedule add".',
    "还没有定时任务。可用“errandry schedule add”添加。",
  ],
  scheduleKeptCopy: [
    "The schedule has its own copy of each file, so editing or moving one changes nothing. To take up a change, add it again with --replace.",
    "定时任务保存了各文件的副本，之后修改或移动原文件不会影响它。如需更新，请加上 --replace 重新添加。",
  ],
  scheduleNotKept: ["This was a dry run, so nothing was kept.", "这只是试运行，没有保存任何内容。"],
  scheduleIsPaused: [
    '{name} is paused. Let it go on with "errandry schedule resume {name}".',
    "{name} 已暂停。可用“errandry schedule resume {name}”恢复。",
  ],
  scheduleGoesOn: ["The next time of {name} is {time} ({zone}).", "{name} 的下次时间为 {time}（{zone}）。"],
} as const;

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

export const scheduleActions = {
  schedule_added: ["Schedule added", "添加定时任务"],
  schedule_replaced: ["Schedule replaced", "替换定时任务"],
  schedule_paused: ["Schedule paused", "暂停定时任务"],
  schedule_resumed: ["Schedule resumed", "恢复定时任务"],
  schedule_removed: ["Schedule removed", "删除定时任务"],
  schedule_fired: ["Schedule started its work", "定时任务启动"],
  schedule_skipped: ["Schedule skipped a time", "定时任务跳过一次"],
  schedule_failed: ["Schedule could not start", "定时任务未能启动"],
  schedule_reset: ["Schedule reset to the clock", "定时任务按时钟重排"],
} as const;

export const scheduleConsole = {
  ...scheduleLabels,
  schedules: ["Schedules", "定时任务"],
  noSchedules: ["No schedules yet", "还没有定时任务"],
  noSchedulesHint: ["A schedule starts a workflow or a task at set times.", "定时任务会在设定的时间启动工作流或任务。"],
  addSchedule: ["Add a schedule", "添加定时任务"],
  scheduleNameHint: ["Letters, digits and . _ -", "可含汉字、字母、数字和 . _ -"],
  byCron: ["At set times", "按设定的时间"],
  byInterval: ["At an interval", "按固定间隔"],
  cronExpression: ["Cron expression", "cron 表达式"],
  cronHint: [
    "Minute, hour, day, month, weekday. 0 9 * * mon is every Monday at nine.",
    "依次为分、时、日、月、星期。0 9 * * mon 表示每周一 9 点。",
  ],
  scheduleInterval: ["Interval", "间隔"],
  scheduleStarts: ["It starts", "启动内容"],
  startsTask: ["One task", "单个任务"],
  startsFile: ["A workflow file", "工作流文件"],
  startsTemplate: ["The template {name}", "模板 {name}"],
  scheduleCopyHint: ["A copy is kept, so later edits change nothing.", "将保存一份副本，之后的修改不会影响它。"],
  replaceSchedule: ["Replace the schedule of this name", "替换同名的定时任务"],
  scheduleAdded: ["Open {name}", "查看 {name}"],
  scheduledWork: ["What it starts", "启动内容"],
  pauseSchedule: ["Pause", "暂停"],
  resumeSchedule: ["Resume", "恢复"],
  runSchedule: ["Run now", "立即运行"],
  runScheduleHint: ["It starts once now. Its times stay as they are.", "现在启动一次，原定时间不变。"],
  removeScheduleHint: [
    "Its work, its files and its history are deleted. What it has started goes on.",
    "将删除它的内容、文件和历史记录，已启动的运行或任务不受影响。",
  ],
  noTimesPaused: ["None while it is paused.", "暂停期间不会启动。"],
  noTimesYet: ["No time has come yet.", "还没有到过启动时间。"],
} as const;
