// Messages, and the channels that carry them.

import { ASK_AGAIN, IN_DOUBT, NOTHING, SEE_APPROVALS } from "./remedies.js";

export const wireProblems = {
  message_unknown: {
    message: ['No such message: "{id}".', "没有这条消息：“{id}”。"],
    remedy: ['See "errandry message list".', "请用“errandry message list”查看。"],
  },
  protocol_unknown: {
    message: ["This is not a message of {protocol}.", "这不是 {protocol} 的消息。"],
    remedy: [
      'A message is a JSON object whose "protocol" is "{protocol}".',
      "消息应是一个 JSON 对象，且 protocol 字段为“{protocol}”。",
    ],
  },
  message_type_unknown: {
    message: ["The message type {type} is not one that this node reads.", "本节点不认识消息类型 {type}。"],
    remedy: ASK_AGAIN,
  },
  subject_differs: {
    message: [
      'The subject names task "{subject}", and the body names "{body}".',
      "主题中的任务是“{subject}”，正文中的却是“{body}”。",
    ],
    remedy: ASK_AGAIN,
  },
  mail_malformed: {
    message: ["The mail cannot be read: {detail}", "无法解析这封邮件：{detail}"],
    remedy: ASK_AGAIN,
  },
  not_for_us: {
    message: ["The message is for another agent.", "这条消息是发给其他智能体的。"],
    remedy: [
      "If it was meant for this node, its sender needs this node's current card.",
      "如果它本应发给本节点，发送方需要本节点的最新名片。",
    ],
  },
  reply_to_nothing: {
    message: [
      'The message answers task "{id}", which this node does not have with its sender.',
      "这条消息回复的是任务“{id}”，但本节点与发送方之间没有该任务。",
    ],
    remedy: ["Check that it came to the right node.", "请确认它是否发到了正确的节点。"],
  },
  message_expired: {
    message: ["The message has expired.", "这条消息已过期。"],
    remedy: [
      "Check both machines' clocks. If they are right, the task must be delegated again.",
      "请检查双方的时钟；若时钟无误，需要重新委托该任务。",
    ],
  },
  sender_unknown: {
    message: ["The sender is not a peer.", "发送方不是好友。"],
    remedy: [
      'If you know them, add their card with "errandry peer add FILE".',
      "如果你认识对方，请用“errandry peer add 文件”添加其名片。",
    ],
  },
  sender_blocked: {
    message: ["The sender is blocked.", "发送方已被屏蔽。"],
    remedy: NOTHING,
  },
  address_mismatch: {
    message: [
      'The mail came from "{address}", which is not the address of the peer that it names.',
      "邮件来自“{address}”，与它自称的好友的邮箱不符。",
    ],
    remedy: [
      'If that peer has a new address, add its new card or run "errandry peer set PEER --address ADDRESS".',
      "如果对方换了邮箱，请添加其新名片，或运行“errandry peer set 好友 --address 地址”。",
    ],
  },
  signature_required: {
    message: [
      "The message does not bear the signature of the peer that it names.",
      "这条消息没有它自称的好友的有效签名。",
    ],
    remedy: [
      "It may be forged. If that peer has a new key, confirm it with its owner and add its new card.",
      "它可能是伪造的。如果对方换了密钥，请向其主人确认后添加新名片。",
    ],
  },
  credential_required: {
    message: ["The message came without the key that this peer needs.", "这条消息没有带上该好友所需的密钥。"],
    remedy: [
      'Issue one with "errandry peer key PEER", and have the peer send it by HTTP.',
      "请用“errandry peer key 好友”签发密钥，并让对方通过 HTTP 携带。",
    ],
  },
  waits_for_owner: {
    message: ["The message cannot be taken on trust, so it waits for you.", "无法直接采信该消息，正等待你确认。"],
    remedy: SEE_APPROVALS,
  },
  waiting_full: {
    message: [
      "{limit} unproven messages are waiting already, so this one was dropped.",
      "已有 {limit} 条未证实的消息在等待，这一条被丢弃。",
    ],
    remedy: SEE_APPROVALS,
  },
  unauthorized: {
    message: ["The caller is not a proven peer of this node.", "调用方不是本节点已验证的好友。"],
    remedy: [
      "Give your card to this node's owner. Then sign the message, or send the key that they issue as a bearer token.",
      "请把名片交给本节点的主人，然后为消息签名，或以 Bearer 方式携带对方签发的密钥。",
    ],
  },
  rate_limited: {
    message: [
      "More than {limit} requests came from this caller in one minute.",
      "该调用方一分钟内的请求超过了 {limit} 次。",
    ],
    remedy: ["Try again in {seconds} s.", "请 {seconds} 秒后重试。"],
  },
  body_too_slow: {
    message: ["The request's body did not arrive within {seconds} s.", "请求正文没有在 {seconds} 秒内传完。"],
    remedy: ["Send it again.", "请重新发送。"],
  },
  route_unknown: {
    message: ["There is nothing at this path.", "该路径不存在。"],
    remedy: [
      "Use the URL on this node's card, or the one that its request names.",
      "请使用本节点名片上的 URL，或其请求中给出的 URL。",
    ],
  },
  unavailable: {
    message: ["The node could not take the message just now.", "节点暂时无法接收消息。"],
    remedy: ["Send it again later.", "请稍后重发。"],
  },
  bill_changed: {
    message: [
      "News from {peer} has just changed this bill, so what you asked for was not done.",
      "刚收到 {peer} 的消息，这张账单已有变化，因此未执行你的操作。",
    ],
    remedy: [
      'See how it stands with "errandry task show {id}", and decide again if it is still open.',
      "请用“errandry task show {id}”查看最新情况；若账单仍未了结，请重新决定。",
    ],
  },
  no_mailbox: {
    message: [
      "{peer} is reached by mail, and this node has no mailbox.",
      "联系 {peer} 需要邮件，但本节点还没有设置邮箱。",
    ],
    remedy: [
      'The message is kept. Run "errandry mail set", or carry it by hand with "errandry message export".',
      "消息已保留。请运行“errandry mail set”，或用“errandry message export”手动转交。",
    ],
  },
  no_route: {
    message: ["{peer} has neither a mail address nor a URL.", "{peer} 既没有邮箱地址，也没有 URL。"],
    remedy: [
      'The message is kept, and an Errandry node can fetch it from your URL. Or run "errandry peer set {id} --address ADDRESS", or carry it by hand with "errandry message export".',
      "消息已保留，对方的 Errandry 节点可从你的 URL 取回。也可运行“errandry peer set {id} --address 地址”，或用“errandry message export”手动转交。",
    ],
  },
  no_way_back: {
    message: [
      "This node has neither a mailbox nor a URL, so it gets answers only from friends that have a URL, or by hand.",
      "本节点既没有邮箱也没有 URL，只能从有 URL 的好友处取回回复，或手动接收。",
    ],
    remedy: [
      'Run "errandry mail set" or "errandry config set url URL", or take answers in with "errandry message import".',
      "请运行“errandry mail set”或“errandry config set url 地址”，或用“errandry message import”导入回复。",
    ],
  },
  server_unreachable: {
    message: ["Cannot reach {server}: {detail}", "无法连接 {server}：{detail}"],
    remedy: [
      "Check the host, the port and your network, and that the server is running. If only a proxy reaches it, set ALL_PROXY.",
      "请检查主机名、端口和网络，并确认服务器正在运行。如果必须经代理才能访问，请设置 ALL_PROXY。",
    ],
  },
  connection_lost: {
    message: [
      "The connection to {server} broke, so the message may or may not have arrived: {detail}",
      "与 {server} 的连接中断，无法确定消息是否送达：{detail}",
    ],
    remedy: IN_DOUBT,
  },
  send_interrupted: {
    message: [
      "The node stopped while it was sending, so the message may or may not have arrived.",
      "节点在发送途中停止，无法确定消息是否送达。",
    ],
    remedy: IN_DOUBT,
  },
  peer_does_not_know_us: {
    message: ["The node at {server} does not know this node. {detail}", "{server} 上的节点不认识本节点。{detail}"],
    remedy: [
      'Have its owner add your card. If they gave you a key, set it with "errandry peer set PEER --credential-stdin".',
      "请对方添加你的名片。如果对方给了你密钥，请用“errandry peer set 好友 --credential-stdin”设置。",
    ],
  },
  http_status: {
    message: ["{server} answered with status {status}. {detail}", "{server} 返回了状态码 {status}。{detail}"],
    remedy: ["Pass this on to whoever runs that server.", "请把这条信息转告该服务的运维方。"],
  },
  credential_needs_tls: {
    message: ["The key for {server} would travel unencrypted.", "发往 {server} 的密钥将以明文传输。"],
    remedy: [
      'Give the peer an https:// URL with "errandry peer set PEER --url URL", or a host an https:// --origin.',
      "请用“errandry peer set 好友 --url 地址”改用 https:// 地址；Host 则应使用 https:// 的 --origin。",
    ],
  },
} as const;
