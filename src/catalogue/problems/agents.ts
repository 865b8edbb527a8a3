// Agents as runners, the meter, the owner's passphrase, the skill and the service.

const TELL_PROVIDER = [
  "Make the task smaller, or tell the provider's owner.",
  "请把任务拆小，或告知承接方的主人。",
] as const;
const BY_HAND = ['Try it with "errandry doctor --try-runner".', "请用“errandry doctor --try-runner”试运行。"] as const;

export const agentProblems = {
  runner_too_slow: {
    message: [
      "The provider's runner was stopped, since it had not finished after {limit} seconds.",
      "承接方的执行器运行 {limit} 秒仍未完成，已被终止。",
    ],
    remedy: TELL_PROVIDER,
  },
  runner_flooded: {
    message: [
      "The provider's runner was stopped, since it wrote more than {limit} bytes.",
      "承接方的执行器输出超过 {limit} 字节，已被终止。",
    ],
    remedy: TELL_PROVIDER,
  },
  budget_used_up: {
    message: [
      "The work was stopped, since it would have passed the {limit} tokens that this task may use. Nothing is billed.",
      "继续执行将超出该任务可用的 {limit} 个 Token，已被终止，不收费。",
    ],
    remedy: [
      "Make it smaller, or give it a larger budget, which helps unless the provider's allowance was the limit.",
      "请把任务拆小，或提高预算（若受限于承接方的额度，提高预算无效）。",
    ],
  },
  runner_unknown: {
    message: ['The capability "{id}" has no runner of its own.', "能力“{id}”没有单独的执行器。"],
    remedy: ['See "errandry runner list".', "请用“errandry runner list”查看。"],
  },
  capability_not_on_card: {
    message: ['The card does not offer the capability "{id}".', "名片上还没有能力“{id}”。"],
    remedy: ['Declare it with "errandry capability add FILE".', "请用“errandry capability add FILE”声明。"],
  },
  agent_failed: {
    message: ["{program} failed ({status}). {detail}", "{program} 运行失败（{status}）。{detail}"],
    remedy: [
      "See that it runs and is logged in. It gets only the variables that you list with --env, and in its sandbox only its login and the paths that you grant with --read.",
      "请确认它能运行且已登录。它只能得到用 --env 列出的环境变量；在沙箱中只能看到自己的登录信息和用 --read 授予的路径。",
    ],
  },
  agent_output_unknown: {
    message: ["{program} did not print the JSON that was expected of it.", "{program} 没有输出预期的 JSON。"],
    remedy: BY_HAND,
  },
  agent_settings_unreadable: {
    message: ["Cannot read the settings in {path}: {detail}", "无法读取 {path} 中的设置：{detail}"],
    remedy: [
      "Mend that file, which says how the program reaches its model.",
      "请修正该文件，程序要靠其中的设置连接模型。",
    ],
  },
  agent_variable_missing: {
    message: [
      "Codex's provider takes its key from {name}, which is not set where the node runs.",
      "Codex 的模型服务要从 {name} 读取密钥，但节点运行的环境中没有设置它。",
    ],
    remedy: [
      'Set it there, put it in the file .env in {folder}, or run "errandry service install --env {name}".',
      "请在该环境中设置它，或写入 {folder} 下的 .env 文件，或运行“errandry service install --env {name}”。",
    ],
  },
  login_helper_failed: {
    message: [
      "The login helper in the setting {setting} gave no key ({status}). {detail}",
      "设置项 {setting} 指定的登录辅助命令没有给出密钥（{status}）。{detail}",
    ],
    remedy: [
      "It must print the key within a minute, with no terminal, and with the variables that the node has.",
      "该命令须在一分钟内输出密钥；运行时没有终端，且只有节点自身的环境变量。",
    ],
  },
  login_helper_writable: {
    message: [
      "The login helper in the setting {setting} runs outside the sandbox, and a runner's tasks could change it by writing to {grant}.",
      "设置项 {setting} 指定的登录辅助命令在沙箱外运行，而某个执行器的任务可以通过写入 {grant} 来改动它。",
    ],
    remedy: [
      'Check that the setting and its command are still yours. Then narrow that --write with "errandry runner set", or put the preset behind --meter.',
      "请先确认该设置及其命令未被改动，再用“errandry runner set”缩小 --write 的范围，或给预设加上 --meter。",
    ],
  },
  agent_used_tool: {
    message: [
      "{program} used a tool ({tool}) though all were turned off, so its reply was not sent.",
      "{program} 在工具全部关闭的情况下仍使用了工具（{tool}），因此没有发出它的回复。",
    ],
    remedy: [
      "See whether this machine's managed settings add tools. If not, install the version that Errandry's manual names.",
      "请检查本机的托管设置是否添加了工具；若没有，请安装 Errandry 手册中注明的版本。",
    ],
  },
  agent_knew_address: {
    message: [
      "Claude Code fetched your account's address, which it tells its model, so its reply was not sent.",
      "Claude Code 获取了你账号的邮箱地址，并会把它告诉模型，因此没有发出它的回复。",
    ],
    remedy: [
      'Use an API key, or the token that "claude setup-token" makes, with --env CLAUDE_CODE_OAUTH_TOKEN.',
      "请改用 API 密钥，或用“claude setup-token”生成令牌，并加上 --env CLAUDE_CODE_OAUTH_TOKEN。",
    ],
  },
  preset_not_meterable: {
    message: ["The meter does not speak Gemini's API.", "计量器不支持 Gemini 的接口。"],
    remedy: [
      "Leave out --meter. Gemini CLI's own count is billed.",
      "请去掉 --meter，届时按 Gemini CLI 自报的用量计费。",
    ],
  },
  openclaw_config_unreadable: {
    message: ["Cannot read OpenClaw's config {path}: {detail}", "无法读取 OpenClaw 的配置 {path}：{detail}"],
    remedy: [
      "Set OpenClaw up first, name its config with --config, or give a model with --meter and --model.",
      "请先配置好 OpenClaw，或用 --config 指定配置文件，或用 --meter 和 --model 指定模型。",
    ],
  },
  openclaw_model_missing: {
    message: [
      "Neither {path} nor --model names a model as PROVIDER/MODEL.",
      "{path} 和 --model 都没有以 PROVIDER/MODEL 的形式指定模型。",
    ],
    remedy: [
      'Run "errandry runner set openclaw --model PROVIDER/MODEL".',
      "请运行“errandry runner set openclaw --model PROVIDER/MODEL”。",
    ],
  },
  after_refusal: {
    message: ["The meter refused a call, for want of budget. Then: ", "计量器因预算不足拒绝了一次调用。随后："],
    remedy: BY_HAND,
  },
  openclaw_meter_lost: {
    message: [
      "OpenClaw was not started, since {path} no longer gives the meter its provider's URL and key.",
      "{path} 已无法向计量器提供模型服务的地址和密钥，因此没有启动 OpenClaw。",
    ],
    remedy: [
      'If the key is in a variable, set that where the node runs. Or run "errandry runner set openclaw" again.',
      "若密钥来自环境变量，请在节点运行的环境中设置它；或重新运行“errandry runner set openclaw”。",
    ],
  },
  openclaw_not_told: {
    message: ["The notice is handed to OpenClaw's own command line.", "通知是交给 OpenClaw 命令行发送的。"],
    remedy: ['Check that its gateway runs, with "openclaw status".', "请用“openclaw status”确认其网关正在运行。"],
  },
  openclaw_unmetered: {
    message: [
      "OpenClaw reaches its model by a login of its own, so its count is billed but nothing holds it to a budget.",
      "OpenClaw 用自己的登录信息访问模型，因此按其自报用量计费，但无法强制其遵守预算。",
    ],
    remedy: [
      "To put the meter in between, add --meter URL --model NAME --api-key-stdin.",
      "如需经过计量器，请加上 --meter URL --model NAME --api-key-stdin。",
    ],
  },
  openclaw_target_invalid: {
    message: ['"{value}" is neither "agent" nor CHANNEL:TARGET.', "“{value}”既不是“agent”，也不是 CHANNEL:TARGET。"],
    remedy: ['Give "agent", or a chat such as telegram:123456.', "请填“agent”，或一个会话，例如 telegram:123456。"],
  },
  meter_refused: {
    message: ["This call would pass the task's token budget.", "这次调用会超出任务的 Token 预算。"],
    remedy: ["Finish with what you have.", "请用已有的内容收尾。"],
  },
  meter_key_wrong: {
    message: ["This is not the task's key.", "这不是本任务的密钥。"],
    remedy: [
      "Use the one in OPENAI_API_KEY or ANTHROPIC_API_KEY.",
      "请使用 OPENAI_API_KEY 或 ANTHROPIC_API_KEY 中的密钥。",
    ],
  },
  meter_route_unknown: {
    message: ["The meter does not pass {path} on.", "计量器不转发 {path}。"],
    remedy: [
      "Use /v1/chat/completions, /v1/responses or /v1/messages.",
      "请使用 /v1/chat/completions、/v1/responses 或 /v1/messages。",
    ],
  },
  meter_body_invalid: {
    message: ["The request is not a JSON object.", "请求不是 JSON 对象。"],
    remedy: ["Send plain JSON, uncompressed.", "请发送未压缩的 JSON。"],
  },
  meter_field_refused: {
    message: ["The meter cannot count what {field} would use.", "计量器无法统计 {field} 带来的用量。"],
    remedy: ["Leave it out, and send the whole context.", "请去掉它，并发送完整的上下文。"],
  },
  meter_unreachable: {
    message: ["The model provider did not answer ({detail}).", "模型服务没有响应（{detail}）。"],
    remedy: ["Try again.", "请重试。"],
  },
  passphrase_needed: {
    message: ['"{act}" is for the owner, and needs the passphrase.', "“{act}”只能由主人执行，需要口令。"],
    remedy: [
      "The owner runs it at a terminal without --json, or with --passphrase-stdin. An agent should ask the owner to.",
      "请主人在终端中运行（不加 --json），或使用 --passphrase-stdin。智能体应请主人来执行。",
    ],
  },
  passphrase_wrong: {
    message: ['That is not the owner\'s passphrase, so "{act}" was not done.', "口令不正确，未执行“{act}”。"],
    remedy: ["Try again. The attempt is in the audit log.", "请重试。这次尝试已记入审计日志。"],
  },
  passphrase_short: {
    message: ["A passphrase is one line of at least {length} characters.", "口令须为一行，且不少于 {length} 个字符。"],
    remedy: ["Choose a few words that you use nowhere else.", "请选几个别处不用的词。"],
  },
  passphrases_differ: {
    message: ["The two passphrases differ.", "两次输入的口令不一致。"],
    remedy: ["Nothing has changed. Try again.", "未做任何更改，请重试。"],
  },
  program_not_on_path: {
    message: [
      "The skill needs errandry on the PATH, and it is not on this one.",
      "该技能要求 PATH 中有 errandry，而当前 PATH 中没有。",
    ],
    remedy: [
      'Install the package globally, or run "npm link" in its clone.',
      "请全局安装本软件包，或在克隆的目录中运行“npm link”。",
    ],
  },
  skills_not_found: {
    message: ["No other skill is installed in {folders}.", "{folders} 中没有安装其他技能。"],
    remedy: ["Name the folder of the skills with --dir.", "请用 --dir 指定技能所在的文件夹。"],
  },
  skill_unreadable: {
    message: [
      "{path} is left out, since its name and description cannot be read.",
      "无法读取 {path} 的名称和描述，已跳过。",
    ],
    remedy: ["Mend the YAML between its first two --- lines.", "请修正文件开头两行 --- 之间的 YAML。"],
  },
  service_unsupported: {
    message: ["There is no systemd or launchd on {platform}.", "{platform} 上没有 systemd 或 launchd。"],
    remedy: [
      'Have the system\'s own scheduler start "errandry serve" when you log in.',
      "请用系统自带的计划任务在登录时启动“errandry serve”。",
    ],
  },
  service_needs_variable: {
    message: ["The service would lack {name}, which this node uses.", "该节点要用到 {name}，而服务中没有它。"],
    remedy: [
      "Add --env {name}. Its value then stands in the service's file, which only you can read.",
      "请加上 --env {name}。它的值会写入服务文件，该文件只有你能读取。",
    ],
  },
  service_value_invalid: {
    message: ["{name} is not set, or has a control character.", "{name} 未设置，或含有控制字符。"],
    remedy: ["Give it a value of one line.", "请把它设为一行文本。"],
  },
  service_not_started: {
    message: ['{file} is written, but "{command}" failed: {detail}', "已写入 {file}，但“{command}”失败：{detail}"],
    remedy: [
      'Run that from a login session of your own. Without a service manager, run "errandry serve" yourself.',
      "请在自己的登录会话中运行该命令。若没有服务管理器，请自行运行“errandry serve”。",
    ],
  },
  service_missing: {
    message: ["This node has no service at {file}.", "该节点在 {file} 没有服务。"],
    remedy: ["Check --home.", "请检查 --home。"],
  },
  task_is_owners: {
    message: ["This task waits for the owner.", "该任务在等主人决定。"],
    remedy: ['Ask the owner to see "errandry approval list".', "请主人用“errandry approval list”查看。"],
  },
} as const;
