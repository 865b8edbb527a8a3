// The words of records for an auditor, and of customers who leave.

export const recordHelp = {
  since: ["only those from this date or time on", "仅限该日期或时间及之后的"],
  until: ["only those up to this date or time", "仅限该日期或时间及之前的"],
  auditFingerprint: ["the key that the file must be signed with", "文件必须由这个密钥签名"],
  linkName: [
    "whom the audit log names for that browser (default: this machine's user)",
    "审计日志中该浏览器的操作人（默认为本机用户名）",
  ],
  dataShow: ["show a collection's records, as a guest gets them", "按外部智能体读到的样子显示数据集的记录"],
  dataOffset: ["pass over this many records", "跳过这么多条记录"],
  customerAll: ["also those that have been removed", "包括已移除的客户"],
  customerExport: [
    "write all that the node has of a customer, as JSON Lines",
    "把节点中某位客户的全部资料导出为 JSON Lines",
  ],
  customerRemove: [
    "erase a customer's records and texts, and end its access; the books stay",
    "清除客户的数据和任务内容并终止其访问，账目保留",
  ],
} as const;

export const recordScreens = {
  verifyWhich: [
    "--fingerprint is for a file, and --head for the node's own log",
    "--fingerprint 用于文件，--head 用于节点自己的日志",
  ],
  auditFileSound: ["The file is as it was signed. Entries: {entries}.", "文件与签名时一致，共 {entries} 条记录。"],
  auditSigner: ["Signed by", "签名者"],
  auditCovers: ["Covers", "范围"],
  wholeLog: ["the whole log", "全部日志"],
  compareFingerprint: [
    'Anyone can sign a file. This key must be the one that "errandry status" shows on the node.',
    "任何人都能给文件签名。请确认这个密钥与该节点“errandry status”显示的一致。",
  ],
  noSuchTransactions: ["No transactions.", "没有交易记录。"],
  moreRecords: ["There are more: add --offset {offset}.", "后面还有记录，请加上 --offset {offset}。"],
  removedOn: ["Removed", "已移除"],
  customerRemoved: [
    "Removed {id}. Its books stay, with a balance of {balance} AgentToken, and it can still be invoiced.",
    "已移除 {id}。其账目保留，余额为 {balance} AgentToken，仍可为其开具对账单。",
  ],
} as const;
