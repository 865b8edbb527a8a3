// What a customer's token reads in place of what only the operator may.

export const customerWords = {
  withheld: ["The cause is one that only the operator can see.", "具体原因只有平台运营方可以查看。"],
  askOperator: ["Ask the operator.", "请联系平台运营方。"],
  unfunded: ["The node cannot hold that budget now.", "节点目前无法为该预算冻结资金。"],
  lowerBudget: ["Lower the budget, or ask the operator.", "请调低预算，或联系平台运营方。"],
  chosen: [
    "{peer} fits by: {skills}. Price per 1,000 tokens: {price}.",
    "{peer} 匹配的技能：{skills}。每千 Token 价格：{price}。",
  ],
} as const;
