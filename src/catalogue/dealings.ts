// The words of refunds, and of statements between friends.

export const dealingHelp = {
  billRefund: ["give back a part or all of a paid bill, once", "退还已付账单的部分或全部金额，每张账单限一次"],
  peerStatement: ["compare your books with a friend's, and see who owes whom", "与好友逐笔对账，看看谁欠谁"],
  statementTimeout: ["how long to wait for its answer (default: 60)", "等待对方答复的秒数（默认 60）"],
  peerMend: [
    "take a friend's figure for a task on which your books differ",
    "某个任务两边账目不符时，按对方的数字更正",
  ],
  peerSettle: [
    "record that the balance with a friend was evened outside, once both agree",
    "双方都确认后，记下与好友的往来余额已在线下结清",
  ],
  settleAlone: [
    "for a peer that gives no statements: record it in your book alone",
    "对方不支持对账时，只记在自己的账上",
  ],
} as const;

export const dealingScreens = {
  refunded: ["Refunded", "已退款"],
  ourBook: ["Your book", "我方账目"],
  theirBook: ["Its book", "对方账目"],
  howToMend: ["To mend it", "如何处理"],
  booksAgree: [
    "Your books agree with those of {peer}, as of {time}. Tasks compared: {tasks}.",
    "截至 {time}，你与 {peer} 的账目一致，共核对 {tasks} 个任务。",
  ],
  booksDiffer: [
    "Your books differ from those of {peer}, as of {time}. Differences: {count}. Tasks compared: {tasks}.",
    "截至 {time}，你与 {peer} 的账目有 {count} 处不符，共核对 {tasks} 个任务。",
  ],
  nobodyOwes: ["By your book, you and {peer} are even.", "按你的账目，你与 {peer} 互不相欠。"],
  peerOwes: [
    "By your book, {peer} owes you {amount} AgentToken of work.",
    "按你的账目，{peer} 欠你 {amount} AgentToken 的工作量。",
  ],
  youOwe: [
    "By your book, you owe {peer} {amount} AgentToken of work.",
    "按你的账目，你欠 {peer} {amount} AgentToken 的工作量。",
  ],
  settleIt: [
    'Once you have evened that outside, both of you run "errandry peer settle", as in "errandry peer settle {id}".',
    "线下结清之后，双方各运行一次“errandry peer settle”，如“errandry peer settle {id}”。",
  ],
  offeredBy_us: [
    "You have said that the balance was evened. The owner of {peer} has yet to agree.",
    "你已表示余额已结清，正在等 {peer} 的主人确认。",
  ],
  offeredBy_peer: [
    'The owner of {peer} says that the balance was evened. "errandry approval list" has the amount, and "errandry peer settle {id}" agrees.',
    "{peer} 的主人表示余额已结清。金额见“errandry approval list”，确认请运行“errandry peer settle {id}”。",
  ],
  balanceSettled: [
    "Recorded: {amount} AgentToken with {peer} was evened outside.",
    "已记账：与 {peer} 的 {amount} AgentToken 已在线下结清。",
  ],
  settlementOffered: [
    "The owner of {peer} is asked to agree that {amount} AgentToken was evened outside. Then both books record it.",
    "已请 {peer} 的主人确认 {amount} AgentToken 已在线下结清。对方确认后，两边都会记账。",
  ],
} as const;

export const dealingNotes = {
  refunded: ["Refunded: {amount} AgentToken.", "已退款：{amount} AgentToken。"],
  balance_settled: [
    "{amount} AgentToken with {peer} was evened outside.",
    "与 {peer} 的 {amount} AgentToken 已在线下结清。",
  ],
} as const;

export const dealingWords = {
  theyPaidOff: ["{peer} says that it has made up for what it owed you.", "{peer} 表示欠你的部分已在线下结清。"],
  wePaidOff: ["{peer} says that you have made up for what you owed it.", "{peer} 表示你欠它的部分已在线下结清。"],
  mendsItself: [
    "Its bill or refund is still open. Decide any approval about it, let both nodes exchange their messages, and compare again.",
    "其账单或退款尚未了结。请先处理相关的待确认事项，等双方节点收发完消息后再对账。",
  ],
  mendByHand: [
    'If its figure is right, run "errandry peer mend {id} {task}". If yours is, ask its owner to do so there.',
    "若对方的数字正确，请运行“errandry peer mend {id} {task}”；若你的正确，请让对方的主人在其节点上更正。",
  ],
  mendTotals: [
    'Only the totals can be compared. Exchange the output of "errandry ledger show --peer {id} --csv" to find the task.',
    "目前只能核对总额。请互相交换“errandry ledger show --peer {id} --csv”的输出，找出不符的任务。",
  ],
} as const;

export const dealingActions = {
  bill_refunded: ["Bill refunded", "账单退款"],
  settlement_offered: ["Settlement offered", "提出结清"],
  balance_settled: ["Balance settled", "余额结清"],
  ledger_corrected: ["Ledger corrected", "更正账目"],
} as const;
