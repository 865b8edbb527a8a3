// The words of bots, and of replies to notices.

export const botHelp = {
  bot: [
    "decide and ask from Telegram, Discord, Feishu, Lark or WeCom",
    "在 Telegram、Discord、飞书、Lark 或企业微信里审批和下达任务",
  ],
  botSet: [
    "check and save a bot: telegram, discord, feishu, lark or wecom",
    "验证并保存机器人：telegram、discord、feishu、lark 或 wecom",
  ],
  botSecret: ["read the bot's token or secret from standard input", "从标准输入读取机器人的令牌或密钥"],
  botId: ["Feishu's or Lark's App ID, or WeCom's Bot ID", "飞书或 Lark 的 App ID，或企业微信的 Bot ID"],
  botUrl: ["another root for the platform's API", "改用其他的平台 API 地址"],
  botList: ["list the bots, and whom they listen to", "列出机器人及已配对的用户"],
  botRemove: ["forget a bot, and those who were paired through it", "移除机器人及通过它配对的用户"],
  botPair: ["make a code that pairs a chat account", "生成用于配对聊天账号的配对码"],
  botCustomer: ["for a user of this customer, and not for the owner", "配对为该客户的用户，而不是主人"],
  botUserName: ["whom the audit log names", "审计日志中记录的操作人"],
  botSpeaks: ["the language of the bot's messages to this person: en or zh", "机器人对此人使用的语言：en 或 zh"],
  botUnpair: ["stop listening to someone, or take a code back", "解除配对，或收回配对码"],
} as const;

const shared = {
  platform: ["Platform", "平台"],
  actsAs: ["Acts as", "身份"],
  theOwner: ["the owner", "主人"],
  chatAccount: ["Chat account", "聊天账号"],
  codeWaits: ["a code that is good until {time}", "配对码，{time} 前有效"],
  sendOwnCode: [
    "Send this code to your bot in a private chat, by {time}. Whoever sends it can approve and spend as you.",
    "请在 {time} 前把这个配对码私聊发给你的机器人。发送者将能以你的身份审批和花费。",
  ],
  passCodeOn: [
    "Give this code to a user of {customer}, who sends it to the bot in a private chat by {time}. That person can then spend the customer's funds.",
    "请把这个配对码交给 {customer} 的用户，由其在 {time} 前私聊发给机器人。此人随后可以使用该客户的余额。",
  ],
} as const;

export const botScreens = {
  ...shared,
  askBotSecret: ["The bot's token or secret", "机器人的令牌或密钥"],
  noBots: ['No bots. Add one with "errandry bot set".', "还没有机器人。可用“errandry bot set”添加。"],
  noChatUsers: [
    'Nobody is paired yet. Keep "errandry serve" running, and run "errandry bot pair".',
    "还没有人配对。请保持“errandry serve”运行，再执行“errandry bot pair”。",
  ],
} as const;

export const botConsole = {
  ...shared,
  chatBots: ["Chat bots", "聊天机器人"],
  chatBotsHint: [
    "A bot tells you what waits, takes your yes or no, and starts work that you ask for. It needs no public address.",
    "机器人会通知待办事项、接收你的决定，还能按你的指令开始工作。不需要公网地址。",
  ],
  addBot: ["Add a bot", "添加机器人"],
  bot_telegram: ["Telegram", "Telegram"],
  bot_discord: ["Discord", "Discord"],
  bot_feishu: ["Feishu", "飞书"],
  bot_lark: ["Lark", "Lark"],
  bot_wecom: ["WeCom", "企业微信"],
  botSteps_telegram: ["Write /newbot to @BotFather, and copy the token.", "向 @BotFather 发送 /newbot，然后复制令牌。"],
  botSteps_discord: [
    "Make an application in the developer portal, copy its bot's token, and add the bot to a server that you are in.",
    "在开发者后台创建应用，复制其机器人令牌，并把机器人加入你所在的服务器。",
  ],
  botSteps_feishu: [
    "Make a custom app with a bot that may send and receive private messages, and save it here. Then choose the long connection for the event im.message.receive_v1 and the callback card.action.trigger, and publish the app.",
    "创建带机器人的企业自建应用，开通单聊消息的收发权限，并在这里保存。然后选择“长连接”，订阅事件 im.message.receive_v1 和回调 card.action.trigger，再发布应用。",
  ],
  botSteps_wecom: [
    "Make a smart bot in API mode with a long connection, and copy its Bot ID and secret.",
    "创建智能机器人，选择“API 模式”和“长连接”，然后复制 Bot ID 和 Secret。",
  ],
  botIdField: ["App ID or Bot ID", "App ID 或 Bot ID"],
  botSecretField: ["Token or secret", "令牌或密钥"],
  botUrlField: ["Another address for its API", "其他 API 地址"],
  botUrlHint: ["Left empty, it is the platform's own.", "不填则使用平台的官方地址。"],
  removeBotHint: ["Those who were paired through it are removed too.", "通过它配对的用户也会一并移除。"],
  pairAccount: ["Pair an account", "配对账号"],
  makeCode: ["Make a code", "生成配对码"],
  pairCustomerHint: ["With no customer, the account acts as the owner.", "不选客户时，该账号以主人的身份操作。"],
  botLanguage: ["Language of the bot's messages", "机器人消息的语言"],
  nobodyPaired: ["Nobody is paired yet, so the bots listen to no one.", "还没有人配对，机器人不会听从任何人。"],
  unpair: ["Unpair", "解除配对"],
} as const;

