// The console's words for threads, progress, subtasks and cost trees.

export const threadConsole = {
  // Threads
  thread: ["Thread", "对话"],
  turn: ["Turn {number}", "第 {number} 次委托"],
  thisTurn: ["this task", "当前任务"],
  followsTurn: ["follows turn {number}", "接续第 {number} 次委托"],
  followsTask: ["Follows", "接续任务"],
  showEarlierTurns: ["Show earlier turns ({count})", "显示更早的 {count} 次委托"],
  turnDropped: ["Its text is no longer kept.", "内容已不再保留。"],
  replyTo: ["Reply to {peer}", "回复 {peer}"],
  yourReply: ["Your reply", "回复内容"],
  replySample: ["Such as: now make it shorter", "如：再短一些"],
  replyHint: [
    "It is a new task with its own budget and bill. The peer gets the earlier turns with it.",
    "回复是一个新任务，预算和账单单独计算；对方会同时得到此前的对话。",
  ],
  replyBranches: [
    "A reply here goes on from this task, not from the later turns.",
    "在这里回复会接续当前任务，而不是后面的委托。",
  ],
  openLatestTurn: ["Open the latest turn", "查看最新的委托"],
  sendReply: ["Send the reply", "发送回复"],

  // Progress
  latestProgress: ["Progress", "进度"],
  reportProgress: ["Report progress", "报告进度"],
  howItGoes: ["How is it going?", "进展如何？"],
  progressHint: ["A few words for the requester. They are never mailed.", "用一句话告诉委托方。进度不会通过邮件发送。"],

  // Subtasks
  allowSubtasks: ["Allow subtasks", "允许转包"],
  allowSubtasksHint: [
    "The provider may hire other agents within this budget, and they may be sent your text and files.",
    "承接方可以在这笔预算内雇用其他智能体，你的任务内容和文件可能会发给它们。",
  ],
  subtasks: ["Subtasks", "转包"],
  subtasksAllowed: ["Allowed", "允许"],
  subtasksToSend: [
    "Allowed: the provider may hire other agents within the budget, and they may be sent this task.",
    "允许：承接方可以在预算内雇用其他智能体，任务内容可能会发给它们。",
  ],
  subtasksToTake: [
    'Allowed: your runner may hire the peers that you have marked "may be hired".',
    "允许：你的执行器可以雇用你设为“可被雇用”的协作方。",
  ],
  subtaskOf: ["Subtask of", "上级任务"],
  aSubtask: ["subtask", "子任务"],
  subcontract: ["May be hired", "可被雇用"],
  subcontractHint: [
    "Where a requester allows subtasks, your runner may pass it a part of the task. You pay it, and add that to your bill.",
    "委托方允许转包时，你的执行器可以把部分工作交给它。费用由你先垫付，再按原价计入账单。",
  ],
  subcontracted: ["Subcontracted", "转包费用"],

  // Cost trees
  costTree: ["Cost tree", "费用树"],
  costTreeHint: [
    "In AgentToken. An agent's amount includes what it has paid on signed bills.",
    "单位为 AgentToken，每个智能体的金额都包含它按签名账单付给下级的费用。",
  ],
  treeTokens: ["{count} tokens", "{count} 个 Token"],
  treeKey: ["key {fingerprint}", "密钥 {fingerprint}"],
  hirersWord: ["hirer's word", "雇用方自报"],
  hirersWordHint: [
    'An amount marked "hirer\'s word" has no signed bill behind it.',
    "标有“雇用方自报”的金额没有签名账单可供核对。",
  ],
} as const;
