// Webhooks and their deliveries.

const SEE_RECEIVER = ["Look at the receiver's own log for the cause.", "请在接收方的日志中查找原因。"] as const;
const CHECK_SERVER = [
  "Check the URL, that its server is up, and its certificate.",
  "请检查 URL、服务器是否在运行，以及其证书。",
] as const;
const USE_PUBLIC = [
  "Use a URL on the internet, or ask the operator to add the webhook.",
  "请使用公网 URL，或请平台运营方代为添加。",
] as const;

export const webhookProblems = {
  webhook_unknown: {
    message: ["No webhook has the id {id}.", "没有 ID 为 {id} 的 Webhook。"],
    remedy: ['"errandry webhook list" has their ids.', "可用“errandry webhook list”查看 ID。"],
  },
  webhook_delivery_unknown: {
    message: ["That webhook has no delivery {id}.", "该 Webhook 没有推送记录 {id}。"],
    remedy: [
      '"errandry webhook deliveries ID" lists those of the last 30 days.',
      "可用“errandry webhook deliveries ID”查看最近 30 天的记录。",
    ],
  },
  webhook_resend_unclear: {
    message: ["It is not clear what to send again.", "不清楚要重新推送哪些记录。"],
    remedy: ["Name one delivery, or else give --failed.", "请指定一条推送记录，或改用 --failed，二者只能选一。"],
  },
  webhooks_too_many: {
    message: ["There are {most} webhooks already, which is the most.", "已有 {most} 个 Webhook，达到上限。"],
    remedy: ["Remove one first.", "请先删除一个。"],
  },
  webhook_url_form: {
    message: [
      "Give an http:// or https:// URL, such as https://crm.example.test/hook.",
      "请填写 http:// 或 https:// 地址，例如 https://crm.example.test/hook。",
    ],
    remedy: [
      "A key may be in its path or its query, but not before its host.",
      "密钥可以放在路径或查询参数中，但不能写在主机名之前。",
    ],
  },
  webhook_not_public: {
    message: ["A customer's webhook cannot lead to a private address.", "客户添加的 Webhook 不能指向内网地址。"],
    remedy: USE_PUBLIC,
  },
  webhook_leads_inside: {
    message: [
      "{server} was not called: a customer chose it, and it is not known to be a public address.",
      "未访问 {server}：该地址由客户指定，且无法确认它是公网地址。",
    ],
    remedy: USE_PUBLIC,
  },
  webhook_unreachable: {
    message: ["No answer came from a public server at that URL.", "该 URL 没有公网服务器应答。"],
    remedy: CHECK_SERVER,
  },
  webhook_not_reached: {
    message: ["A webhook must answer within 15 seconds.", "Webhook 必须在 15 秒内应答。"],
    remedy: CHECK_SERVER,
  },
  webhook_refused: {
    message: ["The receiver answered HTTP {status}.", "接收方返回了 HTTP {status}。"],
    remedy: SEE_RECEIVER,
  },
  webhook_redirects: {
    message: [
      "The receiver answered HTTP {status}, and no redirect is followed.",
      "接收方返回了 HTTP {status}，而推送不会跟随重定向。",
    ],
    remedy: [
      "Add a webhook with the final URL, and remove this one.",
      "请用最终的 URL 添加新的 Webhook，并删除这一个。",
    ],
  },
  webhook_gone: {
    message: [
      "The receiver answered HTTP 410, which asks for no more posts.",
      "接收方返回了 HTTP 410，表示不再接收推送。",
    ],
    remedy: ["Remove the webhook, unless that was a mistake.", "如非误报，请删除该 Webhook。"],
  },
  webhook_is_disabled: {
    message: ["Webhook {id} is disabled.", "Webhook {id} 已停用。"],
    remedy: [
      'Enable it first, with a test that passes: "errandry webhook test {id}".',
      "请先运行“errandry webhook test {id}”，测试通过后即重新启用。",
    ],
  },
  webhook_failing: {
    message: ["Posts to the webhook at {origin} keep failing.", "向 {origin} 的 Webhook 推送持续失败。"],
    remedy: [
      'They are tried for three days. "errandry webhook show {id}" says why.',
      "三天内会继续重试，原因见“errandry webhook show {id}”。",
    ],
  },
  webhook_gave_up: {
    message: [
      "A delivery to the webhook at {origin} has failed for three days, and is given up.",
      "向 {origin} 的一条 Webhook 推送连续三天失败，已放弃。",
    ],
    remedy: [
      'See "errandry webhook deliveries {id} --status failed". "errandry webhook resend {id} --failed" tries again.',
      "详见“errandry webhook deliveries {id} --status failed”，可用“errandry webhook resend {id} --failed”重试。",
    ],
  },
  webhook_disabled: {
    message: [
      "The webhook at {origin} is disabled, and gets no more events.",
      "{origin} 的 Webhook 已停用，不再推送事件。",
    ],
    remedy: [
      '"errandry webhook show {id}" says why, and how to enable it again.',
      "原因和重新启用的方法见“errandry webhook show {id}”。",
    ],
  },
} as const;
