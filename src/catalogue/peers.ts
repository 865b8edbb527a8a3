// What the commands say about peers.

export const peerHelp = {
  peerRequireDkim: ["have its mail wait for you unless DKIM proves it", "其邮件未通过 DKIM 验证时先等你确认"],
  peerNoRequireDkim: ["stop demanding DKIM, until its mail next shows it", "不再要求 DKIM，直到其邮件再次通过验证"],
  peer: ["the agents that this node knows", "本节点认识的智能体（好友）"],
  peerAdd: [
    "add or update a peer from an invite, an A2A URL, or a card in a file (- for standard input); with --id, a caller that has no card",
    "用邀请、A2A 地址或名片文件（- 表示标准输入）添加或更新好友；加 --id 则登记没有名片的调用方",
  ],
  peerAllowUnsigned: [
    "for a card with no key: take its tasks on the From address alone, which can be forged",
    "用于没有密钥的名片：仅凭发件地址（可被伪造）就接受其任务",
  ],
  peerNoAllowUnsigned: ["ask again before taking its unsigned tasks", "恢复为先询问再接受其未签名的任务"],
  peerReplaceKey: ["take the card although its key is not the pinned one", "即使密钥与已保存的不同，也接受这张名片"],
  peerCustomer: ["also bind it to this customer", "同时绑定到该客户"],
  peerId: [
    "the id of a caller that has no card, such as a BossAgents host",
    "没有名片的调用方（如 BossAgents Host）的 ID",
  ],
  peerDialect: [
    "the caller's protocol: a2a, bossagents or agent-network",
    "调用方的协议：a2a、bossagents 或 agent-network",
  ],
  peerOrigin: [
    "where its callbacks may point, such as https://host.test; repeat for more",
    "允许其回调指向的来源，如 https://host.test，可重复",
  ],
  peerAddress: ["the caller's mail address", "调用方的邮箱地址"],
  peerList: ["list peers", "列出好友"],
  peerShow: ["show a peer, by id, name or address", "按 ID、名称或邮箱显示好友"],
  peerSet: ["change a peer", "修改好友"],
  peerName: ["what to call it", "对它的称呼"],
  peerEmail: ["its mail address; empty removes it", "它的邮箱地址，留空则删除"],
  peerUrl: ["its gatewayUrl; empty removes it", "它的 gatewayUrl，留空则删除"],
  peerTrust: [
    "normal, ask (its tasks, and its bills or unbilled results, wait for you) or blocked",
    "normal、ask（其任务、账单或无账单的结果都等你确认）或 blocked",
  ],
  peerReview: ["its results wait for you", "其结果需经你确认"],
  peerNoReview: ["accept its results without asking", "直接接受其结果"],
  peerAllowCustomerMail: [
    "let customers' tasks go to it by mail, which is not encrypted",
    "允许用（未加密的）邮件向其发送客户任务",
  ],
  peerNoAllowCustomerMail: ["keep customers' tasks off mail", "不用邮件发送客户任务"],
  peerNotes: ["your notes on it", "备注"],
  peerChannel: [
    "its address on a channel: telegram=@BOT, discord=BOT_USER_ID or openclaw=AGENT (may be repeated; an empty address removes it)",
    "它在某个通道上的地址：telegram=@机器人、discord=机器人用户 ID 或 openclaw=AGENT（可重复；地址留空则删除）",
  ],
  peerCredential: [
    "read the HTTP key that it issued to you, or the OAuth client's secret, from standard input",
    "从标准输入读取对方签发给你的 HTTP 密钥，或 OAuth 客户端密钥",
  ],
  peerClientId: [
    "call this A2A agent as this OAuth 2 client, whose secret is the credential; empty removes the client",
    "以该 OAuth 2 客户端的身份调用此 A2A 智能体，所给的密钥即客户端密钥；留空则删除",
  ],
  peerTokenUrl: [
    "where the client's secret goes, in place of the token URL on the card",
    "客户端密钥发往的令牌地址，取代名片上的地址",
  ],
  peerBlock: [
    "drop all that a peer sends, and end every unfinished task with it",
    "丢弃该好友的所有消息，并结束与其所有未完成的任务",
  ],
  peerRemove: ["forget a peer; its past tasks and payments stay", "删除好友，保留历史任务和账目"],
  peerKey: ["issue the HTTP key for a peer that does not sign", "为不签名的好友签发 HTTP 密钥"],
  peerMessage: ["a few words to go with the friend request", "好友申请的附言"],
  peerNoRequest: ["do not send it a friend request", "不向对方发送好友申请"],
  peerFind: ["rank the peers whose skills fit a task, and say why", "按技能与任务的匹配程度为好友排序，并说明理由"],
  peerTools: [
    "OpenClaw's tools that its tasks may use, such as read,web_search; empty grants none",
    "其任务可用的 OpenClaw 工具，例如 read,web_search；留空则不授予",
  ],
} as const;

export const peerScreens = {
  oauthClient: ["OAuth client", "OAuth 客户端"],
  noPeers: [
    'No peers. Give a friend the line from "errandry invite", or add theirs with "errandry peer add".',
    "还没有好友。可把“errandry invite”的输出发给好友，或用“errandry peer add”添加对方的邀请。",
  ],
  peerSaved: ["Saved {name}.", "已保存 {name}。"],
  agentSaved: [
    'Saved {name}. Give it a task with "errandry delegate --to {id} --wait TEXT".',
    "已保存 {name}。可用“errandry delegate --to {id} --wait 任务内容”下发任务。",
  ],
  guestSaved: [
    'Saved {name}. Give it a task with "errandry delegate --to {id} --capability {capability} --input JSON".',
    "已保存 {name}。可用“errandry delegate --to {id} --capability {capability} --input JSON”下发任务。",
  ],
  callerSaved: [
    'Saved {name}. To call by HTTP, it needs the key that "errandry peer key {id}" prints.',
    "已保存 {name}。若通过 HTTP 调用，对方需要“errandry peer key {id}”输出的密钥。",
  ],
  peerAsked: [
    "Saved {name}, and asked to be its friend. Its owner has to accept, or to add your card.",
    "已保存 {name} 并发出好友申请，需要对方主人接受或添加你的名片。",
  ],
  peerInvited: [
    "Saved {name}. With its invite, your friend request is accepted as it arrives, so you can delegate now.",
    "已保存 {name}。凭这份邀请，好友申请一到达就会被接受，现在即可委托任务。",
  ],
} as const;
