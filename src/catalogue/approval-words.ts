/** What an approval says in place of what is not known. */
export const approvalWords = {
  senderGone: ["A message whose sender is no longer on record.", "一条消息，其发送方已无记录。"],
  noAddress: ["no address", "无地址"],
} as const;
