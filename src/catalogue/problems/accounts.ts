// Customers' accounts, guests' prices and invoices.

export const accountProblems = {
  customer_funds_short: {
    message: [
      "This needs {needed} AgentToken of the customer {customer}, with any markup, and it has {available}.",
      "这需要客户 {customer} 的 {needed} AgentToken（含加价），但其可用额度只有 {available}。",
    ],
    remedy: [
      'Run "errandry customer topup {customer} {missing}", give it a --credit-limit with "errandry customer set", or lower the budget.',
      "请运行“errandry customer topup {customer} {missing}”，或用“errandry customer set”设置 --credit-limit，或调低预算。",
    ],
  },
  monthly_cap_reached: {
    message: [
      "This needs {needed} AgentToken, and {available} is left of the cap of {cap} that {customer} has for {month}.",
      "这需要 {needed} AgentToken，但 {customer} 在 {month} 的上限为 {cap}，只剩 {available}。",
    ],
    remedy: [
      'Raise it by {missing} with "errandry customer set {customer} --monthly-cap", lower the budget, or wait for the next month.',
      "请用“errandry customer set {customer} --monthly-cap”把上限提高 {missing}，或调低预算，或等到下个月。",
    ],
  },
  operator_can_allow: {
    message: ["The operator can add funds, or raise a limit.", "平台运营方可以为你充值或提高限额。"],
    remedy: ["Ask for that, or lower the budget.", "请联系运营方，或调低预算。"],
  },
  limit_invalid: {
    message: ['"{value}" is no amount.', "“{value}”不是有效的金额。"],
    remedy: [
      "Give 0 or more, in digits. A monthly cap may also be none.",
      "请填写不小于 0 的数字；每月上限也可以填 none。",
    ],
  },
  markup_invalid: {
    message: ['"{value}" is no clear markup.', "无法确定“{value}”表示的加价比例。"],
    remedy: [
      "Write a percentage up to 1000%, such as 20%, or a fraction below 1, such as 0.2.",
      "请写成百分比（至多 1000%），如 20%；或写成小于 1 的小数，如 0.2。",
    ],
  },
  price_over_budget: {
    message: [
      "{peer} costs {price} for a task, and the budget is {budget}.",
      "{peer} 每个任务收费 {price}，而预算只有 {budget}。",
    ],
    remedy: ["Give a budget of at least {price}.", "请给出不低于 {price} 的预算。"],
  },
  price_unclear: {
    message: ["That does not name one price.", "无法确定要设置的价格。"],
    remedy: [
      "Give one of a price for each task, a price for 1,000 tokens, and the card's prices. A capability goes with the first two.",
      "请在按任务计价、按千 Token 计价和接受名片报价中选择一种；只有前两种可以指定能力。",
    ],
  },
  peer_sends_bills: {
    message: ["{peer} sends its own bills, at the price on its card.", "{peer} 会按其名片上的价格自行开具账单。"],
    remedy: [
      "Only a guest or an A2A agent that sends none takes a price from you.",
      "只有不开账单的外部智能体或 A2A 智能体才能由你定价。",
    ],
  },
  card_has_no_price: {
    message: ["The card of {peer} names no price.", "{peer} 的名片上没有标明价格。"],
    remedy: ["Set a price yourself, or add its new card first.", "请自行设定价格，或先添加它的新名片。"],
  },
  month_invalid: {
    message: ['"{value}" is no month.', "“{value}”不是有效的月份。"],
    remedy: ["Write it as YYYY-MM, such as 2027-01.", "请写成 YYYY-MM，如 2027-01。"],
  },
  month_to_come: {
    message: ["{month} has not begun.", "{month} 还没有开始。"],
    remedy: ["Name this month, or an earlier one.", "请指定本月或更早的月份。"],
  },
  invoice_party_unclear: {
    message: [
      "An invoice is for one customer, and a statement for one peer.",
      "对账单针对一位客户，结算单针对一个供应商。",
    ],
    remedy: ["Name either a customer or a peer.", "请指定客户或供应商，二者选一。"],
  },
  invoice_unknown: {
    message: ['No such invoice: "{id}".', "找不到对账单“{id}”。"],
    remedy: ["The list of invoices has their ids and numbers.", "请在对账单列表中查看其 ID 和编号。"],
  },
  invoice_empty: {
    message: ["This draft has no lines.", "这份草稿没有任何明细。"],
    remedy: ["Draft it again once there is something to put on it.", "请在产生费用之后重新起草。"],
  },
  invoice_not_creditable: {
    message: [
      "Only a customer's invoice that has been issued takes a credit note.",
      "只有已开具的客户对账单才能冲减。",
    ],
    remedy: ["If it is a draft, issue it first.", "如果是草稿，请先开具。"],
  },
  credit_too_large: {
    message: ["{left} AgentToken of {number} is left to be credited.", "{number} 还可冲减 {left} AgentToken。"],
    remedy: [
      "Credit no more than that. To give the customer more, top it up.",
      "冲减金额不能超过此数。如需多给，请为客户充值。",
    ],
  },
  invoice_wrong: {
    message: ["{number} does not match the journal.", "{number} 与账本不符。"],
    remedy: ["The database has been altered. Restore it from a backup.", "数据库已被改动，请从备份恢复。"],
  },
} as const;
