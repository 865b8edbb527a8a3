// The admin API and the console.

export const adminProblems = {
  not_served: {
    message: ["Nothing is serving this node's console.", "本节点的控制台没有在运行。"],
    remedy: ['Run "errandry serve", which prints a link to it.', "请运行“errandry serve”，它会给出登录链接。"],
  },
  admin_failed: {
    message: ["The node failed while it was doing this.", "节点在处理该请求时出错。"],
    remedy: [
      "Its log has the cause. Send the request again with the same Idempotency-Key. If it had none, first look whether it took effect.",
      "原因见节点日志。请用同一个 Idempotency-Key 重新发送；若原请求没有带，请先确认它是否已生效。",
    ],
  },
  token_read_only: {
    message: ["This token can only read.", "该令牌只能读取。"],
    remedy: ["Use one that was issued without --read-only.", "请改用签发时未加 --read-only 的令牌。"],
  },
  token_out_of_scope: {
    message: ["This token is for one customer, and does not reach that.", "该令牌仅限一个客户，无权进行此操作。"],
    remedy: ["Ask the operator.", "请联系平台运营方。"],
  },
  variable_not_by_api: {
    message: [
      "A key cannot be named as env:NAME through the admin API.",
      "不能通过管理 API 以 env:NAME 的形式指定密钥。",
    ],
    remedy: [
      'Give the key itself, or use "errandry peer add" on the node\'s machine.',
      "请直接提供密钥，或在节点所在的机器上运行“errandry peer add”。",
    ],
  },
  host_refused: {
    message: ['The console does not answer to the name "{host}".', "控制台不接受主机名“{host}”。"],
    remedy: [
      'If that name is yours, run "errandry config set consoleHosts NAME".',
      "如果这是你的域名，请运行“errandry config set consoleHosts 域名”。",
    ],
  },
  origin_refused: {
    message: ["The request did not come from the console's own page.", "该请求并非来自控制台自己的页面。"],
    remedy: [
      "A script sends a bearer token and no Origin. A proxy must pass the Host header on.",
      "脚本应携带 Bearer 令牌且不带 Origin；代理须原样转发 Host 请求头。",
    ],
  },
  request_field_unknown: {
    message: ['This route takes no "{field}".', "该接口不接受“{field}”。"],
    remedy: ["/openapi.json lists what it takes.", "可用的字段见 /openapi.json。"],
  },
  request_shape: {
    message: ["The request does not fit this route.", "请求不符合该接口的格式。"],
    remedy: ["/openapi.json describes it.", "格式见 /openapi.json。"],
  },
  idempotency_key_reused: {
    message: ["This Idempotency-Key was used for another request.", "该 Idempotency-Key 已用于另一个请求。"],
    remedy: ["Give each request a key of its own.", "请为每个请求使用不同的键。"],
  },
  request_under_way: {
    message: [
      "The first request with this Idempotency-Key has not been answered.",
      "使用该 Idempotency-Key 的首个请求尚未得到答复。",
    ],
    remedy: ["Send it again in a moment, with the same key.", "请稍后用同一个键重新发送。"],
  },
  request_in_doubt: {
    message: [
      "The first request with this Idempotency-Key was cut short.",
      "使用该 Idempotency-Key 的首个请求被中断了。",
    ],
    remedy: ["Look whether it took effect before you use a new key.", "请先确认它是否已生效，再换用新的键。"],
  },
  round_is_over: {
    message: [
      "This was meant for another round: task {id} is in round {round}.",
      "该操作针对的是另一轮：任务 {id} 现处于第 {round} 轮。",
    ],
    remedy: ["Nothing was done. Look at the task again.", "未执行任何操作，请重新查看该任务。"],
  },
  question_is_over: {
    message: ["That is not the latest question of task {id}.", "这不是任务 {id} 的最新问题。"],
    remedy: ["Nothing was sent. Look at the task again.", "回答未发出，请重新查看该任务。"],
  },
  step_moved_on: {
    message: ['Step "{step}" has moved on, and has another task.', "步骤“{step}”已有新的任务。"],
    remedy: ["Nothing was done. Look at the run again.", "未执行任何操作，请重新查看该运行。"],
  },
  task_file_unknown: {
    message: ["The task or the run has no such file.", "该任务或运行没有这个文件。"],
    remedy: ["Name it by the sha256 in the list of its files.", "请使用其文件列表中的 sha256。"],
  },
  time_invalid: {
    message: ['"{name}" is not a time.', "“{name}”不是有效的时间。"],
    remedy: [
      "Give one such as 2026-12-01 or 2026-12-01T09:00:00+08:00.",
      "请填写 2026-12-01 或 2026-12-01T09:00:00+08:00 这样的时间。",
    ],
  },
  period_invalid: {
    message: [
      "The start must be a past time, at most {most} steps ago.",
      "起点必须是过去的时间，且距今不超过 {most} 个时段。",
    ],
    remedy: ["Give it in ISO 8601.", "请使用 ISO 8601 格式。"],
  },
} as const;
