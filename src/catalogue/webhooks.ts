// The words of webhooks.

export const webhookHelp = {
  webhook: [
    "post the events of tasks, runs and approvals to other systems",
    "把任务、运行和待确认事项的事件推送给其他系统",
  ],
  webhookAdd: ["post events to a URL, and show its secret once", "向一个 URL 推送事件，密钥只显示一次"],
  webhookCustomer: ["it gets this customer's events, and no others", "只推送该客户的事件"],
  webhookEvent: [
    "a type such as run.completed, or a group such as task.* (default: all); repeat for more",
    "事件类型（如 run.completed）或一组事件（如 task.*），默认全部；可重复",
  ],
  webhookList: ["list webhooks, and whether they get through", "列出 Webhook 及其是否正常"],
  webhookShow: ["one webhook, and why it fails if it does", "查看一个 Webhook 及其失败原因"],
  webhookTest: [
    "post a test event now; if it passes, a disabled webhook is enabled again",
    "立即推送一条测试事件；测试通过后，已停用的 Webhook 会重新启用",
  ],
  webhookDeliveries: ["the log of a webhook's deliveries, newest first", "Webhook 的推送记录，最新的在前"],
  deliveryStatus: ["only those that are pending, delivered or failed", "仅限该状态：pending、delivered 或 failed"],
  webhookResend: ["send a delivery again, under the same webhook-id", "重新推送，webhook-id 不变"],
  resendFailed: ["all that have failed, in place of one", "重新推送所有已失败的记录"],
  webhookRemove: ["remove a webhook, with its log", "删除 Webhook 及其推送记录"],
} as const;

/** What the command line and the console share. */
const webhookLabels = {
  webhookServer: ["Server", "服务器"],
  webhookEvents: ["Events", "事件"],
  webhookAddedBy: ["Added by", "添加者"],
  webhookByCustomer: ["the customer", "客户"],
  webhookFailingSince: ["Failing since", "开始失败时间"],
  webhook_ok: ["ok", "正常"],
  webhook_failing: ["failing", "推送失败"],
  webhook_disabled: ["disabled", "已停用"],
  deliveriesPending: ["Pending", "待推送"],
  deliveriesFailed: ["Failed", "已失败"],
  deliveryAttempts: ["Attempts", "尝试次数"],
  deliveryNext: ["Next attempt", "下次尝试"],
  delivery_pending: ["pending", "待推送"],
  delivery_delivered: ["delivered", "已送达"],
  delivery_failed: ["failed", "已失败"],
  webhookTestPassed: ["The test was delivered (HTTP {status}).", "测试事件已送达（HTTP {status}）。"],
} as const;

export const webhookScreens = {
  ...webhookLabels,
  noWebhooks: [
    'No webhooks. Add one with "errandry webhook add URL".',
    "还没有 Webhook。可用“errandry webhook add URL”添加。",
  ],
  noDeliveries: ["No deliveries.", "没有推送记录。"],
  webhookEnableIt: [
    'Once it works again, "errandry webhook test {id}" enables it, and "errandry webhook resend {id} --failed" sends what it has missed.',
    "修复后，运行“errandry webhook test {id}”即可重新启用，再用“errandry webhook resend {id} --failed”补发错过的事件。",
  ],
  deliveriesResent: ["Deliveries queued again: {count}.", "已重新排队 {count} 条推送。"],
} as const;

export const webhookNotes = {
  approval_approved: ["The owner has approved {id} ({kind}).", "主人已确认 {id}（{kind}）。"],
  approval_denied: ["The owner has denied {id} ({kind}).", "主人已拒绝 {id}（{kind}）。"],
} as const;

export const webhookActions = {
  webhook_added: ["Webhook added", "添加 Webhook"],
  webhook_removed: ["Webhook removed", "删除 Webhook"],
  webhook_disabled: ["Webhook disabled", "停用 Webhook"],
  webhook_enabled: ["Webhook enabled", "启用 Webhook"],
  webhook_resent: ["Deliveries sent again", "重新推送"],
} as const;

export const webhookConsole = {
  ...webhookLabels,
  webhooks: ["Webhooks", "Webhook"],
  webhooksHint: [
    "A webhook tells another system what happens here, by signed posts that are retried for three days.",
    "Webhook 把这里发生的事件签名后推送给其他系统，失败时会在三天内重试。",
  ],
  noWebhooks: ["No webhooks yet", "还没有 Webhook"],
  addWebhook: ["Add a webhook", "添加 Webhook"],
  webhookUrl: ["URL", "URL"],
  webhookUrlHint: [
    "Only its server is shown afterwards, so it may hold a key.",
    "之后只显示其服务器，因此其中可以带密钥。",
  ],
  webhookEventsHint: ["Tick none to get them all.", "不勾选则推送全部事件。"],
  webhookMade: [
    "This secret is shown once. The receiver checks each post with it, as Standard Webhooks describes.",
    "密钥只显示这一次。接收方应按 Standard Webhooks 规范用它校验每次推送。",
  ],
  webhookOfNotices: ["Your notices", "你的通知"],
  webhookCreated: ["Added", "添加时间"],
  webhookIsOff: ["This webhook is disabled.", "该 Webhook 已停用。"],
  webhookIsOffRemedy: [
    "A test that passes enables it again. You can then send what it has missed.",
    "测试通过后会重新启用，之后可以补发错过的事件。",
  ],
  testWebhook: ["Send a test", "发送测试"],
  removeWebhookHint: [
    "Its log goes with it, and what is pending is never posted.",
    "其推送记录会一并删除，待推送的事件也不再推送。",
  ],
  deliveries: ["Deliveries", "推送记录"],
  noDeliveries: ["Nothing has been posted", "还没有推送"],
  noDeliveriesHint: ["Each event is listed here for 30 days.", "每个事件的记录在这里保留 30 天。"],
  resendDelivery: ["Send again", "重新推送"],
  resendFailed: ["Send all failed again", "重新推送全部失败项"],
} as const;
