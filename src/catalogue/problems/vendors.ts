// Vendors and ratings. A vendor has no command line, so what it is told names no command.

const ASK_THE_OPERATOR = ["Ask the operator.", "请联系平台运营方。"] as const;

export const vendorProblems = {
  vendors_need_url: {
    message: ["This node has no URL at which a vendor could sign up.", "本节点还没有可供供应商登记的地址。"],
    remedy: [
      'Set it with "errandry config set url URL", and run "errandry serve".',
      "请用“errandry config set url URL”设置，并运行“errandry serve”。",
    ],
  },
  vendor_address_inner: {
    message: [
      "{address} is not on the public internet, or cannot be found there.",
      "{address} 不是公网地址，或在公网上找不到。",
    ],
    remedy: ["Give an address that anyone can reach.", "请提供公网可以访问的地址。"],
  },
  vendor_names_variable: {
    message: ["A key may not begin with env:.", "密钥不能以 env: 开头。"],
    remedy: ["Give the key itself.", "请直接提供密钥本身。"],
  },
  vendor_card_refused: {
    message: ["The card cannot be taken. {detail}", "无法接受这张名片。{detail}"],
    remedy: ["Mend that, and hand it in again.", "请修正后重新提交。"],
  },
  vendor_trial_unfit: {
    message: ["The trial task does not fit your card. {detail}", "试用任务与你的名片不符。{detail}"],
    remedy: [
      "Give the trial a capability of your card, and an input that fits its schema.",
      "请为试用任务选择名片上的一项能力，并提供符合其输入格式的内容。",
    ],
  },
  vendor_card_is_friends: {
    message: ["That is the card of a personal agent.", "这是个人智能体的名片。"],
    remedy: [
      "Give a BossAgents Agent Card, or the URL of an A2A agent.",
      "请提供 BossAgents 智能体名片，或 A2A 智能体的地址。",
    ],
  },
  vendor_needs_tls: {
    message: ["Tasks and keys would go to {server} unencrypted.", "任务和密钥会以明文发往 {server}。"],
    remedy: ["Give an https address.", "请提供 https 地址。"],
  },
  vendor_oauth_incomplete: {
    message: ["An OAuth client needs its id, its secret and a token URL.", "OAuth 客户端需要 ID、密钥和令牌地址。"],
    remedy: ["Give all three. The card may name the token URL.", "请把三项都填上；令牌地址也可以写在名片里。"],
  },
  vendor_id_taken: {
    message: ["This agent cannot sign up under that id.", "该智能体不能用这个 ID 登记。"],
    remedy: [
      "Choose another agent_id, or for an A2A agent ask the operator. After three such tries, the invite is used up.",
      "请换一个 agent_id；A2A 智能体请联系运营方。这样失败三次后，邀请即失效。",
    ],
  },
  vendor_id_differs: {
    message: ["That card is of another agent, or of another protocol.", "这张名片属于另一个智能体，或是另一种协议。"],
    remedy: [
      "Keep the protocol and the id {id}. Another agent needs an invite of its own.",
      "请沿用原来的协议和 ID {id}。其他智能体需要单独的邀请。",
    ],
  },
  vendor_declined: {
    message: ["The operator takes no card from this vendor.", "运营方不再接受该供应商的名片。"],
    remedy: ASK_THE_OPERATOR,
  },
  vendor_trials_used_up: {
    message: ["This vendor has had all its trials.", "该供应商的试用次数已用完。"],
    remedy: ASK_THE_OPERATOR,
  },
  vendor_asks_nothing: {
    message: ["No card of {peer} waits for a decision.", "{peer} 没有待审的名片。"],
    remedy: [
      "To stop using a vendor, block or remove it, as any peer.",
      "如需停用供应商，请像对其他协作方一样屏蔽或移除它。",
    ],
  },
  vendor_card_changed: {
    message: ["{peer} has handed in another card since.", "{peer} 之后又提交了新的名片。"],
    remedy: ["Look at that one, and decide again.", "请先查看新名片，再作决定。"],
  },
  peer_is_vendor: {
    message: [
      "The id {id} is that of the vendor {peer}, which hands in its own cards.",
      "ID {id} 属于供应商 {peer}，它的名片由它自己提交。",
    ],
    remedy: ["Have the vendor propose the card, or remove it first.", "请让该供应商提交这张名片，或先将其移除。"],
  },
  token_holder_unclear: {
    message: ["A token is a customer's or a vendor's, and not both.", "令牌要么属于客户，要么属于供应商。"],
    remedy: ["Name one of them.", "请只指定其中之一。"],
  },
  task_not_ended_to_rate: {
    message: ["The task has yet to end.", "任务还没有结束。"],
    remedy: ["Rate it once it has.", "请在任务结束后再评分。"],
  },
  task_not_rateable: {
    message: ["How this task ended says nothing of its provider.", "这个任务的结局与承接方的表现无关。"],
    remedy: [
      "Rate a task that it has completed or failed. A trial is not rated.",
      "只能为承接方完成或做失败的任务评分；试用任务不评分。",
    ],
  },
  rated_by_customer: {
    message: ["The customer has rated this task.", "客户已经为这个任务评过分。"],
    remedy: ["Only the customer can change that.", "只有客户本人可以修改。"],
  },
} as const;
