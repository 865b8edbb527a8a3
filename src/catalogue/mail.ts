// What the commands say about the mailbox.

export const mailHelp = {
  mail: ["the node's mailbox", "节点的邮箱"],
  mailSet: ["log in to both servers, then save the account", "登录两台服务器，成功后保存邮箱设置"],
  mailAddress: ["the mailbox's address", "邮箱地址"],
  mailPassword: ["read the password from standard input", "从标准输入读取密码"],
  mailTokenCommand: [
    "for OAuth2: a command line that prints a fresh access token",
    "用于 OAuth2：能输出最新访问令牌的命令行",
  ],
  mailProvider: [
    "such as feishu, gmail or microsoft365, where the address does not tell",
    "从地址看不出服务商时指定，如 feishu、gmail、microsoft365",
  ],
  mailCa: ["trust this private CA's certificate (PEM) for the mailbox", "为该邮箱信任此私有 CA 证书（PEM）"],
  mailProxy: [
    "http://HOST:PORT, socks5://HOST:PORT or none; by default the environment's proxy is tried first",
    "http://主机:端口、socks5://主机:端口 或 none（直连）；默认先尝试环境变量中的代理",
  ],
  mailSmtp: ["smtps://HOST:465, or smtp://HOST:587 for STARTTLS", "smtps://主机:465；STARTTLS 用 smtp://主机:587"],
  mailImap: ["imaps://HOST:993, or imap://HOST:143 for STARTTLS", "imaps://主机:993；STARTTLS 用 imap://主机:143"],
} as const;

export const mailScreens = {
  check_mailbox: ["Mailbox", "邮箱"],
  check_dns: ["DNS", "DNS"],
  check_smtpTls: ["SMTP connection", "SMTP 连接"],
  check_smtpLogin: ["SMTP login", "SMTP 登录"],
  check_imapTls: ["IMAP connection", "IMAP 连接"],
  check_imapLogin: ["IMAP login", "IMAP 登录"],
  check_inbox: ["Folders", "文件夹"],
  check_roundTrip: ["Mail to itself", "给自己发信"],
  mailSet: [
    "Logged in to both servers as {address}. Your card has this address now, and friends are told.",
    "已用 {address} 登录两台服务器。名片现已包含该地址，好友会收到通知。",
  ],
  askAddress: ["Mail address", "邮箱地址"],
  askPassword: ["Password, app password or authorisation code", "密码、应用专用密码或授权码"],
  askTokenCommand: ["Command that prints an access token", "输出访问令牌的命令"],
  askSmtp: ["SMTP server, such as smtps://smtp.example.test:465", "SMTP 服务器，例如 smtps://smtp.example.test:465"],
  askImap: ["IMAP server, such as imaps://imap.example.test:993", "IMAP 服务器，例如 imaps://imap.example.test:993"],
} as const;
