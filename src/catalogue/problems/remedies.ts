// Remedies that several problems share.

export const RESTORE = [
  "The database was changed outside Errandry, or is damaged. Compare it with a copy that you trust.",
  "数据库在 Errandry 之外被改动过，或已损坏。请与可信的副本比对。",
] as const;
export const SEE_TASK = [
  '"errandry task show ID" tells what happened.',
  "可用“errandry task show ID”查看经过。",
] as const;
export const NOTHING = ["Nothing needs doing.", "无需处理。"] as const;
export const DECIDE_BILL = [
  'Pay it all the same, or void it: see "errandry approval list".',
  "可以照付，也可以作废，请查看“errandry approval list”。",
] as const;
export const SEE_APPROVALS = ['See "errandry approval list".', "请用“errandry approval list”查看。"] as const;
export const ASK_AGAIN = ["Ask its sender for a correct copy.", "请让发送方重发一份正确的。"] as const;
export const IN_DOUBT = [
  'It is sent again by itself where that is safe. Otherwise "errandry approval list" asks you.',
  "若重发是安全的，会自动重发；否则会在“errandry approval list”中请你决定。",
] as const;
