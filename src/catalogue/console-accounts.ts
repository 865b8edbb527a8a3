// The console's words for customers' accounts, their data, guests' prices, invoices and the books between friends.

import { accountScreens } from "./accounts.js";
import { dealingScreens } from "./dealings.js";

export const accountConsole = {
  ...accountScreens,
  ...dealingScreens,

  // Customers
  account: ["Account", "我的账户"],
  balance: ["Balance", "余额"],
  withCredit: ["with credit", "含透支额度"],
  ofThisMonth: ["{amount} charged this month", "本月扣费 {amount}"],
  customerSpent: ["Spent", "累计消费"],
  addCustomer: ["Add a customer", "添加客户"],
  customerId: ["Its id", "客户 ID"],
  customerIdHint: ["A short name, such as acme. It cannot be changed.", "简短的名称，如 acme。添加后不能修改。"],
  noCustomers: ["No customers yet", "还没有客户"],
  noCustomersHint: [
    "A customer pays for its tasks from an account of its own. Add one, top it up, and bind a peer to it.",
    "客户用自己的账户为任务付费。请先添加客户，再为其充值并绑定协作方。",
  ],
  payOut: ["Withdraw", "退款"],
  depositHint: [
    "As when the customer has paid you. No real money moves.",
    "例如在收到客户付款之后。这里只记账，不涉及真实资金。",
  ],
  payoutHint: ["What is held cannot be withdrawn, and nor can credit.", "冻结中的金额和透支额度不能退款。"],
  customerTerms: ["Terms", "计费条件"],
  markupIn: ["Markup, in percent", "加价比例（%）"],
  markupHint: [
    "It is added to the providers' prices. A task keeps the markup that it was made under.",
    "在承接方的价格上加收。已创建的任务仍按原来的比例计费。",
  ],
  creditLimitHint: ["How far below zero the balance may go, in AgentToken.", "余额最多可以透支多少 AgentToken。"],
  monthlyCapHint: [
    "The most AgentToken that it is charged in a calendar month. Left empty, there is no cap.",
    "每个自然月最多消费多少 AgentToken。不填则不设上限。",
  ],
  noCap: ["No cap", "不设上限"],
  boundPeers: ["Bound peers", "已绑定的协作方"],
  noBoundPeers: ["None is bound, so nobody can be given its tasks.", "尚未绑定协作方，任务无人承接。"],
  noCustomerTransactionsHint: ["Top it up, so that it can pay for its tasks.", "请先为该客户充值，其任务才能付费。"],
  chargedToYou: ["Charged to your account", "账户扣费"],
  currentCustomers: ["Current", "现有"],
  removedToo: ["Removed too", "含已移除"],
  allItsData: ["All data", "全部资料"],
  exportCustomerHint: [
    "Tasks, runs, files, records, charges, invoices and audit entries, in one file.",
    "任务、运行、文件、数据、消费记录、对账单和审计日志，导出为一个文件。",
  ],
  removeCustomer: ["Remove the customer", "移除客户"],
  removeCustomerHint: [
    "Its tokens, schedules and webhooks end. Its records and the texts of its tasks are erased for good, so export them first. Its books stay, and its id cannot be used again.",
    "其令牌、定时任务和 Webhook 将失效，数据和任务内容将被永久清除，请先导出。账目会保留，该 ID 不能再次使用。",
  ],
  customerIsRemoved: ["This customer has been removed. Only its books are left.", "该客户已移除，只保留账目。"],

  // Data
  data: ["Data", "数据"],
  dataHint: ["The records that agents may read while they work on a task.", "智能体执行任务时可以读取的记录。"],
  noData: ["No data yet", "还没有数据"],
  noDataHint: ["Collections appear here once they have been loaded.", "载入数据集后，会显示在这里。"],
  dataCollection: ["Collection", "数据集"],
  dataRecords: ["Records", "记录数"],
  publicData: ["public", "公共"],
  loadedAt: ["Loaded", "载入时间"],
  removeDataHint: ["All its records are erased.", "其中的全部记录都将被清除。"],

  // Refunds and statements
  refund: ["Refund", "退款"],
  refundHint: [
    "Left empty, it is all that was paid: {paid}. A bill is refunded only once.",
    "不填则退还已付的全部金额：{paid}。每张账单只能退款一次。",
  ],
  books: ["Books", "往来账目"],
  compareBooks: ["Compare the books", "对账"],
  differencePending: [
    "Its bill or refund is still open. Decide any approval about it, and compare again later.",
    "其账单或退款尚未了结。请先处理相关的待确认事项，稍后再对账。",
  ],
  differenceInTotals: [
    "Only the totals can be compared. Exchange your ledgers' exports to find the task.",
    "目前只能核对总额。请互相交换导出的账本，找出不符的任务。",
  ],
  takeFigure: ["Take its figure", "按对方的数字更正"],
  takeFigureHint: [
    "The difference is booked in your funds. If your figure is the right one, ask its owner to take yours instead.",
    "差额将记入你的余额。如果你的数字才是对的，请让对方的主人更正。",
  ],
  settleUp: ["Record as evened", "记为已结清"],
  settleUpHint: [
    "Do this once the balance has been evened outside. Both books record it when both owners have. No funds move.",
    "请在线下结清后再操作。双方都确认后，两边才会记账。余额不会变动。",
  ],
  settleAloneHint: [
    "Do this once the balance has been evened outside. Only your own book records it, and no funds move.",
    "请在线下结清后再操作。只记在你自己的账上，余额不会变动。",
  ],

  // Prices
  prices: ["Prices", "价格"],
  setPrice: ["Set a price", "设置价格"],
  priceIsFor: ["Applies to", "适用范围"],
  allWork: ["All work", "所有任务"],
  otherWork: ["Other work", "其他任务"],
  priceIsForHint: ["A capability's own price goes first.", "单独定价的能力以其自身价格为准。"],
  pricedBy: ["Paid for", "计价方式"],
  per_task: ["Each task", "按任务"],
  per_ktoken: ["1,000 tokens", "按每千 Token"],
  priceIn: ["Price, in AgentToken", "价格（AgentToken）"],
  priceHint: [
    "0 makes the work free. Only an accepted result is paid, and a task keeps the price that it was made under.",
    "0 表示免费。只为通过验收的结果付费；已创建的任务仍按原价计费。",
  ],
  worksForFree: ["It has no price, so its work is free.", "尚未定价，其任务不收费。"],
  paidAsOnCard: ["These are the prices on its card.", "与名片上的报价一致。"],
  cardPricesOpen: ["Its card names other prices", "名片上另有报价"],
  acceptPrices: ["Accept these prices", "接受报价"],
  acceptPricesHint: [
    "They take the place of all its earlier prices. A later card changes nothing until you accept again.",
    "这些报价将取代此前的所有价格。名片日后更新时，须再次接受才会生效。",
  ],

  // Invoices
  invoices: ["Invoices", "对账单"],
  invoiceDocument: ["Document", "单据"],
  invoiceIssued: ["issued", "已开具"],
  invoiceDraft: ["{kind} (draft)", "{kind}（草稿）"],
  draftInvoice: ["Draft an invoice", "起草对账单"],
  draftStatement: ["Draft a statement", "起草结算单"],
  makeDraft: ["Draft", "起草"],
  redraft: ["Bring up to date", "更新草稿"],
  vendor: ["Vendor", "供应商"],
  monthHint: [
    "As YYYY-MM. Left empty, it is this month. The draft has all that is not yet invoiced up to that month's end, and replaces any earlier draft.",
    "格式为 YYYY-MM，不填则为本月。草稿包含截至该月月底尚未对账的全部费用，并取代之前的草稿。",
  ],
  noInvoicesYet: ["No invoices yet", "还没有对账单"],
  noInvoicesHint: [
    "Draft an invoice of a customer's charges, or a statement of what a vendor has earned.",
    "可以为客户的消费起草对账单，或为供应商的收入起草结算单。",
  ],
  noOwnInvoicesHint: ["They appear here once the operator has issued them.", "平台运营方开具后，对账单会显示在这里。"],
  invoiceLines: ["Lines", "明细"],
  showAllLines: ["Show all {count} lines", "显示全部 {count} 条明细"],
  tasksOfRun: ["Run {id}, tasks: {count}", "运行 {id}，共 {count} 个任务"],
  issueInvoice: ["Issue", "开具"],
  issueInvoiceHint: [
    "It gets its number, and cannot be changed afterwards. What has come since it was drafted goes on the next one.",
    "开具后将获得编号，且不能再修改。起草之后产生的费用会计入下一份。",
  ],
  creditInvoice: ["Issue a credit note", "开具冲减单"],
  creditHint: [
    "It goes back to the customer's account. Left empty, it is all that is left: {left}.",
    "该金额将退回客户账户。不填则冲减剩余的全部金额：{left}。",
  ],
  creditReasonHint: ["The customer reads it on the credit note.", "会写在冲减单上，客户可以看到。"],
  downloadAs: ["Download {format}", "下载 {format}"],
} as const;
