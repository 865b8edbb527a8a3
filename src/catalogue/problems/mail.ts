// What goes wrong with a mailbox, and with the mail in it.

import { NOTHING } from "./remedies.js";

const MEND = [
  'Ask its sender again, or mend it yourself and use "errandry message apply".',
  "请让对方重发，或自行修正后用“errandry message apply”处理。",
] as const;
const TRIED_AGAIN = ["Nothing to do: it is tried again.", "无需处理，稍后会重试。"] as const;

export const mailProblems = {
  not_protocol_mail: {
    message: ["The mail's subject is not that of an agent's message.", "这封邮件的主题不是智能体消息的主题。"],
    remedy: [
      'Only mail with a subject such as "Agent-Network-Task: ID" or "[BossAgents-Result] ID" is read.',
      "只有主题形如“Agent-Network-Task: ID”或“[BossAgents-Result] ID”的邮件才会被读取。",
    ],
  },
  tls_mode_wrong: {
    message: ["{server} does not speak TLS in the way that its URL says.", "{server} 的 TLS 方式与 URL 所写的不符。"],
    remedy: [
      "Ports 465 and 993 take smtps:// and imaps://. Ports 587 and 143 take smtp:// and imap://, and must offer STARTTLS.",
      "465 和 993 端口请用 smtps:// 和 imaps://；587 和 143 端口请用 smtp:// 和 imap://，且服务器须支持 STARTTLS。",
    ],
  },
  inbox_failed: {
    message: ["Cannot read the inbox at {server}: {detail}", "无法读取 {server} 上的收件箱：{detail}"],
    remedy: [
      "If this lasts, check your network and that IMAP is switched on. No mail is skipped meanwhile.",
      "如果持续出现，请检查网络并确认已开启 IMAP。期间的邮件不会被漏掉。",
    ],
  },
  mail_refused: {
    message: ["{server} refused the mail: {detail}", "{server} 拒收了邮件：{detail}"],
    remedy: [
      "Check the peer's address with \"errandry peer show\", and your mailbox's sending limits.",
      "请用“errandry peer show”核对对方的地址，并检查邮箱的发信限制。",
    ],
  },
  certificate_untrusted: {
    message: ["The certificate of {server} is not trusted: {detail}", "{server} 的证书不可信：{detail}"],
    remedy: [
      'Check the host name and your clock. Give a private CA to "errandry mail set --ca FILE", or for HTTP in NODE_EXTRA_CA_CERTS.',
      "请核对主机名和本机时钟。私有 CA 请用“errandry mail set --ca 文件”提供；HTTP 则设置 NODE_EXTRA_CA_CERTS。",
    ],
  },
  mail_login_refused: {
    message: [
      "{server} refused the login of {user}, which is not tried again: {detail}",
      "{server} 拒绝了 {user} 的登录，已停止重试：{detail}",
    ],
    remedy: [
      'Most providers want an app password, an authorisation code or OAuth2, and IMAP and SMTP switched on. Run "errandry mail set" with the right one, or "errandry doctor" to try this one again.',
      "多数邮箱需要授权码、应用专用密码或 OAuth2，并须开启 IMAP 和 SMTP。请用正确的凭据运行“errandry mail set”，或运行“errandry doctor”重试。",
    ],
  },
  mail_login_deferred: {
    message: ["{server} takes no login from {user} for now: {detail}", "{server} 暂时不接受 {user} 登录：{detail}"],
    remedy: [
      "It is tried again. If this lasts, close other programs that use the mailbox.",
      "稍后会重试。如果持续出现，请关闭其他正在使用该邮箱的程序。",
    ],
  },
  mail_login_unclear: {
    message: [
      "The server says this both when it is busy and when the password is wrong. A saved login is tried again within 15 minutes.",
      "服务器繁忙和密码错误时都会这样答复。已保存的登录会在 15 分钟内重试。",
    ],
    remedy: [
      'If this lasts, run "errandry mail set" with a new password.',
      "如果持续出现，请用新的密码运行“errandry mail set”。",
    ],
  },
  mail_proxy_in_the_way: {
    message: ["The way there was the proxy {proxy}.", "此连接经由代理 {proxy}。"],
    remedy: [
      'Check that it is running and allows the mail ports, which many do not. "errandry mail set --proxy URL" names another, and "--proxy none" goes directly.',
      "请确认代理正在运行并允许邮件端口（许多代理不允许）。可用“errandry mail set --proxy URL”另行指定代理，或用“--proxy none”直连。",
    ],
  },
  server_silent: {
    message: ["{server} gave no answer in {seconds} seconds.", "{server} 在 {seconds} 秒内没有应答。"],
    remedy: [
      'It is tried again, and no mail is skipped. On a slow link, run "errandry config set mailTimeoutSeconds N".',
      "稍后会重试，不会漏掉邮件。网络较慢时请运行“errandry config set mailTimeoutSeconds N”。",
    ],
  },
  mailbox_missing: {
    message: ["This node has no mailbox.", "本节点还没有设置邮箱。"],
    remedy: ['Run "errandry mail set".', "请运行“errandry mail set”。"],
  },
  provider_unknown: {
    message: ["The mail servers of {address} are not known.", "不知道 {address} 使用哪些邮件服务器。"],
    remedy: [
      "Give --smtp and --imap, or --provider with one of: {names}.",
      "请提供 --smtp 和 --imap，或用 --provider 指定以下之一：{names}。",
    ],
  },
  password_missing: {
    message: [
      "No password was given: pass it on standard input, with --password-stdin.",
      "没有提供密码：请加上 --password-stdin，从标准输入传入。",
    ],
    remedy: ["For OAuth2, give --token-command in its place.", "使用 OAuth2 时请改用 --token-command。"],
  },
  password_and_token: {
    message: ["Both a password and a token command were given.", "同时提供了密码和令牌命令。"],
    remedy: ["Give one of them.", "请只提供其中一个。"],
  },
  oauth_required: {
    message: ["This mailbox cannot be opened with a password.", "该邮箱无法用密码登录。"],
    remedy: NOTHING,
  },
  mail_token_refused: {
    message: ["The server did not take the access token.", "服务器不接受该访问令牌。"],
    remedy: [
      'Check that it is for this address and allows IMAP and SMTP. Microsoft 365 also needs SMTP AUTH switched on. Then run "errandry doctor".',
      "请确认令牌属于该地址并有 IMAP 和 SMTP 权限；Microsoft 365 还须开启 SMTP AUTH。然后运行“errandry doctor”。",
    ],
  },
  token_command_failed: {
    message: ["The token command failed: {detail}", "令牌命令执行失败：{detail}"],
    remedy: [
      "Run it yourself from your home folder. It must work without a terminal, and may need you to sign in again.",
      "请在你的主目录下手动运行该命令。它须能在没有终端时运行，也可能需要你重新登录。",
    ],
  },
  token_not_printed: {
    message: [
      "The token command printed no access token, or more than that.",
      "令牌命令没有输出访问令牌，或输出了多余内容。",
    ],
    remedy: ["Have it print the token alone.", "请让它只输出令牌本身。"],
  },
  ca_invalid: {
    message: ["The CA file has no readable certificate.", "CA 文件中没有可读取的证书。"],
    remedy: [
      'Give it as PEM, which opens with "-----BEGIN CERTIFICATE-----".',
      "请提供 PEM 格式的文件，以“-----BEGIN CERTIFICATE-----”开头。",
    ],
  },
  host_unknown: {
    message: ["The name {host} was not found: {detail}", "无法解析域名 {host}：{detail}"],
    remedy: [
      'Check your network and its DNS. If the name is wrong, run "errandry mail set".',
      "请检查网络和 DNS。如果域名有误，请运行“errandry mail set”。",
    ],
  },
  mail_did_not_arrive: {
    message: [
      "The test mail was accepted, and has not arrived in {seconds} seconds.",
      "测试邮件已被服务器接收，但 {seconds} 秒内没有送达。",
    ],
    remedy: [
      "Check that no rule moves or deletes it, and that the two servers are this address's. For a slow provider, give --timeout.",
      "请确认没有收信规则移走或删除它，且两台服务器都属于该地址。服务商较慢时请加上 --timeout。",
    ],
  },
  mail_in_junk: {
    message: ["The test mail landed in {folder}.", "测试邮件进入了 {folder}。"],
    remedy: [
      "That folder is read too. Your friends' mail may land there, so add them to your safe senders before it is emptied.",
      "该文件夹同样会被读取。好友的邮件也可能进入其中，请把他们加入白名单，以免被自动清理。",
    ],
  },
  clock_wrong: {
    message: [
      "This machine's clock and the mail server's are {seconds} seconds apart.",
      "本机时钟与邮件服务器相差 {seconds} 秒。",
    ],
    remedy: [
      "Set this machine's clock. Deadlines and the expiry of messages depend on it.",
      "请校准本机时钟。截止时间和消息有效期都取决于它。",
    ],
  },
  runner_trial_failed: {
    message: ["The runner did not do the test task: {detail}", "执行器未能完成测试任务：{detail}"],
    remedy: [
      'Mend it, or run "errandry runner set" again. A program that misses a variable, a file or the network needs --env, --read, --write or --network there.',
      "请修复它，或重新运行“errandry runner set”。若程序缺少环境变量、文件或网络，请加上 --env、--read、--write 或 --network。",
    ],
  },
  folder_unreadable: {
    message: [
      "The folder {folder} cannot be read, though the inbox can.",
      "收件箱可以读取，但文件夹 {folder} 无法读取。",
    ],
    remedy: [
      "It is tried again. Meanwhile, move any task that lands there to the inbox.",
      "稍后会重试。在此期间，请把落入其中的任务邮件移到收件箱。",
    ],
  },
  mail_withheld: {
    message: [
      "The server lists a mail (UID {uid}) and does not give it.",
      "服务器列出了一封邮件（UID {uid}），却无法取回。",
    ],
    remedy: [
      'It is tried again for as long as it is there. To hurry it, save it from your mail program and use "errandry message import".',
      "只要邮件还在，就会继续重试。如需尽快处理，请从邮件客户端另存后用“errandry message import”导入。",
    ],
  },
  dkim_key_unavailable: {
    message: [
      "DNS does not give the key that would prove a mail from {address}.",
      "无法通过 DNS 取得用于证实 {address} 来信的密钥。",
    ],
    remedy: [
      "The mail is tried again, and other mail is read meanwhile. Check that this machine can reach DNS.",
      "这封邮件稍后会重试，其他邮件照常读取。请检查本机能否访问 DNS。",
    ],
  },
  mail_gone: {
    message: [
      "A mail (UID {uid}) was moved or deleted before it could be read.",
      "一封邮件（UID {uid}）在读取之前已被移走或删除。",
    ],
    remedy: ["If it was for this node, move it to the inbox.", "如果它是发给本节点的，请把它移到收件箱。"],
  },
  mail_too_large_to_read: {
    message: ["The mail is larger than {limit} bytes, and was not downloaded.", "邮件超过 {limit} 字节，没有下载。"],
    remedy: [
      'Ask for a smaller one. Or raise maxMessageBytes, save the mail from your mail program and use "errandry message import".',
      "请让对方发小一些的邮件；或调高 maxMessageBytes，从邮件客户端另存后用“errandry message import”导入。",
    ],
  },
  mail_json_broken: {
    message: [
      "The mail's JSON is cut short, wrapped inside a value, or otherwise broken.",
      "邮件中的 JSON 被截断、在值的中间换行，或有其他损坏。",
    ],
    remedy: MEND,
  },
  mail_characters_damaged: {
    message: ["The message has damaged characters.", "消息中有损坏的字符。"],
    remedy: MEND,
  },
  mail_not_as_shown: {
    message: [
      "A value in the message has a picture in it, or text that is struck out, raised or hidden.",
      "消息的某个值中含有图片，或带删除线、上下标、隐藏的文字。",
    ],
    remedy: MEND,
  },
  mail_ambiguous: {
    message: ["The mail holds several messages that differ.", "邮件中有多条互不相同的消息。"],
    remedy: MEND,
  },
  mail_has_no_message: {
    message: [
      "The mail has no message as JSON, outside what it quotes or forwards from others.",
      "除引用或转发他人的内容外，邮件中没有 JSON 消息。",
    ],
    remedy: MEND,
  },
  mail_automatic: {
    message: ["It is an absence notice, a receipt or a list's mail.", "这是自动回复、回执或邮件列表的邮件。"],
    remedy: ["It gets no answer, and changes nothing.", "不会回复它，它也不改变任何状态。"],
  },
  message_not_kept: {
    message: [
      'The message "{id}" is no unreadable mail that waits for you.',
      "消息“{id}”不是等你处理的无法读取的邮件。",
    ],
    remedy: ['See "errandry message list --unreadable".', "请用“errandry message list --unreadable”查看。"],
  },
  mended_for_another: {
    message: [
      "The mended message is not from the peer that sent this mail.",
      "修正后的消息不是这封邮件的发件方发出的。",
    ],
    remedy: ["Check its task id and its sender's id.", "请核对其中的任务 id 和发送方 id。"],
  },
  report_of_other_mail: {
    message: ["The delivery report is about no mail of this node's.", "该投递报告与本节点发出的邮件无关。"],
    remedy: NOTHING,
  },
  mail_bounced: {
    message: [
      "The mail to {address} could not be delivered ({detail}).",
      "发给 {address} 的邮件无法投递（{detail}）。",
    ],
    remedy: [
      'Check the address with "errandry peer show", and send the task again.',
      "请用“errandry peer show”核对地址，然后重新委托。",
    ],
  },
  bounce_unproven: {
    message: [
      "A report says that the mail to {address} could not be delivered ({detail}), but anyone could have written it.",
      "有报告称发给 {address} 的邮件无法投递（{detail}），但该报告可能是伪造的。",
    ],
    remedy: [
      'The task goes on. If you believe the report, run "errandry task cancel".',
      "任务照常进行。如果你认为报告属实，请运行“errandry task cancel”。",
    ],
  },
  mail_delayed: {
    message: ["The mail to {address} is delayed ({detail}).", "发给 {address} 的邮件延迟了（{detail}）。"],
    remedy: TRIED_AGAIN,
  },
  mail_deferred: {
    message: ["{server} cannot take the mail for now: {detail}", "{server} 暂时无法接收邮件：{detail}"],
    remedy: TRIED_AGAIN,
  },
  mail_too_large: {
    message: [
      "The mail has {size} bytes, and {server} takes {limit} at most.",
      "邮件有 {size} 字节，而 {server} 最多接收 {limit} 字节。",
    ],
    remedy: ["Send less, or reach this peer by HTTP.", "请减少内容，或改用 HTTP 联系对方。"],
  },
  mail_quota_reached: {
    message: [
      "{server} says that the mailbox has sent too much, so sending is paused: {detail}",
      "{server} 提示该邮箱发信过多，已暂停发送：{detail}",
    ],
    remedy: [
      "It goes on by itself. To stay below the limit, lower maxMailsPerDay or maxMailsPerMinute.",
      "稍后会自动恢复。为避免再次超限，请调低 maxMailsPerDay 或 maxMailsPerMinute。",
    ],
  },
  mail_paced: {
    message: ["The mailbox sends {limit} mails a minute at most.", "该邮箱每分钟最多发送 {limit} 封邮件。"],
    remedy: [
      'It waits in the outbox. If your mailbox allows more, run "errandry config set maxMailsPerMinute N".',
      "消息在发件箱中等待。如果邮箱允许发更多，请运行“errandry config set maxMailsPerMinute N”。",
    ],
  },
  mail_budget_spent: {
    message: ["The day's budget of {limit} mails is spent.", "当日 {limit} 封邮件的额度已用完。"],
    remedy: [
      'It waits in the outbox. If your mailbox allows more, run "errandry config set maxMailsPerDay N".',
      "消息在发件箱中等待。如果邮箱允许发更多，请运行“errandry config set maxMailsPerDay N”。",
    ],
  },
  mail_replies_capped: {
    message: [
      "One peer has been sent {limit} replies this hour, which may be a loop.",
      "本小时已向同一对象回复 {limit} 封邮件，可能陷入了循环。",
    ],
    remedy: [
      'It waits in the outbox. If your mailbox allows more, run "errandry config set maxRepliesPerPeerPerHour N".',
      "消息在发件箱中等待。如果邮箱允许发更多，请运行“errandry config set maxRepliesPerPeerPerHour N”。",
    ],
  },
} as const;
