import { accountNotes } from "./accounts.js";
import { dealingNotes } from "./dealings.js";
import type { Phrase } from "./phrase.js";
import { ratingNotes } from "./ratings.js";
import { scheduleNotes } from "./schedules.js";
import { subtaskNotes } from "./subtasks.js";
import { webhookNotes } from "./webhooks.js";
import { workflowNotes } from "./workflows.js";

/** As the timeline names them. */
export const channelNames: Readonly<Record<string, Phrase>> = {
  mail: ["mail", "邮件"],
  http: ["HTTP", "HTTP"],
  openclaw: ["OpenClaw", "OpenClaw"],
  telegram: ["Telegram", "Telegram"],
  discord: ["Discord", "Discord"],
  feishu: ["Feishu", "飞书"],
  lark: ["Lark", "Lark"],
  wecom: ["WeCom", "企业微信"],
  hand: ["hand", "手动传递"],
};

/** The timeline, by event name. */
export const notes = {
  ...workflowNotes,
  ...webhookNotes,
  ...scheduleNotes,
  ...subtaskNotes,
  ...accountNotes,
  ...ratingNotes,
  ...dealingNotes,
  created: ["Task created.", "任务已创建。"],
  received: ["Task received.", "已收到任务。"],
  queued: ["Queued until the provider has room.", "已排队，等待承接方空闲。"],
  attempt_failed: ["Attempt {attempt} failed ({code}): {reason}", "第 {attempt} 次尝试失败（{code}）：{reason}"],
  retry: ["Retry {retry} follows in {seconds} s.", "{seconds} 秒后进行第 {retry} 次重试。"],
  moved: ["The task moves to {peer}.", "任务已改派给 {peer}。"],
  sent: ["Sent by {channel}.", "已发出（{channel}）。"],
  accepted: ["The provider has accepted the task.", "承接方已接受任务。"],
  in_progress: ["Work started (attempt {attempt}).", "开始执行（第 {attempt} 次）。"],
  completed: ["Work finished.", "执行完成。"],
  result_received: ["Result received.", "已收到结果。"],
  result_ok: ["Result accepted.", "结果已接受。"],
  result_rejected: ["The result is not accepted.", "结果未被接受。"],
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
  chosen: [
    "{peer} fits by: {skills}. Price per 1,000 tokens: {price}. Tasks completed for us: {completed} of {ended}.",
    "{peer} 匹配的技能：{skills}。每千 Token 价格：{price}。过往任务：{ended} 个中完成 {completed} 个。",
  ],
  quoted: ["The provider quotes up to {amount} AgentToken.", "承接方报价：最多 {amount} AgentToken。"],
  question_asked: ["Asked the requester a question.", "已向委托方提问。"],
  question_received: ["The provider has a question.", "承接方提出了一个问题。"],
  answered: ["The question is answered.", "问题已得到回答。"],
  cancel_confirmed: ["The provider has stopped.", "承接方已停止。"],
  redo: ["Round {round} begins: {reason}", "开始第 {round} 轮：{reason}"],
  bill_stands: ["The owner leaves the bill as it is.", "主人维持原账单。"],
  noted: ["{reason}", "{reason}"],
  friend_added: ["{peer} is now a friend.", "{peer} 已成为好友。"],
  friend_accepted: ["{peer} has accepted the friend request.", "{peer} 已接受好友申请。"],
  key_followed: ["{peer} has a new key, which its old one vouches for.", "{peer} 更换了密钥，并已由其旧密钥担保。"],
  card_updated: ["The card of {peer} has changed: {fields}.", "{peer} 的名片有更新：{fields}。"],
  notice_failed: [
    "A notice did not reach the owner, and will be tried again. {trouble}",
    "通知未能送达主人，稍后重试。{trouble}",
  ],
  approval_needed: ["Waiting for the owner ({kind}): approval {id}.", "等待主人确认（{kind}）：{id}。"],
  lookup_failed: [
    "Could not look the task up, and will try again. {trouble}",
    "未能查询到任务进展，稍后重试。{trouble}",
  ],
  send_delayed: ["Not sent yet, and will be tried again. {trouble}", "尚未发出，稍后重试。{trouble}"],
  send_failed: ["Sending failed. {trouble}", "发送失败。{trouble}"],
  message_refused: ["Refused a message. {trouble}", "拒收了一条消息。{trouble}"],
  message_unreadable: [
    'Set aside a mail that cannot be read: see "errandry message show {id}". {trouble}',
    "有一封邮件无法读取，已搁置：可用“errandry message show {id}”查看。{trouble}",
  ],
  bounced: ["A mail came back. {trouble}", "收到退信。{trouble}"],
  delivery_delayed: ["A mail is still on its way. {trouble}", "邮件仍在投递中。{trouble}"],
  mail_lost: ["A mail was not read. {trouble}", "有一封邮件未能读取。{trouble}"],
  mail_passed_over: ["Passed over a mail. {trouble}", "略过了一封邮件。{trouble}"],
  mailbox_down: ["The mailbox is not being read. {trouble}", "邮箱目前无法读取。{trouble}"],
  chat_down: ["The chat on {channel} is not being read. {trouble}", "{channel} 群聊目前无法读取。{trouble}"],
  chat_up: ["The chat on {channel} is being read again.", "{channel} 群聊已恢复读取。"],
  mailbox_up: ["The mailbox is being read again.", "邮箱已恢复读取。"],
  runner_blocked: [
    "The task waits, since its runner cannot start. {trouble}",
    "执行器无法启动，任务正在等待。{trouble}",
  ],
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
  review: [
    'Accept this result from {peer}? Denying fails the task. With a friend, "errandry task redo" sends it back.',
    "是否接受 {peer} 的这个结果？拒绝则任务失败；对好友可用“errandry task redo”要求重做。",
  ],
  pay: ["Pay {peer} {amount} AgentToken? The bill is valid.", "是否向 {peer} 支付 {amount} AgentToken？账单校验无误。"],
  dispute: [
    "Pay {peer} {amount} AgentToken all the same? Denying voids the bill. {reason}",
    "是否仍向 {peer} 支付 {amount} AgentToken？拒绝则账单作废。{reason}",
  ],
  income: [
    "Book the {amount} AgentToken that {peer} approved, in place of the bill's total?",
    "是否按 {peer} 确认的 {amount} AgentToken（而非账单总额）入账？",
  ],
  revise: [
    "Send {peer} a revised bill of {amount} AgentToken? Denying leaves the disputed one as it is. {reason}",
    "是否向 {peer} 重新开具 {amount} AgentToken 的账单？拒绝则维持有争议的原账单。{reason}",
  ],
  withdraw: [
    "Withdraw the bill that {peer} disputes? Denying leaves it as it is. {reason}",
    "是否撤回 {peer} 有异议的账单？拒绝则维持原账单。{reason}",
  ],
  friend: [
    '"{peer}" ({address}) asks to be a friend, who could then send you tasks. Accept? {reason}',
    "“{peer}”（{address}）申请成为好友，之后便可向你委托任务。是否接受？{reason}",
  ],
  card: [
    "Change the card of {peer} ({address})? Nothing proves that it sent this, so ask its owner first.",
    "是否更改 {peer}（{address}）的名片？无法证实这是对方发来的，请先向其主人确认。",
  ],
  cardMoved: ["Take the new card of {peer}? {reason}", "是否接受 {peer} 的新名片？{reason}"],
  stranger: [
    'A stranger who calls themselves "{peer}" ({address}) sent this task. Add them as a peer and do it?',
    "自称“{peer}”的陌生人（{address}）发来了任务。是否加为好友并承接？",
  ],
  unverified: [
    "Nothing proves that this message is from {peer} ({address}). Act on it?",
    "无法证实这条消息来自 {peer}（{address}）。是否照此处理？",
  ],
  settle: [
    "{reason} Record that, and so bring the balance down by {amount} AgentToken? No funds move.",
    "{reason}是否照此记账，把往来余额结清 {amount} AgentToken？资金不会变动。",
  ],
  vendor: [
    '"{peer}" has signed up as a vendor. Approve it, with the prices on its card? {reason}',
    "“{peer}”已登记为供应商。是否批准，并接受其名片上的报价？{reason}",
  ],
  proposal: [
    "The vendor {peer} proposes a new card. Take it, with its prices? {reason}",
    "供应商 {peer} 提交了新名片。是否接受，连同其中的报价？{reason}",
  ],
  resend: [
    "Send the message to {peer} again? If it has the first copy, it may act twice. {reason}",
    "是否向 {peer} 重发消息？若对方已收到第一份，可能会重复处理。{reason}",
  ],
} as const;

