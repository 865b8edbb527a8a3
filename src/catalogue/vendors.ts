// The words of vendors who sign up.

export const vendorHelp = {
  vendor: ["providers that sign up by themselves", "自行登记的供应商"],
  vendorInvite: ["make a link and a token with which one vendor signs up", "生成供一家供应商登记用的链接和令牌"],
  vendorName: ["whom it is for; the vendor sees this too", "邀请的对象；供应商也能看到"],
  vendorList: ["list the vendors, and see who waits for you", "列出供应商，看看谁在等你审批"],
  vendorShow: ["show a vendor's card, and how its trial went", "显示供应商的名片和试用任务的结果"],
  vendorApprove: ["take the card that waits, with its prices", "批准待审的名片及其报价"],
  vendorDecline: ["turn down the card that waits", "拒绝待审的名片"],
  vendorProposal: ["only if this is still the number of the card that waits", "仅当待审名片的编号仍是这个时才执行"],
  vendorCustomer: ["also bind it to this customer; repeat for more", "同时绑定到该客户；可重复指定"],
  tokenVendor: ["a new token for this vendor's own portal", "为该供应商签发其门户的新令牌"],
} as const;

export const vendorScreens = {
  vendor_pending: ["waits for approval", "待审批"],
  vendor_active: ["active", "正常接单"],
  vendor_paused: ["paused", "已暂停"],
  vendor_declined: ["declined", "未获批准"],
  vendor_blocked: ["blocked", "已屏蔽"],
  invitedAs: ["Invited as", "邀请对象"],
  trial: ["Trial task", "试用任务"],
  waitsForYou: ["Waits for you", "等你审批"],
  itsCard: ["Card", "名片"],
  proposedCard: ["Proposed card", "待审名片"],
  ofVendor: ["vendor {id}", "供应商 {id}"],
  vendorInvite: ["a vendor's invite", "供应商邀请"],
  noVendors: [
    'No vendors. Invite one with "errandry vendor invite".',
    "还没有供应商。可用“errandry vendor invite”邀请。",
  ],
  vendorInvited: [
    "{link}\n\nSend this link to the vendor. It works once, until {time}.\nA program can post its card to {url} instead, with the bearer token {token}",
    "{link}\n\n请把这个链接发给供应商。它只能用一次，{time} 前有效。\n程序也可以把名片 POST 到 {url}，Bearer 令牌为 {token}",
  ],
  decideVendor: [
    'Run "errandry vendor approve {id} --proposal {number}" or "errandry vendor decline {id}".',
    "请运行“errandry vendor approve {id} --proposal {number}”或“errandry vendor decline {id}”。",
  ],
} as const;

export const vendorWords = {
  trial: ["Its trial task: {status}. {detail}", "试用任务：{status}。{detail}"],
} as const;

export const vendorActions = {
  vendor_signed_up: ["Vendor signed up", "供应商登记"],
  vendor_refused: ["Sign-up refused", "登记被拒"],
  vendor_proposed: ["Vendor proposed a card", "供应商提交名片"],
  vendor_approved: ["Vendor's card approved", "批准供应商名片"],
  vendor_declined: ["Vendor's card declined", "拒绝供应商名片"],
  vendor_paused: ["Vendor paused", "供应商暂停接单"],
  vendor_resumed: ["Vendor resumed", "供应商恢复接单"],
} as const;
