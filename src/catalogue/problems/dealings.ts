// Refunds, and statements between friends.

export const dealingProblems = {
  bill_not_paid: {
    message: ["Nothing has been paid for this task.", "该任务还没有付过款。"],
    remedy: [
      "Only a paid bill can be refunded. One that is disputed can be withdrawn.",
      "只有已付的账单才能退款；有争议的账单可以撤回。",
    ],
  },
  bill_refunded: {
    message: ["This bill has had its refund.", "这张账单已经退过款。"],
    remedy: [
      "A bill is refunded once. Even out anything more by other means.",
      "每张账单只能退款一次，其余差额请另行处理。",
    ],
  },
  refund_too_large: {
    message: ["That is more than was paid for this task.", "退款金额超过了该任务的已付金额。"],
    remedy: ["Name less, or no amount to give back all of it.", "请减少金额；不填金额则全额退款。"],
  },
  refund_is_providers: {
    message: ["{peer} was paid this bill, so only it can give it back.", "这笔款项付给了 {peer}，只有它能退款。"],
    remedy: [
      "Ask its owner. Your node books the refund when it comes.",
      "请联系它的主人。对方退款后，你的节点会自动入账。",
    ],
  },
  peer_takes_no_refunds: {
    message: [
      "{peer} cannot be told of a refund, so the two books would differ.",
      "无法把退款通知 {peer}，两边的账目会不一致。",
    ],
    remedy: [
      "Only a friend whose node is up to date takes refunds. Ask its owner to upgrade, or even it out by other means.",
      "只有节点已升级的好友才能接收退款。请让对方升级，或另行处理。",
    ],
  },
  peer_gives_no_statements: {
    message: ["{peer} gives no statements.", "{peer} 不支持对账。"],
    remedy: [
      'Only a friend whose node is up to date does. "errandry ledger show --peer {id}" has your side, and "errandry peer settle {id} --alone" evens it.',
      "只有节点已升级的好友才支持。你这边的账目见“errandry ledger show --peer {id}”，可用“errandry peer settle {id} --alone”单方面结清。",
    ],
  },
  peer_must_agree: {
    message: ["{peer} keeps its own book of your dealings.", "{peer} 自己也记着你们的往来账。"],
    remedy: ["Settle with it, so that both books record the same.", "请与它一同结清，让两边的账目保持一致。"],
  },
  statement_unanswered: {
    message: ["No statement has come from {peer} yet.", "还没有收到 {peer} 的往来清单。"],
    remedy: [
      "Compare the books again once its node has run. Its answer is kept whenever it comes.",
      "请等对方的节点运行之后再对账。答复无论何时到达都会保存下来。",
    ],
  },
  statement_is_old: {
    message: [
      "{peer} has not answered in time, so this is its last statement.",
      "{peer} 没有及时答复，这里用的是它上一次的往来清单。",
    ],
    remedy: ["Compare the books again once its node has run.", "请等对方的节点运行之后再对账。"],
  },
  books_differ: {
    message: ["Your books differ from those of {peer}.", "你与 {peer} 的账目不一致。"],
    remedy: ["Compare the books, and mend each difference first.", "请先对账，并逐一处理不符之处。"],
  },
  nothing_to_settle: {
    message: ["You and {peer} are even.", "你与 {peer} 互不相欠。"],
    remedy: ["There is nothing to record.", "无需结清。"],
  },
  difference_unknown: {
    message: ['The books do not differ on a task "{id}".', "任务“{id}”的账目没有不符之处。"],
    remedy: ["Compare the books to see where they do.", "请先对账，查看哪些任务不符。"],
  },
  difference_pending: {
    message: ["The bill or the refund of {id} is still open.", "任务 {id} 的账单或退款尚未了结。"],
    remedy: [
      "Decide any approval about it, let both nodes exchange their messages, and compare the books again.",
      "请先处理相关的待确认事项，等双方节点收发完消息后再对账。",
    ],
  },
} as const;
