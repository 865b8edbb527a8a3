// An exported audit log, and customers who leave.

const ASK_AGAIN = [
  "Ask the node's operator for the file again, and do not edit it.",
  "请向节点的运营方重新索取文件，且不要改动它。",
] as const;

export const recordProblems = {
  audit_file_invalid: {
    message: ["That is no export of an audit log, or it has no entries.", "这不是审计日志的导出文件，或其中没有记录。"],
    remedy: [
      'Give the JSON Lines or CSV file that "errandry audit export" has written, and no copy that a spreadsheet has saved.',
      "请提供“errandry audit export”写出的 JSON Lines 或 CSV 原件，不要用表格软件另存的副本。",
    ],
  },
  audit_file_unsigned: {
    message: [
      "The file ends without a signature. It has been cut short, or an older version wrote it.",
      "文件末尾没有签名：它被截断了，或是旧版本导出的。",
    ],
    remedy: ASK_AGAIN,
  },
  audit_file_altered: {
    message: [
      "Entry {number} of the file has been changed or added, or one before it has been taken out.",
      "文件中的第 {number} 条记录被改动或是后加的，或者它前面有记录被删除。",
    ],
    remedy: ASK_AGAIN,
  },
  audit_file_forged: {
    message: ["The signature does not fit the entries of this file.", "签名与文件中的记录不符。"],
    remedy: ASK_AGAIN,
  },
  audit_file_other_key: {
    message: ["The file is signed with another key: {found}.", "文件是用另一个密钥签名的：{found}。"],
    remedy: [
      "Do not rely on it, unless the operator confirms that this key was the node's.",
      "除非运营方确认这曾是该节点的密钥，否则请勿采信。",
    ],
  },
  audit_file_unsound: {
    message: [
      "The file is as it was signed, but the node found that its own log had been altered at the entry {id}.",
      "文件与签名时一致，但节点导出时发现自己的日志在记录 {id} 处已被改动。",
    ],
    remedy: ['Have the operator run "errandry audit verify".', "请让运营方运行“errandry audit verify”。"],
  },
  customer_removed: {
    message: ["The customer {id} has been removed, and only its books are left.", "客户 {id} 已被移除，只保留了账目。"],
    remedy: ["Add a customer under another id.", "请用另一个 ID 添加客户。"],
  },
  customer_busy: {
    message: [
      "The customer {id} has a task, a run or a bill that is still open.",
      "客户 {id} 还有未了结的任务、运行或账单。",
    ],
    remedy: [
      "Let those end, or cancel them, and decide their bills first.",
      "请先等它们结束或将其取消，并处理完账单。",
    ],
  },
} as const;