export const botActions = {
  bot_changed: ["Bot changed", "修改机器人"],
  chat_code_issued: ["Pairing code made", "生成配对码"],
  chat_user_paired: ["Chat account paired", "配对聊天账号"],
  chat_user_removed: ["Chat account unpaired", "解除配对"],
} as const;

/** What a person reads in a mail or a chat. */
export const deskWords = {
  replyAbove: ["Write your answer above this line.", "请把回答写在这一行的上方。"],
  ofCustomer: ["  Customer: {text}", "  客户：{text}"],
  request: ["  Request: {text}", "  请求：{text}"],
  result: ["  Result: {text}", "  结果：{text}"],
  files: ["  Files, which the console opens: {text}", "  附件数（可在控制台查看）：{text}"],
  theirWords: ["  Their words: {text}", "  对方留言：{text}"],
  key: ["  Key: {text}", "  密钥指纹：{text}"],
  changes: ["  Changes: {text}", "  变更：{text}"],
  peerAsks: ["{peer} asks about task {id}: {text}", "{peer} 就任务 {id} 提问：{text}"],
  stepAsks: ["Run {id} asks: {text}", "运行 {id} 提问：{text}"],
  replyWord: ['Reply "yes" or "no".', "请回复“同意”或“拒绝”。"],
  replyChoice: ["Reply with one of these: {choices}", "请回复其中一项：{choices}"],
  replyText: ["Reply with your answer.", "请直接回复你的回答。"],
  numberedWord: ['Reply "#{number} yes" or "#{number} no".', "请回复“#{number} 同意”或“#{number} 拒绝”。"],
  numberedChoice: ['Reply "#{number}" and one of these: {choices}', "请回复“#{number}”加上其中一项：{choices}"],
  numberedText: ['Reply "#{number}" and your answer.', "请回复“#{number}”加上你的回答。"],
  approve: ["Approve", "同意"],
  deny: ["Deny", "拒绝"],
  start: ["Start", "开始"],
  drop: ["Cancel", "取消"],
  approved: ["→ Approved.", "→ 已同意。"],
  denied: ["→ Denied.", "→ 已拒绝。"],
  answered: ["→ Answered.", "→ 已回答。"],
  started: ["→ Confirmed.", "→ 已确认。"],
  dropped: ["→ Cancelled.", "→ 已取消。"],
  over: ["→ It no longer waits for you.", "→ 已无需处理。"],
  tooLate: [
    "That no longer waits for you, so your answer has changed nothing.",
    "该事项已无需处理，你的回复没有产生任何影响。",
  ],
  unclearMail: [
    "Your reply was not clear, so nothing has been decided. Reply to this mail, with the answer alone on the first line.",
    "没有看懂你的回复，因此未作任何处理。请回复这封邮件，并把回答单独写在第一行。",
  ],
  inConsole: ["(It is a customer's, so read it in the console.)", "（这是客户的任务，请在控制台查看问题。）"],
  notVouchedFor: [
    "This address or chat was set up before the passphrase. Set it up again, in the console under Notices.",
    "这个邮箱地址或聊天账号是在设置口令之前添加的。请在控制台的“通知”页面重新设置一次。",
  ],
  unclearChat: [
    'That was not clear, so nothing has been decided. Press a button, or begin with the number, as in "#3 yes".',
    "没有看懂，因此未作任何处理。请点击按钮，或以编号开头，如“#3 同意”。",
  ],
  notDone: ["{what}\nYour answer has changed nothing. {why}", "{what}\n你的回复没有生效。{why}"],
  paired: ["You are paired.", "配对成功。"],
  help: [
    "Write what you want done. You will see the plan and the most that it can cost, and nothing starts until you confirm.",
    "告诉我你想做什么。你会先看到计划和费用上限，确认后才会开始。",
  ],
  stranger: [
    "This bot listens only to paired accounts. If you have a code, send it.",
    "本机器人只听从已配对的账号。如果你有配对码，请发送给我。",
  ],
  wrongCode: ["That code has been used, or has expired. Ask for a new one.", "该配对码已用过或已过期，请重新索取。"],
  noPlan: ["That cannot be planned. {why}", "无法制定计划。{why}"],
  planFor: ["Plan: {text} (at most {ceiling} AgentToken)", "计划：{text}（最多花费 {ceiling} AgentToken）"],
  moreSteps: ["- and {count} more", "- 另有 {count} 个步骤"],
  notStarted: ["It has not started. {why}", "未能开始。{why}"],
  progress: ["Run {id}: {done} of {count} steps done", "运行 {id}：已完成 {done}/{count} 个步骤"],
  restOfReport: [
    "The rest of the report is in the console, under run {id}.",
    "报告的其余部分请在控制台的运行 {id} 中查看。",
  ],
} as const;
