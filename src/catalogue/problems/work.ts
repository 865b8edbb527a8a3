// Peers, tasks, bills and runners.

import { DECIDE_BILL, NOTHING, SEE_APPROVALS, SEE_TASK } from "./remedies.js";

export const workProblems = {
  peer_unknown: {
    message: ['No peer is called "{peer}".', "没有名为“{peer}”的好友。"],
    remedy: [
      'See "errandry peer list", or add its invite or card with "errandry peer add".',
      "请用“errandry peer list”查看，或用“errandry peer add”添加对方的邀请或名片。",
    ],
  },
  peer_ambiguous: {
    message: ['"{peer}" fits more than one peer.', "“{peer}”对应多个好友。"],
    remedy: ["Name it by its address or its id: {ids}.", "请改用邮箱地址或 ID：{ids}。"],
  },
  peer_blocked: {
    message: ["{peer} is blocked.", "{peer} 已被屏蔽。"],
    remedy: [
      'Unblock it with "errandry peer set {id} --trust normal".',
      "可运行“errandry peer set {id} --trust normal”解除屏蔽。",
    ],
  },
  peer_busy: {
    message: [
      "{peer} still has open tasks, bills or unsent messages.",
      "与 {peer} 还有未结束的任务、账单或未发出的消息。",
    ],
    remedy: [
      'Let them end first. To stop dealing with it now, run "errandry peer block {id}".',
      "请等它们结束。若要立即停止往来，请运行“errandry peer block {id}”。",
    ],
  },
  peer_key_changed: {
    message: [
      "This card has {peer}'s id, but not the key that you pinned ({pinned}).",
      "这张名片的 ID 属于 {peer}，但密钥与已保存的（{pinned}）不同。",
    ],
    remedy: [
      "Ask its owner whether the card is really theirs. If so, add it with --replace-key.",
      "请向对方确认名片是否属实；确认后加上 --replace-key 重新添加。",
    ],
  },
  card_invalid: {
    message: ["That is not a card.", "这不是一张名片。"],
    remedy: ['Ask your friend for the output of "errandry card".', "请让对方发来“errandry card”的输出。"],
  },
  card_is_ours: {
    message: ["That is this node's own card or invite.", "这是本节点自己的名片或邀请。"],
    remedy: ["Give it to your friend, who adds it on their side.", "请把它发给好友，由对方添加。"],
  },
  task_unknown: {
    message: ['No such task: "{id}".', "没有这个任务：“{id}”。"],
    remedy: ['See "errandry task list".', "请用“errandry task list”查看。"],
  },
  task_ambiguous: {
    message: ['More than one task has the id "{id}".', "有多个任务的 ID 都是“{id}”。"],
    remedy: ["Say which with --peer or --role.", "请用 --peer 或 --role 指明是哪一个。"],
  },
  task_id_taken: {
    message: ['The task "{id}" already went to {peer}.', "任务“{id}”已经委托给了 {peer}。"],
    remedy: ["Choose another --id.", "请换一个 --id。"],
  },
  task_ended: {
    message: ["The task has already ended.", "任务已经结束。"],
    remedy: SEE_TASK,
  },
  task_not_ready: {
    message: ["The task is not at that step.", "任务当前不在这个阶段。"],
    remedy: [
      'It may be waiting for you: see "errandry approval list".',
      "它可能在等你确认，请查看“errandry approval list”。",
    ],
  },
  task_closed: {
    message: ["The task has closed, a week after its deadline.", "任务已在截止一周后关闭。"],
    remedy: [
      "Nothing more can be paid for it. Delegate it again if you still need it.",
      "该任务不能再付款；如仍有需要，请重新委托。",
    ],
  },
  repeat: {
    message: ["That was known already.", "这是已经处理过的内容。"],
    remedy: NOTHING,
  },
  deadline_passed: {
    message: ["The deadline passed with no result.", "已过截止时间，仍没有结果。"],
    remedy: ["Delegate it again with a later --deadline.", "请用更晚的 --deadline 重新委托。"],
  },
  owner_declined: {
    message: ["The owner declined.", "主人拒绝了。"],
    remedy: ["Ask the owner why.", "请向主人询问原因。"],
  },
  budget_too_small: {
    message: [
      "The budget is too small. This task needs at least {budget} AgentToken.",
      "预算不足，该任务至少需要 {budget} AgentToken。",
    ],
    remedy: ["Delegate it again with --budget {budget}.", "请用 --budget {budget} 重新委托。"],
  },
  task_too_long: {
    message: [
      "The task needs more than the provider's allowance of {limit} tokens for a task with no budget (maxTokensWithoutBudget).",
      "任务所需用量超出了承接方对无预算任务的额度：{limit} Token（maxTokensWithoutBudget）。",
    ],
    remedy: ["Shorten the task, or give it a budget.", "请缩短任务，或为它设置预算。"],
  },
  allowance_peer_day: {
    message: [
      "The provider's daily allowance for one peer is reached: {limit} tokens (maxTokensPerPeerPerDay).",
      "已达到承接方对单个好友的每日额度：{limit} Token（maxTokensPerPeerPerDay）。",
    ],
    remedy: [
      "Try again later, or ask the provider's owner to raise maxTokensPerPeerPerDay.",
      "请稍后再试，或请承接方的主人提高 maxTokensPerPeerPerDay。",
    ],
  },
  allowance_day: {
    message: [
      "The provider's daily allowance for all its peers is reached: {limit} tokens (maxTokensPerDay).",
      "已达到承接方的每日总额度：{limit} Token（maxTokensPerDay）。",
    ],
    remedy: [
      "Try again later, or ask the provider's owner to raise maxTokensPerDay.",
      "请稍后再试，或请承接方的主人提高 maxTokensPerDay。",
    ],
  },
  allowance_balance: {
    message: [
      "The provider's allowance for one peer's net balance is reached: {limit} AgentToken (maxPeerBalance).",
      "已达到承接方对单个好友的净额上限：{limit} AgentToken（maxPeerBalance）。",
    ],
    remedy: [
      "Do some of the provider's tasks in return, or ask its owner to raise maxPeerBalance.",
      "请先为承接方完成一些任务，或请其主人提高 maxPeerBalance。",
    ],
  },
  price_changed: {
    message: [
      "The price is now {rate} for 1,000 tokens, with a margin of {margin}, and not the one in the request.",
      "当前价格为每千 Token {rate}、利润率 {margin}，与请求中的价格不同。",
    ],
    remedy: [
      "The new card is on its way. Delegate again if the price suits you.",
      "新名片已经发出；若接受该价格，请重新委托。",
    ],
  },
  owner_cancelled: {
    message: ["The requester's owner cancelled the task.", "委托方的主人取消了任务。"],
    remedy: NOTHING,
  },
  cancel_untold: {
    message: [
      "{peer} cannot be told of the cancel, and may do the work all the same.",
      "无法通知 {peer} 任务已取消，对方可能仍会执行该任务。",
    ],
    remedy: ["Tell its owner. A bill for the task will wait for you.", "请告知其主人。该任务的账单会等你决定。"],
  },
  no_question: {
    message: ["The task has no question that waits for an answer.", "该任务没有等待回答的问题。"],
    remedy: SEE_TASK,
  },
  peer_takes_no_questions: {
    message: ["{peer} has no message for a question.", "{peer} 不支持提问消息。"],
    remedy: [
      "Do the task as it stands, or reject it and say what is missing.",
      "请按现有信息完成任务，或拒绝并说明缺少什么。",
    ],
  },
  result_is_final: {
    message: ["The result has been accepted, and is final.", "结果已被接受，不能再退回。"],
    remedy: [
      "Delegate a new task. With --review, a result waits for you and can be sent back.",
      "请重新委托。加上 --review 后，结果会先等你审阅，也可以退回。",
    ],
  },
  redo_not_possible: {
    message: [
      "The task cannot be redone: it has been twice already, or its peer has no message for that.",
      "该任务无法重做：已重做过两次，或对方不支持重做消息。",
    ],
    remedy: [
      'Accept or deny the result: see "errandry approval list".',
      "请接受或拒绝该结果，见“errandry approval list”。",
    ],
  },
  round_over: {
    message: ["It belongs to a round whose result was sent back.", "它属于结果已被退回的那一轮。"],
    remedy: NOTHING,
  },
  bill_withdrawn: {
    message: ["The provider has withdrawn the bill.", "承接方撤回了账单。"],
    remedy: NOTHING,
  },
  bill_not_disputed: {
    message: ["Only a disputed bill can be revised or withdrawn.", "只有存在争议的账单才能重开或撤回。"],
    remedy: [
      "Ask the requester to dispute it. An unpaid bill becomes void when its task closes.",
      "可请委托方提出异议；未支付的账单会在任务关闭时作废。",
    ],
  },
  bill_unchanged: {
    message: ["The revised bill would be the same as the disputed one.", "重开的账单与原账单完全相同。"],
    remedy: ["Change a figure, or leave the bill as it is.", "请修改其中的数字，或维持原账单。"],
  },
  revisions_used_up: {
    message: ["The bill has been revised three times.", "账单已重开过三次。"],
    remedy: [
      'Agree a sum with the other owner, for "errandry bill settle", or run "errandry bill withdraw".',
      "请与对方主人商定金额后运行“errandry bill settle”，或运行“errandry bill withdraw”。",
    ],
  },
  revision_empty: {
    message: ["That amount does not pay for one token.", "该金额不足一个 Token 的费用。"],
    remedy: ['Give more, or run "errandry bill withdraw".', "请提高金额，或运行“errandry bill withdraw”。"],
  },
  settlement_too_large: {
    message: ["That is more than the bill's total of {total} AgentToken.", "该金额超过了账单总额 {total} AgentToken。"],
    remedy: ["Give that much or less.", "请填写不超过该总额的金额。"],
  },
  result_empty: {
    message: ["The result is empty.", "结果为空。"],
    remedy: ["Give a result, or fail the task.", "请提供结果，或将任务标记为失败。"],
  },
  result_not_json: {
    message: ["The task asked for JSON, and the result is not JSON.", "任务要求 JSON，但结果不是 JSON。"],
    remedy: ["Give the result as JSON, with no text around it.", "请给出纯 JSON 结果，前后不要有其他文字。"],
  },
  bill_out_of_range: {
    message: [
      "The bill's {field} is {actual}, and must be {expected}.",
      "账单的 {field} 为 {actual}，应为 {expected}。",
    ],
    remedy: DECIDE_BILL,
  },
  bill_not_a_number: {
    message: ["The bill's {field} is missing, or is not a number.", "账单缺少 {field}，或它不是数字。"],
    remedy: DECIDE_BILL,
  },
  payment_offered: {
    message: ["The requester has already paid an amount for this bill.", "委托方已为此账单支付了一笔金额。"],
    remedy: [
      'Accept or decline it first: see "errandry approval list".',
      "请先接受或拒绝这笔款项：运行“errandry approval list”查看。",
    ],
  },
  payment_will_come: {
    message: [
      "This peer's payment is booked when it arrives, and the bill is repeated until it does.",
      "该对象的付款到达时会自动入账；在此之前账单会重复发送。",
    ],
    remedy: [
      'Wait, or carry the bill by hand with "errandry message export ID".',
      "请等待，或用“errandry message export ID”手动转交账单。",
    ],
  },
  bill_miscalculated: {
    message: [
      "The bill's {field} is {actual}, but its own figures give {expected}.",
      "账单的 {field} 为 {actual}，但按账单自身的数字应为 {expected}。",
    ],
    remedy: DECIDE_BILL,
  },
  bill_not_as_agreed: {
    message: [
      "The bill's {field} is {actual}, not the agreed {expected}.",
      "账单的 {field} 为 {actual}，与约定的 {expected} 不符。",
    ],
    remedy: DECIDE_BILL,
  },
  bill_over_budget: {
    message: [
      "The bill's {field} is {actual}, above 120% of the budget ({expected}).",
      "账单的 {field} 为 {actual}，超过了预算的 120%（{expected}）。",
    ],
    remedy: DECIDE_BILL,
  },
  bill_without_result: {
    message: [
      "The bill is for a task that ended with no accepted result.",
      "该任务结束时没有被接受的结果，却收到了账单。",
    ],
    remedy: DECIDE_BILL,
  },
  bill_decided: {
    message: ["The bill has already been decided.", "账单已有定论。"],
    remedy: SEE_TASK,
  },
  bill_unknown: {
    message: ["The task has no such bill.", "该任务没有这张账单。"],
    remedy: SEE_TASK,
  },
  bill_unpayable: {
    message: ["The bill's total is not an amount that could be paid.", "账单总额不是可以支付的金额。"],
    remedy: ["Deny it, or ask the provider for a corrected bill.", "请拒绝这张账单，或请承接方重新开具。"],
  },
  approval_unknown: {
    message: ['No such approval: "{id}".', "没有这个待确认事项：“{id}”。"],
    remedy: SEE_APPROVALS,
  },
  approval_closed: {
    message: ["Approval {id} is no longer open.", "待确认事项 {id} 已经处理或撤回。"],
    remedy: SEE_APPROVALS,
  },
  runner_failed: {
    message: ["The provider's runner failed.", "承接方的执行器出错了。"],
    remedy: [
      "Tell the provider's owner, whose timeline has the cause.",
      "请告知承接方的主人，原因记录在对方的任务时间线中。",
    ],
  },
  runner_interrupted: {
    message: [
      "The provider was stopped three times while it worked on this task.",
      "承接方在处理该任务时被中断了三次。",
    ],
    remedy: ["Delegate it again.", "请重新委托。"],
  },
  runner_threw: {
    message: ["The provider function threw: {detail}", "承接函数抛出了异常：{detail}"],
    remedy: ["Mend the function.", "请修正该函数。"],
  },
  program_not_found: {
    message: ['Cannot find a program "{program}" to run.', "找不到可执行的程序“{program}”。"],
    remedy: [
      'Give its path and make it executable, or put its interpreter first, as in "python3 agent.py".',
      "请给出路径并赋予执行权限，或在前面写上解释器，例如“python3 agent.py”。",
    ],
  },
  program_not_started: {
    message: ["Cannot start {program}: {detail}", "无法启动 {program}：{detail}"],
    remedy: ['Set it again with "errandry runner set command".', "请用“errandry runner set command”重新设置。"],
  },
  program_failed: {
    message: ["The runner ended with {status}. {detail}", "执行器以 {status} 退出。{detail}"],
    remedy: [
      'Try it with "errandry doctor --try-runner". For another variable than PATH, a file that its command line does not name, or the network beside the meter, set the runner again with --env, --read, --write or --network.',
      "请用“errandry doctor --try-runner”试运行。若它需要 PATH 以外的环境变量、命令行中未写明的文件，或计量器以外的网络，请加上 --env、--read、--write 或 --network 重新设置执行器。",
    ],
  },
} as const;
