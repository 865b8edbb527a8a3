// The words of customers' accounts, guests' prices and invoices.

export const accountHelp = {
  customerShow: ["show a customer's funds and terms", "显示客户的余额和计费条件"],
  customerTopup: ["credit a customer, as when it has paid you", "给客户充值，例如收到其付款之后"],
  customerWithdraw: ["take funds back from a customer", "从客户的余额中退出款项"],
  customerSet: ["set a customer's markup and limits", "设置客户的加价比例和限额"],
  customerMarkup: [
    "what is added to the providers' prices, such as 20% or 0.2",
    "在承接方价格上加收的比例，如 20% 或 0.2",
  ],
  customerCreditLimit: ["how far below zero its balance may go", "余额最多可以透支多少"],
  customerMonthlyCap: [
    "the most that it is charged in a calendar month, or none",
    "每个自然月的消费上限；none 表示不设上限",
  ],
  peerPricePerTask: [
    "pay an agent that sends no bills this much for each accepted result; 0 is free",
    "对不开账单的智能体，每个通过验收的结果支付这么多；0 表示免费",
  ],
  peerPricePerKtoken: ["pay it this much for 1,000 tokens instead", "改为每千 Token 支付这么多"],
  peerPriceCapability: ["the price is for this capability alone", "该价格只适用于这项能力"],
  peerAcceptPrice: ["pay the prices that its card names now", "按它名片上目前标明的价格付费"],
  ledgerCustomer: ["only what moved this customer's funds", "只显示该客户账户的交易"],
  invoice: ["invoices for customers, and statements for vendors", "给客户的对账单，以及给供应商的结算单"],
  invoiceCreate: [
    "draft an invoice of all that is on none yet, or a vendor's statement",
    "为尚未对账的费用起草对账单，或为供应商起草结算单",
  ],
  invoiceCustomer: ["the customer who is invoiced", "对账单所属的客户"],
  invoicePeer: ["the vendor whose earnings a statement has", "结算单所属的供应商"],
  invoiceMonth: [
    "up to the end of this month, as YYYY-MM (default: this one)",
    "截至该月月底，格式为 YYYY-MM（默认为本月）",
  ],
  invoiceList: ["list invoices, credit notes and statements", "列出对账单、冲减单和结算单"],
  invoiceShow: [
    "show one, or write it as a page to print, CSV or JSON",
    "显示一份单据，或导出为可打印的网页、CSV 或 JSON",
  ],
  invoiceFormat: ["html, csv or json (default: by the file's name)", "html、csv 或 json（默认由文件名决定）"],
  invoiceOut: ["write it to this file", "写入该文件"],
  invoiceIssue: ["number a draft, and freeze it", "为草稿编号并定稿"],
  invoiceCredit: [
    "issue a credit note, which gives AgentToken of an invoice back (default: all)",
    "开具冲减单，把对账单中的 AgentToken 退回客户账户（默认全部）",
  ],
  invoiceReason: ["why, for the credit note", "写在冲减单上的原因"],
} as const;

export const accountScreens = {
  markup: ["Markup", "加价比例"],
  creditLimit: ["Credit limit", "透支额度"],
  monthlyCap: ["Monthly cap", "每月上限"],
  spentThisMonth: ["Charged this month", "本月扣费"],
  spentForCustomers: ["Spent for customers", "代客户支出"],
  markupEarned: ["Markup earned", "加价收入"],
  charged: ["Charged to the customer", "向客户收取"],
  tariff_task: ["{amount} for each task", "每个任务 {amount}"],
  tariff_ktoken: ["{amount} for 1,000 tokens", "每千 Token {amount}"],
  cardPrice: ["Price on its card", "名片上的报价"],
  notAccepted: [
    '{price} (not accepted: see "peer set --accept-price")',
    "{price}（尚未接受，见“peer set --accept-price”）",
  ],
  kind_invoice: ["Invoice", "对账单"],
  kind_credit_note: ["Credit note", "冲减单"],
  kind_statement: ["Statement of earnings", "供应商结算单"],
  draft: ["draft", "草稿"],
  invoiceNumber: ["Number", "编号"],
  issuer: ["From", "开具方"],
  recipient: ["To", "收件方"],
  month: ["Month", "月份"],
  issuedOn: ["Issued", "开具日期"],
  creditsInvoice: ["For the invoice", "对应对账单"],
  exchangeRate: ["Rate", "折算比率"],
  lineDate: ["Date", "日期"],
  taskOrRun: ["Task or run", "任务或运行"],
  lineWork: ["Work", "内容"],
  lineTasks: ["Tasks", "任务数"],
  invoiceTotal: ["Total", "合计"],
  credited: ["Credited", "已冲减"],
  noInvoices: [
    'No invoices. Draft one with "errandry invoice create --customer CUSTOMER".',
    "还没有对账单。可用“errandry invoice create --customer 客户”起草一份。",
  ],
  nothingToInvoice: ["Nothing up to the end of that month is left to put on it.", "截至该月月底，没有尚未对账的费用。"],
  issueIt: ['To number and freeze it: "errandry invoice issue {id}".', "编号并定稿：“errandry invoice issue {id}”。"],
} as const;

export const accountNotes = {
  priced: ["At the agreed price, it costs {amount} AgentToken.", "按约定价格，费用为 {amount} AgentToken。"],
} as const;
