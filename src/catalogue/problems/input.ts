// What the owner typed, or gave as a file.

export const inputProblems = {
  usage: {
    message: ["Wrong usage: {detail}", "用法错误：{detail}"],
    remedy: ['Run "{command} --help".', "请运行“{command} --help”查看用法。"],
  },
  bytes_limited: {
    message: [
      "Too many large messages that prove no sender came from this address in one minute.",
      "该地址一分钟内发来了过多无法证明发送方身份的大消息。",
    ],
    remedy: ["Try again in {seconds} s.", "请 {seconds} 秒后重试。"],
  },
  value_missing: {
    message: ["{name} is missing or empty.", "缺少 {name}，或其内容为空。"],
    remedy: ["Give it a value. The command's --help shows how.", "请提供该值，写法见命令的 --help。"],
  },
  choice_invalid: {
    message: ['"{value}" is not a valid {name}.', "“{value}”不是有效的 {name}。"],
    remedy: ["Choose one of: {choices}.", "可选值：{choices}。"],
  },
  number_invalid: {
    message: ['{name} cannot be "{value}".', "{name} 不能是“{value}”。"],
    remedy: ["Give a whole number from {least} to {most}.", "请填写 {least} 到 {most} 之间的整数。"],
  },
  decimal_invalid: {
    message: ['{name} cannot be "{value}".', "{name} 不能是“{value}”。"],
    remedy: [
      "Give a plain decimal number from {least} to {most}, such as 0.2.",
      "请填写 {least} 到 {most} 之间的小数，例如 0.2。",
    ],
  },
  amount_invalid: {
    message: ['"{value}" is not an amount.', "“{value}”不是有效金额。"],
    remedy: [
      "Give a number above 0 and up to {most}, with at most six decimals, such as 2.5.",
      "请填写大于 0、不超过 {most}、最多六位小数的数字，例如 2.5。",
    ],
  },
  id_invalid: {
    message: ['"{id}" is not a valid id.', "“{id}”不是有效的 ID。"],
    remedy: [
      'An id has up to 128 letters, digits and the marks . _ : -, starts with a letter or digit, and has no "..".',
      "ID 最长 128 个字符，只能含字母、数字和 . _ : -，须以字母或数字开头，且不能含“..”。",
    ],
  },
  name_invalid: {
    message: ['"{name}" is not a usable name.', "“{name}”不是可用的名称。"],
    remedy: [
      "Use up to 128 letters, digits and the marks . _ -, in any script, starting with a letter or digit.",
      "名称最长 128 个字符，可含汉字、字母、数字和 . _ -，且不能以符号开头。",
    ],
  },
  prefix_ambiguous: {
    message: ['More than one id starts with "{id}".', "有多个 ID 以“{id}”开头。"],
    remedy: ["Give more of the id.", "请多输入几位。"],
  },
  address_invalid: {
    message: ['"{address}" is not a mail address.', "“{address}”不是邮箱地址。"],
    remedy: ["Give the bare address, such as alice@example.test.", "请只填写地址本身，例如 alice@example.test。"],
  },
  url_invalid: {
    message: ["That is not a usable URL.", "这个 URL 不可用。"],
    remedy: [
      "Give an http:// or https:// URL with no password or query, such as https://agent.example.test.",
      "请填写不带密码和查询参数的 http:// 或 https:// 地址，例如 https://agent.example.test。",
    ],
  },
  mail_url_invalid: {
    message: ["The {kind} server's URL is not usable.", "{kind} 服务器的 URL 不可用。"],
    remedy: [
      "Write {kind}s://HOST:PORT for TLS, or {kind}://HOST:PORT for STARTTLS. The password goes on standard input.",
      "TLS 请写 {kind}s://主机:端口，STARTTLS 请写 {kind}://主机:端口。密码请从标准输入传入。",
    ],
  },
  key_invalid: {
    message: ["The key has spaces or characters that HTTP cannot carry.", "密钥含有空格或 HTTP 无法传输的字符。"],
    remedy: ["Copy the key again, with nothing around it.", "请重新复制密钥，不要带多余内容。"],
  },
  env_name_invalid: {
    message: ["--env takes the name of a variable, without a value.", "--env 只接受变量名，不能带值。"],
    remedy: [
      'Write --env NAME, and set the variable where "serve" or "sync" runs.',
      "请写 --env 变量名，并在运行 serve 或 sync 的环境中设置该变量。",
    ],
  },
  deadline_invalid: {
    message: ['"{value}" is not a deadline.', "“{value}”不是有效的截止时间。"],
    remedy: [
      "Give a duration such as 30m, 2h or 3d, or a time such as 2030-01-31T18:00.",
      "请填写时长（如 30m、2h、3d）或时间（如 2030-01-31T18:00）。",
    ],
  },
  deadline_in_past: {
    message: ["The deadline has already passed.", "截止时间已经过去。"],
    remedy: ["Give a later time, or a duration such as 2h.", "请填写更晚的时间，或 2h 这样的时长。"],
  },
  file_unreadable: {
    message: ["Cannot read {path}: {detail}", "无法读取 {path}：{detail}"],
    remedy: ["Check the path, and that it is a file that you may read.", "请检查路径，并确认它是你有权读取的文件。"],
  },
  source_unknown: {
    message: ["{source} is not a file, an invite or a URL.", "{source} 既不是文件，也不是邀请或 URL。"],
    remedy: [
      "Check the path. An invite begins with errandry-invite:, and an agent's URL with https:// or http://.",
      "请检查路径。邀请以 errandry-invite: 开头，智能体的 URL 以 https:// 或 http:// 开头。",
    ],
  },
  source_unreadable: {
    message: ["That is not an invite, a card or a URL.", "这既不是邀请，也不是名片或 URL。"],
    remedy: [
      "An invite is one line that begins with errandry-invite:, a card is JSON, and an agent's URL begins with https:// or http://.",
      "邀请是以 errandry-invite: 开头的一行文字，名片是 JSON，智能体的 URL 以 https:// 或 http:// 开头。",
    ],
  },
  url_lacks_scheme: {
    message: ["{url} lacks the start of a URL.", "{url} 缺少 URL 的开头部分。"],
    remedy: [
      "For an A2A agent, write https://{url} or http://{url}. For a friend, use the invite that its owner makes.",
      "若是 A2A 智能体，请写成 https://{url} 或 http://{url}；若是好友，请使用对方生成的邀请。",
    ],
  },
  file_unwritable: {
    message: ["Cannot write {path}: {detail}", "无法写入 {path}：{detail}"],
    remedy: [
      "Check that its folder exists, has room, and is one that you may write to.",
      "请确认所在目录存在、空间足够，且你有权写入。",
    ],
  },
  not_utf8: {
    message: ["The text is damaged, or in an encoding that is not clear.", "文本已损坏，或无法确定其编码。"],
    remedy: ["Save it as UTF-8 and try again.", "请另存为 UTF-8 后重试。"],
  },
  too_large: {
    message: ["The content does not fit in a message of {limit} bytes.", "内容超出了单条消息 {limit} 字节的上限。"],
    remedy: [
      'Send less, or have both sides raise the limit with "errandry config set maxMessageBytes N".',
      "请减少内容，或由双方运行“errandry config set maxMessageBytes N”提高上限。",
    ],
  },
  json_malformed: {
    message: [
      "The JSON is malformed at line {line}, column {column}.",
      "JSON 在第 {line} 行第 {column} 列有格式错误。",
    ],
    remedy: [
      "Mend it there: JSON has straight double quotes, and no comments, code fences, NaN or comma before a closing bracket. If it is empty or was cut short, ask for it again.",
      "请修正该处：JSON 只用半角双引号，不能有注释、代码块标记或 NaN，右括号前也不能有逗号。如果内容为空或被截断，请重新获取。",
    ],
  },
  json_several: {
    message: [
      "The text has {count} JSON objects in it, and it is not clear which is meant.",
      "文本中有 {count} 个 JSON 对象，无法确定要用哪一个。",
    ],
    remedy: ["Keep only the one that is meant.", "请只保留要用的那一个。"],
  },
  text_too_long: {
    message: ["{name} is longer than {most} characters.", "{name} 超过了 {most} 个字符。"],
    remedy: ["Shorten it.", "请缩短。"],
  },
  json_too_deep: {
    message: ["The JSON is nested more than {limit} levels deep.", "JSON 嵌套超过了 {limit} 层。"],
    remedy: [
      'Flatten it, or raise the limit with "errandry config set maxJsonDepth N".',
      "请减少嵌套，或运行“errandry config set maxJsonDepth N”提高上限。",
    ],
  },
  json_too_many_values: {
    message: ["The content has more than {limit} values.", "内容中的值超过了 {limit} 个。"],
    remedy: [
      'Send the bulk of it as a file, or raise maxMessageBytes with "errandry config set": this limit grows with it.',
      "请把大量数据改用文件发送，或用“errandry config set”提高 maxMessageBytes，此上限会随之提高。",
    ],
  },
  too_many_lines: {
    message: ["The text has more than {limit} lines.", "文本超过了 {limit} 行。"],
    remedy: ["Send the bulk of it as a compressed file.", "请把大量内容改用压缩文件发送。"],
  },
  json_duplicate_key: {
    message: ['The JSON has the key "{key}" twice in one object.', "JSON 的同一个对象里出现了两次“{key}”。"],
    remedy: ["Keep the one that is meant.", "请只保留正确的那一个。"],
  },
  json_unsafe_number: {
    message: [
      "The JSON number {number} is too large to be read exactly.",
      "JSON 中的数字 {number} 太大，无法精确读取。",
    ],
    remedy: ["Write it as a string.", "请把它写成字符串。"],
  },
  field_missing: {
    message: ["The field {field} is missing.", "缺少字段 {field}。"],
    remedy: ["Add it, or ask whoever wrote this for a whole copy.", "请补上该字段，或向对方索取完整内容。"],
  },
  field_invalid: {
    message: ["The field {field} cannot be {value}.", "字段 {field} 不能是 {value}。"],
    remedy: ["Mend that field, or ask whoever wrote it to.", "请修正该字段，或请对方修正。"],
  },
  cancelled: {
    message: ["Cancelled. Nothing was changed.", "已取消，没有做任何更改。"],
    remedy: ["Run the command again when you are ready.", "准备好后请重新运行命令。"],
  },
} as const;
