// The words of a run's report.

export const reportHelp = {
  workflowReport: ["print a run's report, in the language of --lang", "输出运行报告，语言由 --lang 决定"],
  reportFormat: ["markdown, json or html (default: by the file's name)", "markdown、json 或 html（默认按文件名判断）"],
  reportOut: ["write it to this file", "写入这个文件"],
} as const;

export const reportWords = {
  byline: [
    "{runId} · {time} · took {took} · cost {paid} AgentToken",
    "{runId} · {time} · 耗时 {took} · 费用 {paid} AgentToken",
  ],
  request: ["Asked: {request}", "原始指令：{request}"],
  partial: ["This report is partial.", "本报告不完整，仅含部分结果。"],
  unfinished: ["This report is partial: the run has not ended.", "本报告不完整：运行尚未结束。"],
  gapFailed: ["Step {step} has no result from {agent}. {reason}", "步骤 {step} 未能从 {agent} 得到结果。{reason}"],
  gapUnsent: ["Step {step} was not sent. {reason}", "步骤 {step} 未能发出。{reason}"],
  gapCancelled: ["Step {step} was cancelled.", "步骤 {step} 已取消。"],
  gapOpen: ["Step {step} has not ended.", "步骤 {step} 尚未结束。"],
  gapNotRun: ["Step {step} was not run.", "步骤 {step} 没有执行。"],
  gapWithout: [
    "Step {step} was done without the output of {others}.",
    "步骤 {step} 是在缺少 {others} 的输出时完成的。",
  ],
  from: ["Source: {name} ({id})", "来源：{name}（{id}）"],
  fromOwner: ["Source: supplied by the owner", "来源：主人手动填入"],
  owner: ["the owner", "主人"],
  nothing: ["Nothing was found.", "没有相关内容。"],
  detail: ["{label}: {value}", "{label}：{value}"],
  details: [" ({details})", "（{details}）"],
  separator: ["; ", "；"],
  sources: ["Sources", "数据来源"],
  cited: ["Sources cited: {count}. Gathered on {date}.", "共引用 {count} 个信息源。数据采集时间：{date}。"],
  chain: ["The chain", "任务链"],
  step: ["Step", "步骤"],
  after: ["After", "依赖"],
  task: ["Task", "任务"],
  agent: ["Agent", "智能体"],
  status: ["Status", "状态"],
  took: ["Time", "耗时"],
  paid: ["Paid", "费用"],
  tokens: ["Tokens", "Token"],
  seconds: ["{seconds} s", "{seconds} 秒"],
  minutes: ["{minutes} min {seconds} s", "{minutes} 分 {seconds} 秒"],
  cost: [
    "Paid {paid} AgentToken of a budget of {budget}, with {held} still held. Tokens, as the agents report them: {tokens}.",
    "预算 {budget} AgentToken，已付 {paid}，仍冻结 {held}。各智能体自报的 Token 用量：{tokens}。",
  ],
} as const;

export const reportConsole = {} as const;
