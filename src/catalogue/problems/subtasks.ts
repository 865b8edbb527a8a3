const DO_IT_YOURSELF = [
  "Do this part of the work without hiring.",
  "请不雇用其他智能体，自行完成这部分工作。",
] as const;
const TREE_REMEDY = [
  "The provider can bill the same amount as its own tokens, or you can pay it all the same, by approving.",
  "承接方可以把同样的金额改按自己的 token 计费；你也可以批准，照单支付。",
] as const;
const NO_ACTION = ["Nothing needs doing.", "无需处理。"] as const;

/** Of conversations, subtasks, forwarding and cost trees. */
export const subtaskProblems = {
  followed_not_ended: {
    message: ["Task {id} has not ended, so nothing can follow it yet.", "任务 {id} 尚未结束，还不能接着它发新任务。"],
    remedy: [
      'Wait for it, or answer its question. "errandry task show {id}" says what it waits for.',
      "请等它结束，或先回答它的提问。用“errandry task show {id}”可查看它在等什么。",
    ],
  },
  followed_of_other_peer: {
    message: [
      "Task {id} went to {peer}, and a follow-up goes to the same peer.",
      "任务 {id} 由 {peer} 承接，后续任务也只能发给它。",
    ],
    remedy: [
      "Name no peer, or follow no task and give the earlier result as input.",
      "请不要另行指定对方；或者不接续该任务，把之前的结果作为输入。",
    ],
  },
  followed_peer_gone: {
    message: ["Task {id} went to {peer}, which is no longer a peer.", "任务 {id} 由 {peer} 承接，但它已被移除。"],
    remedy: [
      "Add it again, or send another peer a new task, with the earlier result as input.",
      "请重新添加它，或向其他对象发送新任务，并把之前的结果作为输入。",
    ],
  },
  // Only its message reaches the requester.
  followed_unknown: {
    message: [
      "The provider no longer has task {id}, or never had it. Follow this rejected task instead, and the whole conversation is sent along.",
      "承接方没有任务 {id}，或已不再保留。请改为接续这个被拒绝的任务，整段对话会随之发送。",
    ],
    remedy: ["Nothing has been billed.", "本次没有产生费用。"],
  },
  subtasks_not_allowed: {
    message: ["The requester has not allowed subtasks for this task.", "委托方没有允许此任务转包。"],
    remedy: [
      "Do the work without hiring. A requester allows it with --allow-subtasks.",
      "请自行完成工作。委托方可用 --allow-subtasks 允许转包。",
    ],
  },
  not_a_subcontractor: {
    message: ['"{peer}" is not among the peers that this task may hire.', "“{peer}”不在此任务可以雇用的对象之列。"],
    remedy: [
      'List those, and choose one. The owner adds one with "errandry peer set PEER --subcontract".',
      "请先列出可雇用的对象再选择。主人可用“errandry peer set PEER --subcontract”添加。",
    ],
  },
  no_subcontractor_fits: {
    message: ["None of the peers that this task may hire offers that.", "此任务可以雇用的对象中，没有谁提供这项能力。"],
    remedy: ["List them and name one, or do the work without hiring.", "请列出它们并指定一个，或自行完成工作。"],
  },
  subtask_cycle: {
    message: [
      "{peer} has asked for this work, or for the work that it is part of.",
      "{peer} 正是这项工作或其上级任务的委托方。",
    ],
    remedy: ["Hire another peer, or do the work without hiring.", "请雇用其他对象，或自行完成工作。"],
  },
  subtask_too_deep: {
    message: [
      "This chain may have at most {limit} levels of subtasks (maxSubtaskDepth).",
      "这条任务链最多只能有 {limit} 层子任务（maxSubtaskDepth）。",
    ],
    remedy: DO_IT_YOURSELF,
  },
  subtask_over_budget: {
    message: [
      "What is left of the task's budget allows a subtask a budget of at most {most}.",
      "任务剩余的预算最多只允许子任务有 {most} 的预算。",
    ],
    remedy: [
      "Name a smaller budget, or wait for an open subtask to end. Each holds 120% of its budget.",
      "请降低预算，或等未结束的子任务完成。每个子任务会冻结其预算的 120%。",
    ],
  },
  subtasks_too_many: {
    message: ["A task may hire at most {limit} subtasks.", "一个任务最多可以有 {limit} 个子任务。"],
    remedy: DO_IT_YOURSELF,
  },
  subtask_unfunded: {
    message: ["This node's own funds do not cover the subtask.", "本节点自己的余额不足以支付该子任务。"],
    remedy: [
      'Name a smaller budget, or do the work without hiring. The owner adds funds with "errandry ledger topup".',
      "请降低预算，或自行完成工作。主人可用“errandry ledger topup”充值。",
    ],
  },
  subtask_not_placed: {
    message: [
      "The node could not do that. The task's timeline tells its owner why.",
      "节点无法完成此操作，原因已记入任务时间线，供主人查看。",
    ],
    remedy: DO_IT_YOURSELF,
  },
  subtask_unknown: {
    message: ['This task has no subtask "{id}".', "此任务没有子任务“{id}”。"],
    remedy: ["GET /subtasks, or list_subtasks, has their ids.", "它们的编号见 GET /subtasks 或 list_subtasks。"],
  },
  task_tool_takes: {
    message: ["It takes these fields: {fields}.", "可用的字段：{fields}。"],
    remedy: ["Mend the call, and make it again.", "请改正后重新调用。"],
  },
  subtask_file_unknown: {
    message: ['Neither this task nor its subtasks have a file "{name}".', "此任务及其子任务都没有名为“{name}”的文件。"],
    remedy: [
      "Give one of their names, or a new file with its name and its base64.",
      "请给出已有文件的名称，或用 name 和 base64 提供一个新文件。",
    ],
  },
  parent_ended: {
    message: ["The task that this was a part of has ended.", "其上级任务已经结束。"],
    remedy: NO_ACTION,
  },
  task_key_wrong: {
    message: ["The call does not have this task's key.", "该请求没有携带此任务的密钥。"],
    remedy: [
      'Send the header "Authorization: Bearer $ERRANDRY_TASK_KEY".',
      "请加上请求头“Authorization: Bearer $ERRANDRY_TASK_KEY”。",
    ],
  },
  task_route_unknown: {
    message: ["The task's URL has no such route.", "任务的 URL 下没有这个路径。"],
    remedy: ["Use one of {routes}, or MCP at /mcp.", "请使用 {routes} 之一，或通过 /mcp 使用 MCP。"],
  },
  card_forwards: {
    message: ["This agent passes its tasks on to {peer}.", "本智能体会把任务转交给 {peer}。"],
    remedy: NO_ACTION,
  },
  card_forwards_some: {
    message: [
      "This agent passes its {capability} tasks on to {peer}.",
      "本智能体会把 {capability} 任务转交给 {peer}。",
    ],
    remedy: NO_ACTION,
  },
  forwards_now: {
    message: [
      "The provider now passes its tasks on to {peer}, which its card did not say when this one was sent.",
      "承接方现在会把任务转交给 {peer}，而此任务发出时，其名片还没有这样说明。",
    ],
    remedy: ["Send the task again if you agree to that.", "如果你同意，请重新发送任务。"],
  },
  forward_failed: {
    message: [
      "The provider could not pass the task on to the agent that does its work.",
      "承接方未能把任务转交给实际执行的智能体。",
    ],
    remedy: ["Try again later, or tell the provider's owner.", "请稍后再试，或告知承接方的主人。"],
  },
  forward_budget: {
    message: [
      "The task was passed on with a budget of {budget}, since a forwarder can give only five sixths of yours.",
      "任务转交时的预算为 {budget}，因为转发方至多只能给出你的预算的六分之五。",
    ],
    remedy: ["Nothing has been billed.", "本次没有产生费用。"],
  },
  forward_unfunded: {
    message: [
      "This node has no funds, and it pays {peer} for each task before it is paid back.",
      "本节点没有余额，而每个任务都要先向 {peer} 付款，之后才能收回。",
    ],
    remedy: ['Add some with "errandry ledger topup 10".', "请用“errandry ledger topup 10”充值。"],
  },
  peer_is_forwarded_to: {
    message: ["This node passes its tasks on to {peer}.", "本节点正在把任务转交给 {peer}。"],
    remedy: ['Choose another runner first, with "errandry runner set".', "请先用“errandry runner set”换一个执行器。"],
  },
  tree_missing: {
    message: [
      "The bill passes on the cost of subtasks, but has no tree that its provider has signed.",
      "账单计入了子任务的费用，却没有附上由承接方签名的费用树。",
    ],
    remedy: TREE_REMEDY,
  },
  tree_malformed: {
    message: ["A signed bill in the cost tree cannot be read.", "费用树中有一份签名账单无法读取。"],
    remedy: TREE_REMEDY,
  },
  tree_too_large: {
    message: ["The cost tree is too deep or too large to check.", "费用树过深或过大，无法核验。"],
    remedy: TREE_REMEDY,
  },
  tree_differs: {
    message: ["The bill's figures are not those of its signed copy.", "账单的数字与其签名副本不一致。"],
    remedy: TREE_REMEDY,
  },
  tree_signature_wrong: {
    message: ["The signature on the bill of {agent} does not verify.", "{agent} 的账单签名未通过核验。"],
    remedy: TREE_REMEDY,
  },
  tree_of_other_task: {
    message: ["The bill of {agent} was signed for another task.", "{agent} 的账单是为另一个任务签署的。"],
    remedy: TREE_REMEDY,
  },
  tree_bill_twice: {
    message: ["A bill of {agent} is in the cost tree twice.", "{agent} 的同一份账单在费用树中出现了两次。"],
    remedy: TREE_REMEDY,
  },
  tree_miscalculated: {
    message: ["The figures on the bill of {agent} do not add up.", "{agent} 的账单数字对不上。"],
    remedy: TREE_REMEDY,
  },
  tree_approval_wrong: {
    message: [
      "{agent} passes on a bill without its own signed approval of it.",
      "{agent} 转列了一份账单，却没有附上自己签名的付款确认。",
    ],
    remedy: TREE_REMEDY,
  },
  tree_sum_wrong: {
    message: [
      "{agent} passes on {claimed} for subtasks, but shows payments of {paid}.",
      "{agent} 转列的子任务费用为 {claimed}，但出示的付款合计为 {paid}。",
    ],
    remedy: TREE_REMEDY,
  },
} as const;
