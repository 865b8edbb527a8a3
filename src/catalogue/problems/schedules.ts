const CRON_FORM = [
  'Give minute (0-59), hour (0-23), day (1-31), month (1-12) and weekday (0-7, or sun to sat), in quotes. "0 9 * * mon" is every Monday at nine.',
  '请依次写出分（0-59）、时（0-23）、日（1-31）、月（1-12）和星期（0-7，或 sun 到 sat），并加上引号。"0 9 * * mon" 表示每周一 9 点。',
] as const;

export const scheduleProblems = {
  schedule_unknown: {
    message: ['There is no schedule "{name}".', "没有名为“{name}”的定时任务。"],
    remedy: ['See "errandry schedule list".', "请用“errandry schedule list”查看。"],
  },
  schedule_exists: {
    message: ['There is a schedule "{name}" already.', "已有名为“{name}”的定时任务。"],
    remedy: ["Choose another name, or replace it with --replace.", "请换一个名称，或用 --replace 替换它。"],
  },
  schedules_too_many: {
    message: ["A node keeps at most {limit} schedules.", "一个节点最多保存 {limit} 个定时任务。"],
    remedy: [
      "Remove some, or let one workflow do the work of several with forEach.",
      "请删除一些，或用带 forEach 的一个工作流代替多个定时任务。",
    ],
  },
  schedule_times_unclear: {
    message: [
      "A schedule needs either a cron expression or an interval.",
      "定时任务需要 cron 表达式或固定间隔，二者取其一。",
    ],
    remedy: [
      'Give --cron "0 9 * * mon" or --every 2h, and not both.',
      '请在 --cron "0 9 * * mon" 和 --every 2h 这两种写法中选一种。',
    ],
  },
  schedule_work_unclear: {
    message: ["A schedule starts either one workflow or one task.", "定时任务启动的要么是一个工作流，要么是一个任务。"],
    remedy: [
      "Give --workflow FILE, or a task's text or --capability, and not both.",
      "请给出 --workflow 文件，或者给出任务内容或 --capability，二者取其一。",
    ],
  },
  only_for_task: {
    message: [
      "{name} is for a task, and this schedule starts a workflow.",
      "{name} 只适用于任务，而该定时任务启动的是工作流。",
    ],
    remedy: [
      "Leave it out. A workflow's steps say that themselves, or take it as a parameter.",
      "请去掉它。这类设置应写在工作流的步骤里，或作为参数传入。",
    ],
  },
  only_for_workflow: {
    message: [
      "{name} is for a workflow, and this schedule starts a task.",
      "{name} 只适用于工作流，而该定时任务启动的是任务。",
    ],
    remedy: ["Leave it out, or give --workflow FILE.", "请去掉它，或给出 --workflow 文件。"],
  },
  cron_invalid: {
    message: ['"{value}" is not a cron expression.', "“{value}”不是有效的 cron 表达式。"],
    remedy: CRON_FORM,
  },
  cron_part_invalid: { message: ['Mend "{part}".', "请修改其中的“{part}”。"], remedy: CRON_FORM },
  cron_never_fires: {
    message: ['No date fits "{value}", so it would never fire.', "没有任何日期符合“{value}”，它永远不会触发。"],
    remedy: [
      "Check its day against its month. L as the day means a month's last.",
      "请核对其中的日和月。日写成 L 表示当月最后一天。",
    ],
  },
  interval_invalid: {
    message: ['"{value}" is not a usable interval.', "“{value}”不是可用的间隔。"],
    remedy: [
      "Give one such as 30s, 15m, 2h or 7d, from 1s to 366d. For weekdays or months, use --cron.",
      "请填写 30s、15m、2h、7d 这样的间隔，范围为 1s 到 366d。按星期或月份安排请用 --cron。",
    ],
  },
  zone_invalid: {
    message: ['"{value}" does not name one time zone.', "“{value}”不是明确的时区名称。"],
    remedy: [
      "Give an IANA name, such as Asia/Shanghai for Beijing time, Europe/London or UTC, and no abbreviation or offset.",
      "请填写 IANA 时区名，如 Asia/Shanghai（北京时间）、Europe/London 或 UTC，不要用缩写或时差。",
    ],
  },
  zone_unnamed: {
    message: ["This machine's time zone has no name.", "无法确定本机时区的名称。"],
    remedy: ["Set TZ to an IANA name, such as Asia/Kolkata.", "请把 TZ 设为 IANA 时区名，如 Asia/Kolkata。"],
  },
  zone_needs_cron: {
    message: ["An interval counts from now, so it takes no time zone.", "固定间隔从现在起算，不需要时区。"],
    remedy: [
      'Leave --tz out, or for a time of day give --cron, such as "0 9 * * *".',
      '请去掉 --tz；如需在每天的固定时刻启动，请用 --cron，如 "0 9 * * *"。',
    ],
  },
  deadline_not_duration: {
    message: [
      'A schedule\'s deadline counts from each start, and "{value}" is no length of time.',
      "定时任务的截止时间从每次启动起算，而“{value}”不是一段时长。",
    ],
    remedy: ["Give a duration such as 30m, 2h or 3d.", "请填写 30m、2h、3d 这样的时长。"],
  },
  schedule_not_served: {
    message: [
      "Nothing is serving this node, so no time will fire by itself.",
      "节点当前没有运行，到点也不会自动启动。",
    ],
    remedy: [
      'Run "errandry serve", or keep it running with "errandry service install".',
      "请运行“errandry serve”，或用“errandry service install”让它常驻。",
    ],
  },
  schedule_clock_behind: {
    message: [
      "The clock has gone back from {time}, and the times that this schedule has had do not fire again.",
      "时钟已从 {time} 回拨，该定时任务已经处理过的时间不会再次触发。",
    ],
    remedy: [
      "Check the clock. If it is right now and you cannot wait, remove the schedule and add it again.",
      "请检查时钟。如果现在的时间是对的，又不想等待，可删除该定时任务后重新添加。",
    ],
  },
  schedule_overlaps: {
    message: ["{id}, which this schedule started earlier, has not ended.", "该定时任务此前启动的 {id} 尚未结束。"],
    remedy: ["Both go on. Cancel one if you do not want both.", "两者会同时进行。如不需要，请取消其中一个。"],
  },
  in_schedule: {
    message: ["Schedule {name} could not start. ", "定时任务 {name} 未能启动。"],
    remedy: [
      'It tries again at its next time, or now with "errandry schedule run {name}".',
      "它会在下一个时间再试，也可用“errandry schedule run {name}”立即启动。",
    ],
  },
} as const;
