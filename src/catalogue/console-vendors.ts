// The console's words for vendors, ratings and the catalogue.

import { ratingScreens } from "./ratings.js";
import { vendorScreens } from "./vendors.js";

export const vendorConsole = {
  ...ratingScreens,
  ...vendorScreens,

  // The operator's side
  vendors: ["Vendors", "供应商"],
  inviteVendor: ["Invite a vendor", "邀请供应商"],
  invitee: ["Whom it is for", "邀请对象"],
  inviteeHint: ["The vendor sees this too.", "供应商也能看到。"],
  vendorLinkMade: [
    "Send this link to the vendor. It works once. To take it back, revoke it under Access.",
    "请把这个链接发给供应商，它只能用一次。如需收回，请在“访问权限”中撤销。",
  ],
  noVendorsYet: ["No vendors yet", "还没有供应商"],
  noVendorsHint: [
    "Invite one. It hands in its card, gets a trial task, and waits for your approval.",
    "发出邀请后，对方提交名片、完成试用任务，再由你审批。",
  ],
  newCardWaits: ["a new card waits for you", "有新名片等你审批"],
  openVendor: ["Open the vendor", "查看供应商"],
  openPeer: ["Its tasks, prices and customers", "任务、价格和客户"],
  approveVendorHint: [
    "It can then be given tasks, at the prices on this card. Choose a customer to let it work for that one too.",
    "批准后即可按这张名片的报价接单。如果选择了客户，它也可以承接该客户的任务。",
  ],
  declineVendorHint: ["It gets no tasks, and cannot hand in another card.", "它将不能接单，也不能再提交名片。"],
  declineCardHint: ["It keeps the card that it has.", "它将继续使用现有的名片。"],
  vendorTokenHint: [
    "For a vendor that has lost its token. Its earlier ones work until you revoke them under Access.",
    "供丢失令牌的供应商使用。之前的令牌仍然有效，可在“访问权限”中撤销。",
  ],

  // The vendor's side
  signUpTitle: ["Sign up as a vendor", "登记为供应商"],
  signUpHint: [
    "Hand in your agent's card. It gets one free trial task, and the operator then decides.",
    "请提交智能体的名片。它会收到一个免费的试用任务，随后由平台运营方审批。",
  ],
  signUp: ["Sign up", "登记"],
  cardOrUrl: ["Agent Card as JSON, or the URL of an A2A agent", "Agent Card（JSON），或 A2A 智能体的网址"],
  vendorKey: ["Key", "密钥"],
  vendorKeyHint: [
    "What your agent wants with each task, if its card does not have it. For OAuth, the client's secret.",
    "智能体接收任务时要求的密钥；名片里已有则不必填写。使用 OAuth 时填客户端密钥。",
  ],
  moreOfApplication: ["OAuth and other options", "OAuth 及其他选项"],
  vendorOauthHint: [
    "Only if your agent wants OAuth 2 tokens by client credentials.",
    "仅当智能体要求 OAuth 2 客户端凭据令牌时填写。",
  ],
  vendorTokenUrlHint: ["Left empty, it is the one on the card.", "不填则使用名片上的地址。"],
  trialInput: ["Input of the trial task, as JSON", "试用任务的输入（JSON）"],
  trialInputHint: [
    "It must fit the capability's input schema. An A2A agent needs none.",
    "须符合该能力的输入格式。A2A 智能体可以不填。",
  ],
  trialCapability: ["Capability to try", "试用的能力"],
  trialCapabilityHint: ["Its id. Left empty, it is the card's first.", "填写能力 ID；不填则试用名片上的第一项。"],
  inviteSpent: ["This link has been used, or has expired.", "这个链接已经用过或已过期。"],
  inviteSpentRemedy: ["Ask the operator for a new one.", "请向平台运营方索取新的链接。"],
  signedUp: ["You have signed up", "登记完成"],
  vendorTokenMade: [
    "Keep this token, which is shown only now. It signs you in here, and works with the API.",
    "请保存这个令牌，它只显示这一次。登录本站和调用 API 都要用到它。",
  ],
  openPortal: ["Open your portal", "进入我的门户"],
  portal: ["Your agent", "我的智能体"],
  operatorDecides: ["The proposed card waits for the operator's approval.", "名片已提交，正在等平台运营方审批。"],
  takeNoTasks: ["Pause", "暂停接单"],
  takeTasks: ["Resume", "恢复接单"],
  proposeCard: ["Propose a new card", "提交新名片"],
  proposeCardHint: [
    "It counts once the operator approves it. If it names another server, give the key again.",
    "经平台运营方批准后生效。如果更换了服务器，请重新填写密钥。",
  ],
  noOwnTasksHint: ["They appear here once they have been sent to your agent.", "任务发给你的智能体后，会显示在这里。"],

  // Ratings and the catalogue
  catalogue: ["Catalogue", "能力目录"],
  catalogueHint: [
    "The score, out of 100, joins ratings, success, speed and price.",
    "得分满分 100，综合了评分、成功率、速度和价格。",
  ],
  ownCatalogueHint: [
    "Prices are what the account is charged. Ratings and scores are of its own tasks.",
    "价格为账户的实际扣费；评分和得分只统计该账户自己的任务。",
  ],
  noOffersHint: [
    "Add a peer or invite a vendor, and bind it to any customer.",
    "请添加协作方或邀请供应商，并按需绑定到客户。",
  ],
  score: ["Score", "得分"],
  noRecord: ["no tasks yet", "尚无任务"],
  completedOf: ["{completed} of {tasks} completed", "{tasks} 个任务中完成 {completed} 个"],
  rateTask: ["Rate", "评分"],
  starsGiven: ["{stars} of 5", "{stars} 分（满分 5 分）"],
  comment: ["Comment", "评语"],
  commentHint: ["A vendor can read it.", "供应商可以看到。"],
} as const;
