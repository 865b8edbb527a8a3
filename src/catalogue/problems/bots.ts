// Bots, and replies to notices. These are also shown in the console and in chats, so they name no command.

export const botProblems = {
  bot_failed: {
    message: ["The bot cannot work with {platform}: {detail}", "机器人无法使用 {platform}：{detail}"],
    remedy: [
      "Check its id and secret, that it is switched on there, and that no other program uses it.",
      "请检查它的 ID 和密钥，确认它已在该平台启用，且没有被其他程序占用。",
    ],
  },
  bot_id_invalid: {
    message: ["A bot on {platform} needs its id too.", "{platform} 的机器人还需要填写 ID。"],
    remedy: [
      "Give Feishu's or Lark's App ID, which begins with cli_, or WeCom's Bot ID.",
      "请填写飞书或 Lark 的 App ID（以 cli_ 开头），或企业微信的 Bot ID。",
    ],
  },
  bot_secret_invalid: {
    message: ["That is no bot's token or secret.", "这不是机器人的令牌或密钥。"],
    remedy: ["Copy it again, with nothing around it.", "请重新复制，前后不要带其他内容。"],
  },
  bot_is_channel: {
    message: [
      "One bot cannot both carry friends' messages and talk with people.",
      "同一个机器人不能既传递好友的消息，又与人对话。",
    ],
    remedy: ["Make a second bot on that platform.", "请在该平台另建一个机器人。"],
  },
  bot_unknown: {
    message: ["There is no bot on {platform}.", "{platform} 上没有设置机器人。"],
    remedy: ["Look at the list of bots.", "请查看机器人列表。"],
  },
  bots_none: {
    message: ["There is no bot to send a code to.", "还没有可以接收配对码的机器人。"],
    remedy: ["Set a bot up first.", "请先设置机器人。"],
  },
  chat_user_unknown: {
    message: ["Nobody is paired under {id}.", "没有 ID 为 {id} 的配对用户。"],
    remedy: ["Look at the list of bots.", "请查看机器人列表。"],
  },
  plan_is_dearer: {
    message: [
      "Prices have changed, and it could now cost {ceiling} AgentToken.",
      "价格有变，现在最多可能花费 {ceiling} AgentToken。",
    ],
    remedy: ["Ask again.", "请重新提出。"],
  },
} as const;