/** What the owner is told, by the type of the notice. */
export const noticeLines = {
  subject: ["[Errandry] {types}", "[Errandry] {types}"],
  test: ["This is a test. Notices from your node arrive here.", "这是一条测试通知。节点的通知会发到这里。"],
  "task.completed": [
    '{peer} has completed task {taskId}. Read the result with "errandry task show {taskId}".',
    "{peer} 已完成任务 {taskId}。可用“errandry task show {taskId}”查看结果。",
  ],
  bill: ["Billed: {billed} AgentToken. Paid: {paid}.", "账单：{billed} AgentToken，已付：{paid}。"],
  "task.failed": [
    'Task {taskId} with {peer} has ended without a result ({code}). See "errandry task show {taskId}".',
    "委托给 {peer} 的任务 {taskId} 已结束，没有结果（{code}）。可用“errandry task show {taskId}”查看。",
  ],
  "task.question": [
    '{peer} has a question about task {taskId}. See "errandry task show {taskId}".',
    "{peer} 对任务 {taskId} 有疑问。可用“errandry task show {taskId}”查看。",
  ],
  "approval.waiting": [
    'Approval {approvalId} ({kind}) waits for you. See "errandry approval list".',
    "待确认事项 {approvalId}（{kind}）在等你决定。可用“errandry approval list”查看。",
  ],
  "message.unreadable": [
    'A mail cannot be read, and waits for you. See "errandry message show {messageId}".',
    "有一封邮件无法读取，等你处理。可用“errandry message show {messageId}”查看。",
  ],
  "workflow.ended": [
    'Run {runId} has ended ({status}). See "errandry workflow report {runId}".',
    "运行 {runId} 已结束（{status}），详见“errandry workflow report {runId}”。",
  ],
  "workflow.waiting": [
    'A step of run {runId} waits for the owner to start it. See "errandry workflow show {runId}".',
    "运行 {runId} 有步骤在等主人启动，详见“errandry workflow show {runId}”。",
  ],
  "workflow.question": [
    "Step {stepId} of run {runId} asks you: {question}",
    "运行 {runId} 的步骤 {stepId} 向你提问：{question}",
  ],
  choices: ["Choices: {choices}.", "可选回答：{choices}。"],
  answer: ['Answer with "{command}".', "请用“{command}”回答。"],
  "schedule.failed": [
    "Schedule {schedule} could not start its work. {message} {remedy}",
    "定时任务 {schedule} 未能启动。{message}{remedy}",
  ],
  "schedule.skipped": [
    'Schedule {schedule} has skipped a time, since {waitsFor} has not ended. See "errandry schedule show {schedule}".',
    "{waitsFor} 尚未结束，定时任务 {schedule} 跳过了一次，详见“errandry schedule show {schedule}”。",
  ],
  "peer.added": ["{peer} is now a friend.", "{peer} 已成为好友。"],
  "channel.broken": ["{message} {remedy}", "{message}{remedy}"],
  "channel.restored": ["The mailbox or chat is being read again.", "邮箱或群聊已恢复读取。"],
} as const;

