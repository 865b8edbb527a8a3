// A2A: an agent's card, its answers to us, and callers' calls.

import { NOTHING } from "./remedies.js";

const ASK_OWNER = ["Tell the agent's owner.", "请告知该智能体的负责人。"] as const;
const MEND_CALL = ["Mend the call, and make it again.", "请修正后重新调用。"] as const;

export const a2aProblems = {
  a2a_card_missing: {
    message: [
      "There is no A2A card at {server} (status {status}).",
      "在 {server} 上没有找到 A2A 名片（状态码 {status}）。",
    ],
    remedy: [
      "Give the URL of the card itself. If the card needs a key, add --credential-stdin, and for OAuth also --client-id and --token-url.",
      "请给出名片本身的 URL。如果读取名片需要密钥，请加上 --credential-stdin；使用 OAuth 时再加 --client-id 和 --token-url。",
    ],
  },
  a2a_card_invalid: {
    message: ["That A2A card cannot be read: {detail}", "无法读取这张 A2A 名片：{detail}"],
    remedy: ASK_OWNER,
  },
  a2a_no_interface: {
    message: [
      "The card offers no interface that can be used. It has: {offered}.",
      "名片上没有可用的接口。它提供的是：{offered}。",
    ],
    remedy: [
      "Ask the agent's owner for JSONRPC or HTTP+JSON, of version 1.0 or 0.3, at an http(s) URL.",
      "请让对方在 http(s) 地址上提供 1.0 或 0.3 版的 JSONRPC 或 HTTP+JSON 接口。",
    ],
  },
  a2a_extension_required: {
    message: [
      "The agent requires the extension {uri}, which this node does not have.",
      "该智能体要求使用扩展 {uri}，本节点不支持。",
    ],
    remedy: ["Ask the agent's owner to make it optional.", "请让对方把该扩展设为可选。"],
  },
  a2a_elsewhere: {
    message: [
      "The card at {server} has tasks, and any key, sent to {elsewhere}.",
      "{server} 上的名片要求把任务和密钥发往 {elsewhere}。",
    ],
    remedy: [
      'If that is wrong, run "errandry peer set {id} --url URL".',
      "如果不对，请运行“errandry peer set {id} --url 地址”。",
    ],
  },
  a2a_redirected: {
    message: [
      "{server} redirects to {target}, which was not followed.",
      "{server} 重定向到 {target}，本节点没有跟随。",
    ],
    remedy: [
      'If that is the same agent, give its new address to "errandry peer add", or to "errandry peer set PEER --url".',
      "如果那是同一个智能体，请把新地址交给“errandry peer add”或“errandry peer set 好友 --url”。",
    ],
  },
  a2a_signature_wrong: {
    message: [
      "The signature on the card of {peer} is wrong. The card may have been altered since it was signed.",
      "{peer} 的名片签名无效，名片可能在签名之后被改动过。",
    ],
    remedy: [
      'Ask the agent\'s owner to sign it again. If you trust it all the same, save it without "signatures" and add that file.',
      "请让对方重新签名。如果你仍然信任它，可去掉“signatures”后另存为文件再添加。",
    ],
  },
  a2a_signature_unchecked: {
    message: [
      "The card of {peer} is signed, but {url} gave no key to check that with. It counts as unsigned.",
      "{peer} 的名片带有签名，但无法从 {url} 取得验证所需的公钥，因此按未签名处理。",
    ],
    remedy: [
      "Ask the agent's owner to publish the key as a JWK Set over HTTPS, and to name it in the signature's \"jku\".",
      "请让对方通过 HTTPS 以 JWK Set 形式发布公钥，并在签名的“jku”中写明地址。",
    ],
  },
  a2a_keys_elsewhere: {
    message: [
      "The card of {peer} is signed with a key from {url}, which is not the card's own origin.",
      "{peer} 的名片所用的签名密钥来自 {url}，与名片不在同一来源。",
    ],
    remedy: ["The signature counts only if that address is its owner's.", "只有该地址确属对方，签名才有意义。"],
  },
  a2a_signed_in_part: {
    message: [
      "The signature on the card of {peer} does not cover all that says where tasks and keys go.",
      "{peer} 的名片签名没有涵盖任务和密钥的全部去向。",
    ],
    remedy: ["Check its URL, and any token URL, with its owner.", "请向对方核对其 URL 和令牌地址。"],
  },
  a2a_state_unknown: {
    message: ["The task has no state, or one that A2A does not have.", "任务没有状态，或其状态不是 A2A 定义的。"],
    remedy: ASK_OWNER,
  },
  oauth_wanted: {
    message: [
      "{peer} takes OAuth tokens from {url}. With no client id, a key that you give is sent to the agent itself.",
      "{peer} 使用 {url} 签发的 OAuth 令牌。未设置客户端 ID 时，你给出的密钥会直接发给该智能体。",
    ],
    remedy: [
      'Give your client\'s id and secret to "errandry peer set {id} --client-id ID --credential-stdin".',
      "请用“errandry peer set {id} --client-id ID --credential-stdin”设置客户端 ID 和密钥。",
    ],
  },
  oauth_secret_goes: {
    message: ["The client's secret will be sent to {url}, and nowhere else.", "客户端密钥将只发往 {url}。"],
    remedy: [
      'If that is wrong, run "errandry peer set {id} --token-url URL" before you give it a task.',
      "如果不对，请在下发任务之前运行“errandry peer set {id} --token-url 地址”。",
    ],
  },
  oauth_url_differs: {
    message: [
      "The card names the token URL {named}, but the client's secret goes only to {url}.",
      "名片上的令牌地址是 {named}，但客户端密钥只会发往 {url}。",
    ],
    remedy: [
      "If the agent's owner confirms the card's, give it to \"errandry peer set {id} --token-url URL\".",
      "如果对方确认名片上的地址无误，请用“errandry peer set {id} --token-url 地址”更新。",
    ],
  },
  oauth_client_incomplete: {
    message: ["An OAuth client needs both an id and a secret.", "OAuth 客户端需要同时提供 ID 和密钥。"],
    remedy: ["Give --client-id and --credential-stdin.", "请同时给出 --client-id 和 --credential-stdin。"],
  },
  oauth_not_possible: {
    message: [
      "OAuth is for guests and A2A agents, and {peer} is neither.",
      "OAuth 仅用于外部智能体和 A2A 智能体，{peer} 都不是。",
    ],
    remedy: ["Leave out --client-id.", "请去掉 --client-id。"],
  },
  oauth_url_missing: {
    message: [
      "The card of {peer} names no token URL for client credentials.",
      "{peer} 的名片没有给出客户端凭据模式的令牌地址。",
    ],
    remedy: [
      'Read its card again with "errandry peer add URL", or ask its owner for the URL and add --token-url.',
      "请用“errandry peer add 地址”重新读取其名片，或向对方索取令牌地址并加上 --token-url。",
    ],
  },
  oauth_needs_tls: {
    message: ["The client's secret would travel to {url} unencrypted.", "客户端密钥将以明文发往 {url}。"],
    remedy: ["Give an https:// URL with --token-url.", "请用 --token-url 给出 https:// 地址。"],
  },
  oauth_url_private: {
    message: [
      "The token URL {url} was not called: a card chose it, and it may lead to this machine or a private network.",
      "未访问令牌地址 {url}：它由名片指定，且可能指向本机或内网。",
    ],
    remedy: [
      'If it is right, give it to "errandry peer set {id} --token-url URL".',
      "如果地址无误，请用“errandry peer set {id} --token-url 地址”确认。",
    ],
  },
  oauth_refused: {
    message: ["{url} gave no access token: {detail}", "{url} 没有签发访问令牌：{detail}"],
    remedy: [
      'Check the client with the agent\'s owner, and run "errandry peer set {id} --client-id ID --credential-stdin".',
      "请向对方核对客户端信息，再运行“errandry peer set {id} --client-id ID --credential-stdin”。",
    ],
  },
  oauth_token_rejected: {
    message: [
      "{server} does not accept the OAuth client's token. {detail}",
      "{server} 不接受该 OAuth 客户端的令牌。{detail}",
    ],
    remedy: [
      'Ask the agent\'s owner whether the client that "errandry peer show {id}" names has the rights that it needs.',
      "请向对方确认“errandry peer show {id}”所示的客户端是否具备所需权限。",
    ],
  },
  a2a_needs_url: {
    message: ["An A2A card needs the node's URL.", "A2A 名片需要本节点的 URL。"],
    remedy: ['Run "errandry config set url URL".', "请运行“errandry config set url 地址”。"],
  },
  a2a_refused: {
    message: ["{server} refused the call: {detail}", "{server} 拒绝了调用：{detail}"],
    remedy: ["Mend what it names, or tell the agent's owner.", "请按其提示修正，或告知对方负责人。"],
  },
  a2a_key_wanted: {
    message: ["{server} wants a key, or another one. {detail}", "{server} 要求提供密钥，或不接受当前的密钥。{detail}"],
    remedy: [
      'Ask the agent\'s owner for one, and give it to "errandry peer set {id} --credential-stdin".',
      "请向对方负责人索取，并用“errandry peer set {id} --credential-stdin”设置。",
    ],
  },
  a2a_caller_only: {
    message: [
      "{peer} calls this node, and has no card to be called by.",
      "{peer} 只是本节点的调用方，没有可供调用的名片。",
    ],
    remedy: ['Add its agent with "errandry peer add URL".', "请用“errandry peer add 地址”添加它的智能体。"],
  },
  a2a_response_invalid: {
    message: ["{server} did not answer in A2A: {detail}", "{server} 的响应不是 A2A 格式：{detail}"],
    remedy: ['Read its card again with "errandry peer add URL".', "请用“errandry peer add 地址”重新读取其名片。"],
  },
  a2a_task_gone: {
    message: ["{server} no longer knows the task.", "{server} 上已没有这个任务。"],
    remedy: [
      "It may keep its tasks in memory, and have been restarted. Delegate the task again.",
      "对方可能只在内存中保存任务，且已重启。请重新委托。",
    ],
  },
  a2a_no_reason: { message: ["The agent gave no reason.", "对方没有说明原因。"], remedy: ASK_OWNER },
  a2a_last_words: {
    message: ["The agent gave no reason. Its last words were: {detail}", "对方没有说明原因。它最后说的是：{detail}"],
    remedy: ASK_OWNER,
  },
  a2a_only_thoughts: {
    message: ["The agent ended with only its thoughts, and no answer.", "对方结束时只给出了思考过程，没有给出回答。"],
    remedy: [
      "It may have acted all the same. Check that before you delegate again.",
      "它仍可能已经执行了操作。请先确认，再重新委托。",
    ],
  },
  a2a_cancelled: { message: ["Its requester cancelled it.", "委托方已取消该任务。"], remedy: NOTHING },
  a2a_key_refused: {
    message: [
      "The bearer token is missing or wrong, or is not an A2A caller's.",
      "Bearer 令牌缺失、错误，或不属于 A2A 调用方。",
    ],
    remedy: [
      'This node\'s owner makes one with "errandry peer add --id ID --dialect a2a" and "errandry peer key ID".',
      "本节点的主人可用“errandry peer add --id ID --dialect a2a”和“errandry peer key ID”签发。",
    ],
  },
  a2a_not_json: {
    message: ["The body is not labelled as JSON.", "请求体的类型不是 JSON。"],
    remedy: ["Send Content-Type: application/json.", "请使用 Content-Type: application/json。"],
  },
  a2a_not_a_call: {
    message: ["That is not one JSON-RPC 2.0 call.", "这不是单个 JSON-RPC 2.0 调用。"],
    remedy: [
      'Send one object with "jsonrpc", "method", "params" and a string or whole "id".',
      "请发送一个对象，包含“jsonrpc”“method”“params”，以及字符串或整数“id”。",
    ],
  },
  a2a_method_unknown: {
    message: ["A2A {version} has no method {method}.", "A2A {version} 没有 {method} 方法。"],
    remedy: ["Check the method, and the A2A-Version header.", "请检查方法名和 A2A-Version 请求头。"],
  },
  a2a_version_unknown: {
    message: ["A2A version {version} is not served here.", "本节点不支持 A2A {version} 版。"],
    remedy: ["Use one of: {known}.", "可选值：{known}。"],
  },
  a2a_params_invalid: {
    message: ["The parameters cannot be read: {detail}", "无法读取参数：{detail}"],
    remedy: MEND_CALL,
  },
  a2a_role_wrong: {
    message: ["A caller's message must have the user's role.", "调用方消息的角色必须是 user。"],
    remedy: MEND_CALL,
  },
  a2a_parts_empty: {
    message: ["The message has no content, or an empty part.", "消息没有内容，或含有空的部分。"],
    remedy: ["Give each part text, data or a file.", "请让每个部分包含文本、数据或文件。"],
  },
  a2a_type_unknown: {
    message: ["The media type {type} is not among the card's input modes.", "媒体类型 {type} 不在名片的输入类型之列。"],
    remedy: ["Any file may be sent as {other}.", "任何文件都可以用 {other} 类型发送。"],
  },
  a2a_answer_has_file: {
    message: ["An answer to a question cannot have a file.", "对提问的回答不能带文件。"],
    remedy: ["Send it as {other}, or start a new task with the file.", "请以 {other} 发送，或带上文件新建任务。"],
  },
  a2a_answer_too_long: {
    message: ["An answer may have {limit} characters at most.", "回答最多 {limit} 个字符。"],
    remedy: ["Shorten it, or start a new task.", "请缩短，或新建任务。"],
  },
  a2a_task_unknown: {
    message: ["Task not found: {id}.", "没有找到任务 {id}。"],
    remedy: [
      "Use the id of a task that you sent. A new task's message has no taskId.",
      "请使用你所发任务的 id。新任务的消息不带 taskId。",
    ],
  },
  a2a_task_ended: {
    message: ["Task {id} has ended.", "任务 {id} 已结束。"],
    remedy: ["Get the task to see its outcome, or start a new one.", "可查询该任务的结果，或新建任务。"],
  },
  a2a_not_cancelable: {
    message: ["Task {id} has ended, and cannot be cancelled.", "任务 {id} 已结束，无法取消。"],
    remedy: ["Get the task to see its outcome.", "可查询该任务的结果。"],
  },
  a2a_no_question: {
    message: ["Task {id} takes a message only while it asks for input.", "任务 {id} 只有在等待输入时才接收消息。"],
    remedy: ["Wait for it, or cancel it and start a new one.", "请等待，或取消后新建任务。"],
  },
  a2a_context_differs: {
    message: ["The contextId is not that of task {id}.", "contextId 与任务 {id} 的不一致。"],
    remedy: ["Leave it out, or give the task's own.", "请省略它，或使用该任务自己的值。"],
  },
  a2a_no_extended_card: {
    message: ["This agent has no extended card.", "本智能体没有扩展名片。"],
    remedy: ["Its public card says everything.", "公开名片已包含全部内容。"],
  },
  push_origin_unknown: {
    message: [
      "The push URL is on {origin}, which is not registered for this caller.",
      "推送地址位于 {origin}，该来源未登记在此调用方名下。",
    ],
    remedy: [
      'This node\'s owner can allow it with "errandry peer set {id} --origin {origin}".',
      "本节点的主人可用“errandry peer set {id} --origin {origin}”放行。",
    ],
  },
  push_too_long: {
    message: ["A push configuration may have {limit} characters at most.", "推送配置最多 {limit} 个字符。"],
    remedy: ["Shorten its URL or its token.", "请缩短其地址或令牌。"],
  },
  push_unknown: {
    message: ["The task has no push configuration {id}.", "该任务没有推送配置 {id}。"],
    remedy: ["List those that it has.", "可列出该任务已有的配置。"],
  },
  pushes_too_many: {
    message: ["A task may have {limit} push configurations at most.", "每个任务最多 {limit} 个推送配置。"],
    remedy: ["Delete one first.", "请先删除一个。"],
  },
  a2a_path_unknown: {
    message: ["A2A 1.0 has no operation at {verb} {path}.", "A2A 1.0 没有 {verb} {path} 这个操作。"],
    remedy: [
      "Check the method and the path, as in POST /a2a/message:send. Version 0.3 is served only as JSON-RPC, at /a2a.",
      "请检查请求方法和路径，例如 POST /a2a/message:send。0.3 版只通过 /a2a 上的 JSON-RPC 提供。",
    ],
  },
  a2a_body_not_object: {
    message: ["The body is not a JSON object.", "请求体不是 JSON 对象。"],
    remedy: ["Send the operation's parameters as one object.", "请把该操作的参数放在一个对象里发送。"],
  },
} as const;
