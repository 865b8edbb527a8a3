// The console's words for ordering work, steering it and settling its bill, and for reaching the peers that do it.

export const workConsole = {
  // Acts
  goToPage: ["Go to {page}", "前往“{page}”"],
  passphraseFor: ["To do this: {act}", "要执行的操作：{act}"],
  removeFile: ["Remove the file", "移除文件"],
  removeFiles: ["Remove the files", "移除文件"],
  fileChanged: ["{name} has changed or moved since you chose it.", "{name} 在你选择之后被修改或移动过。"],
  chooseAgain: [
    "A browser cannot read it anew by itself. Choose it again.",
    "浏览器无法自行重新读取，请重新选择该文件。",
  ],
  inFile: ["{name}: ", "{name}："],
  furtherOptions: ["More options", "更多选项"],
  onePerLine: ["One on each line", "每行一项"],
  inviteUnanswerable: [
    "An invite could not be answered. Set up a mailbox first, or give the node a URL in the settings.",
    "发出的邀请将无法得到回应。请先设置邮箱，或在设置中填写节点的 URL。",
  ],
  detail: ["{name}: {value}", "{name}：{value}"],
  entryAsRecorded: ["As recorded", "原始记录"],

  // Delegating
  noteForGuest: ["A note for it, if any", "附加说明（可不填）"],
  filesAsText: ["It takes no files, and is sent their text.", "对方不接收文件，将改为发送文件中的文字。"],
  inputIfAny: ["Data to send along, as JSON", "随任务发送的数据（JSON）"],
  maxRetries: ["Retries", "重试次数"],
  retryDelay: ["Seconds before a retry", "重试间隔（秒）"],
  parentTask: ["Part of the task", "所属任务"],
  relatedTasks: ["Related tasks", "相关任务"],
  taskIdHint: ["The whole id of an earlier task", "此前任务的完整 ID"],
  taskIdsHint: ["Whole ids, with spaces or commas between them", "完整的任务 ID，用空格或逗号分隔"],
  ownTaskId: ["An id of your own", "自定义 ID"],
  ownTaskIdHint: ["The same request under the same id is sent only once", "ID 和内容都相同的请求只会发送一次"],

  // Steering
  billWaits: ["bill to decide", "账单待确认"],
  billedAs: ["billed {amount}", "账单 {amount}"],
  noRedoByPeer: [
    "No redo: {peer} has no message for that. Deny this result and delegate again, or accept it and reply.",
    "无法要求重做：{peer} 不支持重做。可以拒绝该结果后重新委托，或接受后再回复。",
  ],
  noRedoLeft: ["No redo: it has been sent back twice, which is the most.", "无法要求重做：已重做两次，达到上限。"],
  noRedoInTime: [
    "No redo: the run or the task that it is part of has no time left.",
    "无法要求重做：它所属的运行或上级任务已到截止时间。",
  ],
  noRedoOfFinal: [
    "An accepted result is final, and cannot be redone. To be able to send one back, choose to review it when you delegate.",
    "结果一经接受即为最终结果，无法要求重做。如需保留重做的机会，请在委托时选择审核结果。",
  ],
  redoesLeft: ["Redos left, with this one: {count}", "剩余重做次数（含本次）：{count}"],
  redoDeadlineHint: ["Such as 2h. Left empty, it has as long as last time.", "如 2h。不填则与上一轮的时长相同。"],
  cancelFailsStep: [
    'This task is step "{step}" of the run {run}. That step will fail, and so will the run, unless it can do without the step.',
    "该任务是运行 {run} 的步骤“{step}”。取消后该步骤将失败；除非运行可以缺少该步骤，否则整个运行也会失败。",
  ],
  cancelFailsSubtask: [
    "Your runner hired this for another task, and will have to do without it.",
    "这是执行器为另一个任务发出的子任务，取消后它将得不到这部分结果。",
  ],
  cancelLeavesBill: [
    "{peer} has billed {amount} for this result. Cancelling refuses the result and disputes the bill, and the owner must then pay it or void it.",
    "{peer} 已就该结果开出 {amount} 的账单。取消即拒绝该结果，账单将转为有争议，之后须由主人决定照付还是作废。",
  ],
  cancelMayBeBilled: [
    "If {peer} has finished meanwhile, its bill will still come. It is then disputed, and the owner must pay it or void it.",
    "如果 {peer} 此时已经完成，账单仍会发来。届时账单将转为有争议，须由主人决定照付还是作废。",
  ],
  cancelIsUntold: [
    "{peer} cannot be told, and may go on working. Its result will not be taken.",
    "无法通知 {peer}，对方可能会继续执行，但其结果不会被接受。",
  ],

  // Bills
  disputeBill: ["Dispute the bill", "对账单提出异议"],
  disputedField: ["What is wrong", "有异议的项目"],
  noField: ["No one figure", "不针对具体数字"],
  expectedValue: ["What it should be", "应有的数值"],
  reviseBill: ["Revise the bill", "修改账单"],
  reviseHint: ["Fill in what changes. A bill can be revised three times.", "只需填写要改的项。账单最多可修改三次。"],
  atMost: ["At most, in AgentToken", "金额上限（AgentToken）"],
  marginShare: ["Margin, such as 0.2", "利润率，如 0.2"],
  withdrawBill: ["Withdraw the bill", "撤回账单"],
  withdrawBillHint: ["The work is then free.", "撤回后该任务不再收费。"],
  settleBill: ["Settle the bill", "结算账单"],
  settlePays: [
    "This pays it. Left empty, the amount is its total of {total}.",
    "将支付该账单。不填则按总额 {total} 支付。",
  ],
  settleBooks: [
    "This books it as paid to you. Left empty, the amount is what was offered, or else its total of {total}.",
    "将把该账单记为已收款。不填则按对方确认的金额入账，没有则按总额 {total}。",
  ],
  checkReceipt: ["Check a receipt", "校验回执"],
  check: ["Check", "校验"],
  receiptText: ["The receipt's text", "回执内容"],
  orReceiptFile: ["Or its file", "或选择回执文件"],
  receiptSound: ["The receipt is sound.", "回执校验通过。"],
  receiptKeysHint: [
    "It is checked by the keys in it. Compare their fingerprints with those on the two cards.",
    "校验依据的是回执中的密钥，请把指纹与双方名片上的核对。",
  ],

  // Peers
  findPeer: ["Find who could do a task", "描述任务，查找能做的协作方"],
  nobodyFits: ["No peer's skills fit that.", "没有技能相符的协作方。"],
  loadRegistry: ["Load a registry", "导入注册表"],
  load: ["Load", "导入"],
  registryFile: ["Its file", "注册表文件"],
  registryHint: [
    "An agent_registry.json. Its agents are added or updated, or none if one is wrong.",
    "即 agent_registry.json。其中的智能体会全部添加或更新；只要有一个有误，就都不导入。",
  ],
  agentsLoaded: ["Agents added or updated: {count}", "已添加或更新 {count} 个智能体"],
  addCaller: ["Add a caller", "添加调用方"],
  callerHint: [
    "A caller has no card, and only sends you tasks. By HTTP it needs a key, which you issue on its page.",
    "调用方没有名片，只向你发来任务。通过 HTTP 调用需要密钥，可在它的页面签发。",
  ],
  callerId: ["Its id", "它的 ID"],
  dialect: ["Protocol", "协议"],
  openCaller: ["Open {peer}", "查看 {peer}"],
  callbackOrigins: ["Where its results may be posted", "允许的回调来源"],
  callbackOriginsHint: [
    "One origin on each line, such as https://host.example.test",
    "每行一个，如 https://host.example.test",
  ],
  issueKey: ["Issue a key", "签发密钥"],
  issueKeyHint: [
    "It sends this key with its calls. Any earlier key stops working.",
    "对方调用时须带上该密钥，之前签发的密钥将失效。",
  ],
  keyMade: ["This is shown once. Give it to the peer's owner.", "密钥只显示这一次，请交给对方的主人。"],
  addresses: ["Addresses", "联系地址"],
  editAddresses: ["Edit", "编辑"],
  addressHint: ["Left empty, it is removed", "留空则删除"],
  confirmUrl: ["I confirm this URL, even if it is on a private network", "我确认该 URL，即使它位于内网"],
  addressOn: ["Its address on {channel}", "它在 {channel} 上的地址"],
  forgetCredential: ["Remove the stored key", "删除已保存的密钥"],
  replaceKey: ["Replace the pinned key", "替换已固定的密钥"],
  replaceKeyHint: [
    "Only once its owner has confirmed that the new card is theirs.",
    "仅在对方的主人确认新名片属实后勾选。",
  ],
  friendNote: ["A few words for its owner", "给对方主人的留言"],
  noFriendRequest: ["Send no friend request", "不发送好友申请"],
} as const;
