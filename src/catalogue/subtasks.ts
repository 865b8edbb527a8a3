// The words of conversations, progress, subtasks and cost trees.

export const subtaskNotes = {
  progress: ["Progress: {reason}", "进度：{reason}"],
  history_shortened: [
    "Not all of the earlier tasks' text goes with it: the budget is too small, or the text is no longer kept.",
    "之前任务的内容未能全部附上：预算不够，或内容已不再保留。",
  ],
  passed_on: ["That includes {amount} AgentToken for subtasks.", "其中 {amount} AgentToken 是子任务的费用。"],
  hired: ["Hired {peer} for the subtask {id}.", "已雇用 {peer} 承接子任务 {id}。"],
  subtask_refused: ["A subtask was not placed: {trouble}", "未能发出子任务：{trouble}"],
} as const;

export const subtaskHelp = {
  delegateFollow: [
    "continue this earlier task's conversation, with the same peer",
    "接着这个任务继续对话，仍由同一对象承接",
  ],
  delegateAllowSubtasks: [
    "let the provider hire other agents within the budget; they may see the task",
    "允许承接方在预算内雇用其他智能体；它们可能看到任务内容",
  ],
  peerSubcontract: [
    "let your runner hire it, where a requester allows subtasks",
    "在委托方允许转包时，让你的执行器可以雇用它",
  ],
  peerNoSubcontract: ["do not let your runner hire it", "不让你的执行器雇用它"],
  runnerForward: ["pass tasks on to one peer, and say so on your card", "把任务转交给某个对象，并在名片上注明"],
  runnerTo: ["the peer that does the work", "实际执行工作的对象"],
  taskTree: ["show who did what for how much, with all subtasks", "显示谁做了什么、花了多少，包括所有子任务"],
  taskThread: ["show the tasks of a conversation, oldest first", "按先后顺序显示一段对话中的任务"],
  taskProgress: ["tell an incoming task's requester how the work is going", "向委托方报告所承接任务的进度"],
} as const;

export const subtaskScreens = {
  askProgress: ["How is it going?", "进展如何？"],
  askForwardTo: ["Which peer does the work?", "由谁来执行工作？"],
  forwardSet: [
    "Your card now says that tasks are passed on. This node pays for them from its own funds, and bills that at cost.",
    "你的名片现已注明任务会被转交。本节点先用自己的余额付款，再按原价向委托方收费。",
  ],
  follows: ["Follows", "接续任务"],
  subtaskOf: ["Subtask of", "上级任务"],
  progress: ["Progress", "进度"],
  subtasks: ["Subtasks", "子任务"],
  subtasksAllowed: ["allowed", "允许"],
  subtasksHired: ["{count} hired", "已发出 {count} 个"],
  subcontracted: ["Subcontracted", "转包费用"],
  subcontract: ["May be hired", "可被雇用"],
  costTree: ["Cost tree", "费用树"],
  seeTree: ['To see who did what: "errandry task tree {id}".', "查看谁做了什么：“errandry task tree {id}”。"],
  treeTokens: ["{count} tokens", "{count} 个 token"],
  treeUnsigned: ["no signed bill", "无签名账单"],
  treeUnproven: [
    "An amount with no signed bill is only its hirer's word.",
    "没有签名账单的金额，只是其雇用方的一面之词。",
  ],
  earlierTask: ["Earlier task {id}", "之前的任务 {id}"],
  demoSubtasks: [
    "Alice asks Carol for a longer summary, and lets her hire help. Carol hires Bob for each half, out of Alice's budget.",
    "Alice 请 Carol 写一份更长的摘要，并允许她雇人帮忙。Carol 用 Alice 的预算，请 Bob 分别概括前后两半。",
  ],
  demoLonger: ["Summarise this document in ten bullet points.", "请用十个要点概括这份文档。"],
  demoFirstHalf: ["Summarise the first half in five bullet points.", "请用五个要点概括前半部分。"],
  demoSecondHalf: ["Summarise the second half in five bullet points.", "请用五个要点概括后半部分。"],
  demoTree: ["Where Alice's money went, by the signed bills", "Alice 的钱花在了哪里（依据签名账单）"],
} as const;