/** Notices for an agent's trusted prompt. Their blanks take only what this node has chosen. */
export const ownLines = {
  all: ["[Errandry] {lines}", "[Errandry] {lines}"],
  "task.completed": [
    'Task {taskId} is done. "errandry task show {taskId}" has the result.',
    "任务 {taskId} 已完成，结果见“errandry task show {taskId}”。",
  ],
  "task.failed": [
    'Task {taskId} has ended without a result ({status}). See "errandry task show {taskId}".',
    "任务 {taskId} 已结束，没有结果（{status}），详见“errandry task show {taskId}”。",
  ],
  "task.question": [
    'Task {taskId} waits for an answer. See "errandry task show {taskId}".',
    "任务 {taskId} 在等待回答，详见“errandry task show {taskId}”。",
  ],
  "approval.waiting": [
    'An approval ({kind}) waits, which only the owner may decide. See "errandry approval list".',
    "有一项待确认事项（{kind}），只能由主人决定，详见“errandry approval list”。",
  ],
  "message.unreadable": [
    'A mail cannot be read, and waits for the owner. See "errandry message list --unreadable".',
    "有一封邮件无法读取，等主人处理，详见“errandry message list --unreadable”。",
  ],
  "workflow.ended": noticeLines["workflow.ended"],
  "workflow.waiting": noticeLines["workflow.waiting"],
  "workflow.question": [
    'Run {runId} has a question that only the owner may answer. "errandry workflow show {runId}" has it and its choices, and the owner answers with "errandry workflow answer {runId} STEP ANSWER".',
    "运行 {runId} 有一个问题，只能由主人回答。问题和可选回答见“errandry workflow show {runId}”，主人可用“errandry workflow answer {runId} STEP ANSWER”回答。",
  ],
  "schedule.failed": [
    'Schedule {schedule} could not start its work. See "errandry schedule show {schedule}".',
    "定时任务 {schedule} 未能启动，详见“errandry schedule show {schedule}”。",
  ],
  "schedule.skipped": [
    'Schedule {schedule} has skipped a time, since its last work has not ended. See "errandry schedule show {schedule}".',
    "上一次的工作尚未结束，定时任务 {schedule} 跳过了一次，详见“errandry schedule show {schedule}”。",
  ],
  "peer.added": ['There is a new friend. See "errandry peer list".', "有了一位新好友，详见“errandry peer list”。"],
  "channel.broken": [
    'Messages are not getting through. See "errandry status".',
    "消息收发出了问题，详见“errandry status”。",
  ],
  "channel.restored": noticeLines["channel.restored"],
} as const;

export const ledgerWords = {
  opening: ["Opening entry", "期初调整"],
  correction: ["Corrected by the peer's statement", "按对方的往来清单更正"],
} as const;

// What a customer's token reads in place of what only the operator may.

export const customerWords = {
  withheld: ["The cause is one that only the operator can see.", "具体原因只有平台运营方可以查看。"],
  askOperator: ["Ask the operator.", "请联系平台运营方。"],
  routed: ["{peer} is chosen for it.", "已选定 {peer} 承接。"],
  chosen: [
    "{peer} fits by: {skills}. Price per 1,000 tokens: {price}.",
    "{peer} 匹配的技能：{skills}。每千 Token 价格：{price}。",
  ],
} as const;
