// Invites, cards in messages, seals, notices and receipts.

import { ASK_AGAIN, NOTHING } from "./remedies.js";

const NEW_INVITE = ['Ask your friend to run "errandry invite" again.', "请对方重新运行“errandry invite”。"] as const;
const DISTRUST = [
  "Do not rely on this file. Ask either side for its own copy.",
  "请勿采信该文件，可向任一方索取其原始收据。",
] as const;

export const friendProblems = {
  invite_damaged: {
    message: ["The invite is cut short or altered.", "邀请不完整，或已被改动。"],
    remedy: ["Copy the whole line again.", "请重新复制完整的一行。"],
  },
  invite_several: {
    message: ["The text has more than one invite.", "文本中有多份邀请。"],
    remedy: ["Give them one at a time.", "请每次只添加一份。"],
  },
  invite_expired: {
    message: ["The invite expired at {time}.", "邀请已于 {time} 过期。"],
    remedy: NEW_INVITE,
  },
  invite_used: {
    message: ["Its invite has been used already.", "所附的邀请已被使用过。"],
    remedy: NEW_INVITE,
  },
  invite_unknown: {
    message: ["Its invite is not one that this node gave out.", "所附的邀请不是本节点签发的。"],
    remedy: NEW_INVITE,
  },
  duration_invalid: {
    message: ['"{value}" is not a usable duration.', "“{value}”不是可用的时长。"],
    remedy: ["Give one such as 30m, 2h or 7d, up to a year.", "请填写 30m、2h、7d 这样的时长，最长一年。"],
  },
  margin_unclear: {
    message: [
      "The field {field} is {value}, which could be a percentage or a factor.",
      "字段 {field} 为 {value}，无法确定是百分数还是倍数。",
    ],
    remedy: ['Write twenty per cent as 0.2 or "20%".', '百分之二十请写成 0.2 或 "20%"。'],
  },
  card_of_other_agent: {
    message: [
      "The card in the message is that of {id}, and not its sender's.",
      "消息中的名片属于 {id}，而不是发送方。",
    ],
    remedy: ASK_AGAIN,
  },
  card_has_changed: {
    message: ["My card has changed. Please use this one.", "我的名片有更新，请以这一张为准。"],
    remedy: NOTHING,
  },
  url_private: {
    message: [
      "This node would call {url}, which is on this machine or a private network.",
      "本节点将会访问 {url}，该地址位于本机或内网。",
    ],
    remedy: ["Approve it only if that peer's node really is there.", "仅当对方的节点确实位于该地址时才批准。"],
  },
  url_not_public: {
    message: [
      "{url} was not called: a peer chose it, and it leads to this machine or a private network.",
      "未访问 {url}：该地址由对方指定，且指向本机或内网。",
    ],
    remedy: [
      'The message is kept. If that peer really is there, run "errandry peer set {id} --url URL" with that URL.',
      "消息已保留。如果对方确实位于该地址，请用该 URL 运行“errandry peer set {id} --url URL”。",
    ],
  },
  seal_broken: {
    message: [
      "The sealed message does not open: it was altered, or sealed to a key that this node never had.",
      "加密消息无法解开：内容被改动过，或加密所用的密钥不属于本节点。",
    ],
    remedy: [
      "Ask its sender for it again. If that fails too, give them a new invite.",
      "请让发送方重发；若仍然失败，请给对方一份新的邀请。",
    ],
  },
  no_match: {
    message: ["No peer's skills fit this task, so it was sent to nobody.", "没有好友的技能与该任务匹配，任务未发出。"],
    remedy: [
      'Say who should do it with --to PEER. "errandry peer list" shows their skills.',
      "请用 --to 好友 指定承接方；可用“errandry peer list”查看各自的技能。",
    ],
  },
  message_not_exportable: {
    message: ['"{id}" names no message that this node could send.', "“{id}”不对应本节点可以发出的消息。"],
    remedy: ['See "errandry message list".', "请用“errandry message list”查看。"],
  },
  notices_off: {
    message: ["Notices are not switched on.", "尚未开启通知。"],
    remedy: [
      'Run "errandry notify set --email ADDRESS", or the same with --webhook URL.',
      "请运行“errandry notify set --email 地址”，或改用 --webhook URL。",
    ],
  },
  notice_needs_mailbox: {
    message: ["A notice by mail needs a mailbox to send it from.", "邮件通知需要先设置发信邮箱。"],
    remedy: ['Run "errandry mail set".', "请运行“errandry mail set”。"],
  },
  notice_not_sent: {
    message: ["The notice by {way} did not go: {detail}", "通过 {way} 发送的通知未能发出：{detail}"],
    remedy: [
      'Check the address with "errandry notify show", and try it with "errandry notify test".',
      "请用“errandry notify show”核对地址，并用“errandry notify test”测试。",
    ],
  },
  webhook_secret_invalid: {
    message: ["That is not a Standard Webhooks secret.", "这不是 Standard Webhooks 的密钥。"],
    remedy: [
      "Give whsec_ and then 24 to 64 bytes in base64, or leave out --secret-stdin to have one made.",
      "请提供 whsec_ 加 24 至 64 字节的 base64，或去掉 --secret-stdin 以自动生成。",
    ],
  },
  receipt_impossible: {
    message: ["The task has no signed messages to make a receipt of.", "该任务没有可用于生成收据的签名消息。"],
    remedy: ['"errandry audit list --task ID" has its record.', "可用“errandry audit list --task ID”查看其记录。"],
  },
  receipt_invalid: {
    message: ["That is not a receipt.", "这不是一份收据。"],
    remedy: ['Give the file that "errandry task receipt" wrote.', "请提供“errandry task receipt”生成的文件。"],
  },
  receipt_lacks: {
    message: ["The receipt has no {part}.", "收据中缺少 {part}。"],
    remedy: [
      "A receipt is whole only once its task has been paid for. Write it again then.",
      "任务付款后收据才完整，届时请重新导出。",
    ],
  },
  receipt_unsigned: {
    message: ["Message {number} ({type}) has no valid signature.", "第 {number} 条消息（{type}）没有有效签名。"],
    remedy: [
      "It was altered, or its sender does not sign. Either way it proves nothing.",
      "它被改动过，或其发送方不签名；无论哪种情况都不能作为凭证。",
    ],
  },
  receipt_foreign: {
    message: [
      "Message {number} ({type}) belongs to another task, or to other agents.",
      "第 {number} 条消息（{type}）属于其他任务或其他智能体。",
    ],
    remedy: DISTRUST,
  },
  receipt_keys_differ: {
    message: ["One side's messages are signed with keys that nothing connects.", "同一方的消息由互不相关的密钥签名。"],
    remedy: DISTRUST,
  },
} as const;
