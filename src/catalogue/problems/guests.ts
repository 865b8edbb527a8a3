// Cards, capabilities, dispatches and the keys of a gateway.

import { NOTHING } from "./remedies.js";

const MEND_SCHEMA = ["Mend the schema in the card.", "请修正名片中的 schema。"] as const;
const FIT_SCHEMA = [
  'Make it fit the capability\'s schema, which "errandry peer show PEER --json" prints.',
  "请使其符合该能力的 schema，可用“errandry peer show 名称 --json”查看。",
] as const;
const CHECK_ENDPOINT = [
  "Check that the URL on its card is its task endpoint, and tell its owner.",
  "请确认其名片上的 URL 是任务接口，并告知对方负责人。",
] as const;

export const guestProblems = {
  in_card: {
    message: ["Agent {agent}: ", "智能体 {agent}："],
    remedy: NOTHING,
  },
  in_response: {
    message: ["The response from {server} cannot be used. ", "{server} 的响应不可用。"],
    remedy: NOTHING,
  },
  card_is_registry: {
    message: ["That is a registry, not one card.", "这是注册表，不是单张名片。"],
    remedy: ['Load it with "errandry registry load FILE".', "请用“errandry registry load 文件”载入。"],
  },
  registry_is_card: {
    message: ["That is one card, not a registry.", "这是单张名片，不是注册表。"],
    remedy: ['Add it with "errandry peer add FILE".', "请用“errandry peer add 文件”添加。"],
  },
  agent_id_differs: {
    message: [
      'The field agent_card.agent_id is "{id}", which is not the entry\'s agent_id.',
      "字段 agent_card.agent_id 为“{id}”，与该条目的 agent_id 不一致。",
    ],
    remedy: ["Make the two the same.", "请把两处改为一致。"],
  },
  field_repeated: {
    message: ['The field {field} repeats "{value}".', "字段 {field} 的值“{value}”重复了。"],
    remedy: ["Keep the one that is meant.", "请只保留正确的那一个。"],
  },
  peer_id_taken: {
    message: ["The id {id} belongs to a peer that speaks {dialect}.", "ID {id} 已属于一位使用 {dialect} 协议的好友。"],
    remedy: [
      'If this one replaces it, run "errandry peer remove {id}" first.',
      "如需取代它，请先运行“errandry peer remove {id}”。",
    ],
  },
  credential_invalid: {
    message: ["The field {field} is not a usable key.", "字段 {field} 不是可用的密钥。"],
    remedy: [
      "Give the key in plain ASCII, or env:NAME with a variable that holds none of this node's own secrets.",
      "请填写纯 ASCII 的密钥，或 env:变量名（不能是保存本节点自身机密的变量）。",
    ],
  },
  credential_unset: {
    message: ["The variable {name} should hold a peer's key, and does not.", "环境变量 {name} 中没有可用的密钥。"],
    remedy: [
      'Set it where "errandry serve" runs. The message is kept, and goes out then.',
      "请在运行“errandry serve”的环境中设置它。消息已保留，之后会自动发出。",
    ],
  },
  credential_absent: {
    message: [
      "There is no key for the URL of {peer}, so tasks go to it without one.",
      "没有 {peer} 的 URL 所需的密钥，任务将不带密钥发出。",
    ],
    remedy: [
      'If it needs one, run "errandry peer set {id} --credential-stdin".',
      "如果对方需要密钥，请运行“errandry peer set {id} --credential-stdin”。",
    ],
  },
  peer_moved: {
    message: [
      "{id} was at {from} and is now at {to}. It is still bound to: {customers}.",
      "{id} 的地址已从 {from} 变为 {to}，且仍绑定着客户：{customers}。",
    ],
    remedy: [
      'If this card is not the same agent\'s, run "errandry peer block {id}" now.',
      "如果这张名片不属于原来的智能体，请立即运行“errandry peer block {id}”。",
    ],
  },
  credential_from_env: {
    message: ["The value of the variable {name} will be sent to {url}.", "环境变量 {name} 的值将被发送到 {url}。"],
    remedy: [
      "If that is not this agent's key, mend auth.key_value and load the card again.",
      "如果那不是该智能体的密钥，请修改 auth.key_value 后重新载入名片。",
    ],
  },
  id_reused: {
    message: ['The id "{id}" was used before, for a different request.', "ID“{id}”此前已用于另一个不同的请求。"],
    remedy: [
      "Give a new request a new id. To get the earlier outcome, repeat that request unchanged.",
      "新的请求请使用新的 ID。如要取回先前的结果，请原样重发那个请求。",
    ],
  },
  cancelled_while_waiting: {
    message: ["Its sender cancelled it while it waited for the owner.", "发送方在等待主人确认期间取消了它。"],
    remedy: ["If it is still wanted, send it under a new id.", "如果仍然需要，请用新的 ID 重新发送。"],
  },
  from_is_trusted: {
    message: [
      "Mail that says it is from {address} is taken as {peer}'s, and anyone can forge a From line.",
      "发件人写着 {address} 的邮件都会被当作 {peer} 发来的，而发件人可以伪造。",
    ],
    remedy: [
      'To have its mail wait for you unless DKIM proves it, run "errandry peer set {id} --require-dkim".',
      "若要让未通过 DKIM 验证的邮件先等你确认，请运行“errandry peer set {id} --require-dkim”。",
    ],
  },
  from_is_not_trusted: {
    message: [
      "Unless DKIM proves it, each task that {peer} mails will wait for you.",
      "除非通过 DKIM 验证，{peer} 用邮件发来的每个任务都会等你确认。",
    ],
    remedy: [
      'To trust its From address, run "errandry peer set {id} --allow-unsigned".',
      "若信任其发件地址，请运行“errandry peer set {id} --allow-unsigned”。",
    ],
  },
  mailbox_shared: {
    message: [
      "{peer} shares a mailbox with {others}, so they can read and answer each other's mailed tasks.",
      "{peer} 与 {others} 共用邮箱，彼此可以读取并回复对方的任务邮件。",
    ],
    remedy: ["Give each its own mailbox if they must be kept apart.", "如需相互隔离，请为它们各设一个邮箱。"],
  },
  schema_invalid: {
    message: [
      "The field {field} is not a usable JSON Schema: {detail}",
      "字段 {field} 不是可用的 JSON Schema：{detail}",
    ],
    remedy: MEND_SCHEMA,
  },
  schema_not_prose: {
    message: [
      "The field {field} is neither a line of prose nor part of a JSON Schema.",
      "字段 {field} 既不是文字说明，也不属于 JSON Schema。",
    ],
    remedy: [
      'Write "string (required) - what it is", or a JSON Schema with "type": "object" and "properties".',
      '请写成“string（必填）- 说明”，或写成带 "type": "object" 和 "properties" 的 JSON Schema。',
    ],
  },
  schema_field_missing: {
    message: ["The required field {field} is missing.", "缺少必填字段 {field}。"],
    remedy: FIT_SCHEMA,
  },
  schema_type_wrong: {
    message: ["The field {field} must be of type {type}.", "字段 {field} 的类型应为 {type}。"],
    remedy: FIT_SCHEMA,
  },
  schema_rule_broken: {
    message: ["The field {field} breaks its schema: {rule}.", "字段 {field} 不符合 schema：{rule}。"],
    remedy: FIT_SCHEMA,
  },
  schema_too_slow: {
    message: ["Checking the {field} against its schema does not end.", "按 schema 校验 {field} 无法结束。"],
    remedy: MEND_SCHEMA,
  },
  capability_unknown: {
    message: ['No peer offers the capability "{id}".', "没有智能体提供“{id}”能力。"],
    remedy: [
      'See what each offers with "errandry peer list", or load more with "errandry registry load FILE".',
      "请用“errandry peer list”查看各自的能力，或用“errandry registry load 文件”载入更多。",
    ],
  },
  capability_needed: {
    message: ["A task for {peer} must name a capability.", "发给 {peer} 的任务必须指明能力。"],
    remedy: ["Add --capability with one of: {offered}.", "请加上 --capability，可选：{offered}。"],
  },
  capability_not_declared: {
    message: ['The card of {peer} does not declare the capability "{id}".', "{peer} 的名片没有声明“{id}”能力。"],
    remedy: ["Choose one of: {offered}.", "可选值：{offered}。"],
  },
  capability_not_offered: {
    message: ['This agent does not offer the capability "{id}".', "本智能体不提供“{id}”能力。"],
    remedy: ["Choose one of: {offered}.", "可选值：{offered}。"],
  },
  peer_inactive: {
    message: [
      "{peer} is {status}, and only an active agent is given tasks.",
      "{peer} 的状态为 {status}，只有 active 的智能体才会收到任务。",
    ],
    remedy: ['Load its card again with "status": "active".', "请把名片的 status 改为 active 后重新载入。"],
  },
  peer_does_not_retry: {
    message: ["The protocol that {peer} speaks has no retries.", "{peer} 所用的协议不支持重试。"],
    remedy: [
      "Leave out --max-retries, and delegate again if the task fails.",
      "请去掉 --max-retries；任务失败后可重新委托。",
    ],
  },
  no_callback_url: {
    message: [
      "{peer} answers by calling back, and this node has no URL for that.",
      "{peer} 通过回调返回结果，但本节点还没有 URL。",
    ],
    remedy: [
      'Run "errandry config set url URL" with the address at which it reaches "errandry serve".',
      "请运行“errandry config set url 地址”，填写对方能访问到“errandry serve”的地址。",
    ],
  },
  not_listening: {
    message: [
      "The answer comes by HTTP, and nothing is listening for it.",
      "结果将通过 HTTP 返回，但目前没有进程在监听。",
    ],
    remedy: [
      'Run "errandry serve", or "errandry task wait {id}".',
      "请运行“errandry serve”或“errandry task wait {id}”。",
    ],
  },
  not_acknowledged: {
    message: ["The provider did not acknowledge the task in time.", "承接方没有及时确认收到任务。"],
    remedy: [
      'If it answers only when it is done, allow longer with "errandry config set acknowledgeSeconds N".',
      "如果对方要做完才响应，可用“errandry config set acknowledgeSeconds N”放宽时限。",
    ],
  },
  no_answer: {
    message: ["{server} did not answer in time.", "{server} 没有及时响应。"],
    remedy: CHECK_ENDPOINT,
  },
  sla_passed: {
    message: ["The provider took longer than its card promises.", "承接方超过了名片承诺的时限。"],
    remedy: [
      "Delegate it again, or raise sla.response_timeout_seconds on its card.",
      "请重新委托，或调高其名片中的 sla.response_timeout_seconds。",
    ],
  },
  response_is_html: {
    message: ["{server} answered with a web page. {detail}", "{server} 返回的是网页。{detail}"],
    remedy: CHECK_ENDPOINT,
  },
  response_endless: {
    message: [
      "The response from {server} broke off, or did not end within the limits.",
      "{server} 的响应中途断开，或超出限度仍未结束。",
    ],
    remedy: CHECK_ENDPOINT,
  },
  response_of_other_task: {
    message: ["{server} answered about another task.", "{server} 返回的是另一个任务的结果。"],
    remedy: CHECK_ENDPOINT,
  },
  key_not_accepted: {
    message: [
      "{server} did not accept our key (status {status}). {detail}",
      "{server} 不接受我们的密钥（状态码 {status}）。{detail}",
    ],
    remedy: [
      'Put the right one in the card\'s auth.key_value, or set it with "errandry peer set PEER --credential-stdin".',
      "请把正确的密钥写入名片的 auth.key_value，或用“errandry peer set 名称 --credential-stdin”设置。",
    ],
  },
  key_refused: {
    message: ["The key is missing or wrong, or is not good for this request.", "密钥缺失、错误，或不适用于该请求。"],
    remedy: [
      "A host sends the X-Agent-Key that this node issued to it. A guest sends the X-Platform-Key of the open task in question.",
      "Host 应携带本节点签发的 X-Agent-Key；外部智能体应携带所涉未结束任务的 X-Platform-Key。",
    ],
  },
  key_of_other_task: {
    message: ["A task's key was used for something other than that task.", "某个任务的密钥被用在了该任务之外。"],
    remedy: [
      '"errandry audit list --action auth_failure" shows whose key it was.',
      "可用“errandry audit list --action auth_failure”查看是谁的密钥。",
    ],
  },
  dialect_differs: {
    message: ["The message is not in the protocol of the peer that it names.", "这条消息的协议与它自称的好友不符。"],
    remedy: [
      "It may be forged. If that peer has changed its protocol, remove it and add its new card.",
      "它可能是伪造的。如果对方换了协议，请先删除，再添加其新名片。",
    ],
  },
  sender_is_provider: {
    message: ["The sender was added to do tasks, and may not send any.", "发送方只被登记为承接方，不能发来任务。"],
    remedy: [
      'To let it, run "errandry peer add --id ID --dialect DIALECT".',
      "如要允许，请运行“errandry peer add --id ID --dialect 协议”。",
    ],
  },
  task_quoted: {
    message: ["The mail only quotes a task, and holds no result.", "这封邮件只是引用了任务，没有结果。"],
    remedy: ["Ask its sender for the result as JSON, alone in the body.", "请让发送方在正文中只写 JSON 格式的结果。"],
  },
  callback_origin_unknown: {
    message: [
      "The callback is on {origin}, which is not registered for this host.",
      "回调地址位于 {origin}，该来源未登记在此 Host 名下。",
    ],
    remedy: [
      'The guest\'s owner can allow it with "errandry peer set {id} --origin {origin}".',
      "外部智能体的主人可用“errandry peer set {id} --origin {origin}”登记。",
    ],
  },
  callback_missing: {
    message: [
      "The request has no HTTP callback, and this host has no registered mail address.",
      "请求没有 HTTP 回调，此 Host 也没有登记邮箱。",
    ],
    remedy: [
      'Send a callback of type http, or have the guest\'s owner run "errandry peer set {id} --address ADDRESS".',
      "请提供 http 类型的 callback，或请外部智能体的主人运行“errandry peer set {id} --address 地址”。",
    ],
  },
} as const;
