/** The timeline, by event name. */
export const notes = {
  created: ["Task created.", "任务已创建。"],
  received: ["Task received.", "已收到任务。"],
  queued: ["Queued until the provider has room.", "已排队，等待承接方空闲。"],
  attempt_failed: ["Attempt {attempt} failed ({code}): {reason}", "第 {attempt} 次尝试失败（{code}）：{reason}"],
  retry: ["Retry {retry} follows in {seconds} s.", "{seconds} 秒后进行第 {retry} 次重试。"],
  sent: ["Sent by {channel}.", "已通过 {channel} 发出。"],
  accepted: ["The provider has accepted the task.", "承接方已接受任务。"],
  in_progress: ["Work started (attempt {attempt}).", "开始执行（第 {attempt} 次）。"],
  completed: ["Work finished.", "执行完成。"],
  result_received: ["Result received.", "已收到结果。"],
  result_ok: ["Result accepted.", "结果已接受。"],
  result_rejected: ["The result is not in the format that was asked for.", "结果不符合要求的格式。"],
  output_differs: [
    "The result is not quite what the card describes. {trouble}",
    "结果与名片的描述不完全一致。{trouble}",
  ],
  callback_unreadable: ["Refused a callback that cannot be read. {trouble}", "拒收了一个无法读取的回调。{trouble}"],
  late_outcome: [
    "An outcome came after the task had ended. It is kept with the messages.",
    "任务结束后才收到结果，已保存在消息记录中。",
  ],
  failed: ["Failed: {reason}", "失败：{reason}"],
  timeout: ["Timed out: {reason}", "超时：{reason}"],
  rejected: ["Rejected: {reason}", "已拒绝：{reason}"],
  cancelled: ["Cancelled: {reason}", "已取消：{reason}"],
  closed: ["Task closed.", "任务已关闭。"],
  owner_confirmed: ["The owner approved.", "主人已确认。"],
  bill_issued: ["Billed {amount} AgentToken for {tokens} tokens.", "已开具账单：{tokens} Token，{amount} AgentToken。"],
  bill_received: [
    "Bill received: {amount} AgentToken for {tokens} tokens.",
    "已收到账单：{tokens} Token，{amount} AgentToken。",
  ],
  bill_ok: ["The bill passed every check.", "账单已通过全部校验。"],
  bill_disputed: ["Bill disputed: {reason}", "账单有争议：{reason}"],
  bill_void: ["Bill void: {reason}", "账单已作废：{reason}"],
  settled: ["Settled: {amount} AgentToken.", "已结算：{amount} AgentToken。"],
  amount_differs: [
    "The requester approved {amount} AgentToken, which is not the bill's total.",
    "委托方确认的金额为 {amount} AgentToken，与账单总额不符。",
  ],
  offer_declined: ["The owner did not book that amount.", "主人没有将该金额入账。"],
  approval_needed: ["Waiting for the owner ({kind}): approval {id}.", "等待主人确认（{kind}）：{id}。"],
  send_delayed: ["Not sent yet, and will be tried again. {trouble}", "尚未发出，稍后重试。{trouble}"],
  send_failed: ["Sending failed. {trouble}", "发送失败。{trouble}"],
  message_refused: ["Refused a message. {trouble}", "拒收了一条消息。{trouble}"],
  message_unreadable: [
    "Set aside a peer's mail that cannot be read. {trouble}",
    "好友的一封邮件无法读取，已搁置。{trouble}",
  ],
  mailbox_down: ["The mailbox is not being read. {trouble}", "邮箱目前无法读取。{trouble}"],
  mailbox_up: ["The mailbox is being read again.", "邮箱已恢复读取。"],
  job_failed: ["A background job failed, and will be tried again. {trouble}", "后台作业失败，稍后重试。{trouble}"],
} as const;

/** What each kind of approval asks. */
export const questions = {
  send: [
    "Send this task to {peer}, with a budget of {amount} AgentToken?",
    "是否把该任务发给 {peer}（预算 {amount} AgentToken）？",
  ],
  take: [
    "Do this task for {peer}, within a budget of {amount} AgentToken?",
    "是否承接 {peer} 的任务（预算 {amount} AgentToken）？",
  ],
  sendUnbilled: ["Send this task to {peer}?", "是否把该任务发给 {peer}？"],
  takeUnbilled: ["Do this task for {peer}? It has no budget.", "是否承接 {peer} 的任务？该任务没有预算。"],
  review: ["Accept this result from {peer}? Denying fails the task.", "是否接受 {peer} 的这个结果？拒绝则任务失败。"],
  pay: ["Pay {peer} {amount} AgentToken? The bill is valid.", "是否向 {peer} 支付 {amount} AgentToken？账单校验无误。"],
  dispute: [
    "Pay {peer} {amount} AgentToken all the same? Denying voids the bill. {reason}",
    "是否仍向 {peer} 支付 {amount} AgentToken？拒绝则账单作废。{reason}",
  ],
  income: [
    "Book the {amount} AgentToken that {peer} approved, in place of the bill's total?",
    "是否按 {peer} 确认的 {amount} AgentToken（而非账单总额）入账？",
  ],
  stranger: [
    'A stranger who calls themselves "{peer}" ({address}) sent this task. Add them as a peer and do it?',
    "自称“{peer}”的陌生人（{address}）发来了任务。是否加为好友并承接？",
  ],
  unverified: [
    "Nothing proves that this message is from {peer} ({address}). Act on it?",
    "无法证实这条消息来自 {peer}（{address}）。是否照此处理？",
  ],
  resend: [
    "Send the message to {peer} again? If it has the first copy, it may act twice. {reason}",
    "是否向 {peer} 重发消息？若对方已收到第一份，可能会重复处理。{reason}",
  ],
} as const;
