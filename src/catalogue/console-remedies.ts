// What the console says in place of words that are meant for a terminal or a program. reword.ts puts them in, and
// makes do for a problem that is not listed here.

import type { Phrase } from "./phrase.js";
import type { problems } from "./problems.js";

/** Its blanks are among those of the phrase that it stands in for. */
export type StandIn = [codes: (keyof typeof problems)[], phrase: Phrase];

export const consoleMessages: StandIn[] = [
  [["request_shape"], ["Check what you entered.", "请检查填写的内容。"]],
  [["request_under_way"], ["The node is still working on your first try.", "节点仍在处理上一次提交。"]],
  [
    ["request_in_doubt", "idempotency_key_reused"],
    ["It is not known how your first try ended.", "无法确定上一次提交的结果。"],
  ],
  [["env_name_invalid"], ["A variable is given by its name, without a value.", "变量只能填名称，不能带值。"]],
  [["password_missing"], ["No password was given.", "没有填写密码。"]],
  [
    ["a2a_key_refused"],
    ["The key is missing or wrong, or is not an A2A caller's.", "密钥缺失、有误，或不属于 A2A 调用方。"],
  ],
  [
    ["sandbox_option_unused"],
    [
      "Paths and the network are granted to a sandbox, and this runner has none.",
      "路径和网络权限是授予沙箱的，而该执行器不使用沙箱。",
    ],
  ],
  [
    ["openclaw_model_missing"],
    [
      "No model is named as PROVIDER/MODEL, here or in {path}.",
      "这里和 {path} 中都没有以 PROVIDER/MODEL 的形式指定模型。",
    ],
  ],
];

export const consoleRemedies: StandIn[] = [
  [["value_missing"], ["Fill it in.", "请填写后重试。"]],
  [
    ["mail_url_invalid"],
    [
      "Write {kind}s://HOST:PORT for TLS, or {kind}://HOST:PORT for STARTTLS. The password has a field of its own.",
      "TLS 请写 {kind}s://主机:端口，STARTTLS 请写 {kind}://主机:端口。密码请填在密码一栏。",
    ],
  ],
  [
    ["env_name_invalid"],
    [
      "Give its name alone, and set the variable where the node runs.",
      "请只填变量名，并在节点运行的环境中设置该变量。",
    ],
  ],
  [
    ["too_large"],
    [
      "Send less, or have both sides raise maxMessageBytes in their settings.",
      "请减少内容，或由双方在设置中提高 maxMessageBytes。",
    ],
  ],
  [
    ["json_too_deep"],
    ["Flatten it, or raise maxJsonDepth in the settings.", "请减少嵌套，或在设置中提高 maxJsonDepth。"],
  ],
  [
    ["json_too_many_values"],
    [
      "Send the bulk of it as a file, or raise maxMessageBytes in the settings.",
      "请把大量数据改用文件发送，或在设置中提高 maxMessageBytes。",
    ],
  ],
  [
    ["files_too_large"],
    [
      "Send fewer or smaller files, or have both sides raise maxFileBytes in their settings.",
      "请减少文件的数量或大小，或由双方在设置中提高 maxFileBytes。",
    ],
  ],
  [
    ["cancelled", "writing_stopped"],
    ["Try again when you are ready.", "准备好后请重试。"],
  ],
  [
    ["internal"],
    [
      "This is a bug in Errandry. Please report it, with what you were doing.",
      "这是 Errandry 的缺陷。请报告问题，并说明当时的操作。",
    ],
  ],
  [
    ["token_refused"],
    [
      "Check that you pasted all of it, or ask the node's owner for another.",
      "请确认令牌粘贴完整，或向节点的主人索取新的令牌。",
    ],
  ],
  [["token_read_only"], ["Sign in with a token that may act.", "请改用有操作权限的令牌登录。"]],
  [
    ["admin_failed", "request_under_way"],
    ["Try again in a moment. It will not be done twice.", "请稍后重试，该操作不会被重复执行。"],
  ],
  [
    ["request_in_doubt", "idempotency_key_reused"],
    [
      "Reload the page, and look whether it took effect before you try again.",
      "请刷新页面，确认它是否已生效，再决定是否重试。",
    ],
  ],
  [["variable_not_by_api"], ["Paste the key itself.", "请直接粘贴密钥本身。"]],
  [
    ["host_refused"],
    [
      "Open the console by the node's own address, and add this name to consoleHosts in the settings.",
      "请改用节点自己的地址打开控制台，再在设置中把该域名加入 consoleHosts。",
    ],
  ],
  [
    ["origin_refused"],
    [
      "Open the console by the node's own address. A proxy in front of it must keep the name that the browser asked for.",
      "请改用节点自己的地址打开控制台。如果前面有代理，代理须保留浏览器请求的域名。",
    ],
  ],
  [["request_field_unknown"], ["Reload the page: the node may have been upgraded.", "请刷新页面：节点可能已升级。"]],
  [["request_shape"], ["Then try again.", "然后重试。"]],
  [["passphrase_needed"], ["Try again, and give the passphrase when it is asked for.", "请重试，并在提示时输入口令。"]],
  [
    ["insufficient_balance"],
    ["Top up at least {missing} in the ledger, or lower the budget.", "请在账本中充值至少 {missing}，或降低预算。"],
  ],
  [
    ["payment_not_covered"],
    ["Top up at least {missing} in the ledger, then approve again.", "请在账本中充值至少 {missing}，然后再次确认。"],
  ],
  [
    ["balance_below_zero", "forward_unfunded"],
    ["Top up in the ledger.", "请在账本中充值。"],
  ],
  [["subtask_unfunded"], ["Top up in the ledger, so that the runner can hire.", "请在账本中充值，执行器才能转包。"]],
  [
    ["customer_funds_short"],
    [
      "Lower the budget, or have the operator add {missing} or a credit limit on the customer's page.",
      "请降低预算，或由运营方在该客户的页面充值 {missing} 或设置信用额度。",
    ],
  ],
  [
    ["monthly_cap_reached"],
    [
      "Lower the budget, wait for the next month, or have the operator raise the cap by {missing} on the customer's page.",
      "请降低预算、等到下个月，或由运营方在该客户的页面把每月上限提高 {missing}。",
    ],
  ],
  [
    ["peer_call_failed", "peer_calls_failed"],
    ['Then press "Test" on its page.', "之后请在它的页面点击“测试”。"],
  ],
  [
    ["peer_tasks_failed"],
    [
      "That task's page tells what happened. Once it is mended, press \"Test\" on the peer's page.",
      "经过见该任务的页面。问题解决后，请在该协作方的页面点击“测试”。",
    ],
  ],
  [["peer_not_testable"], ["Delegate a small task to it.", "请给它委托一个小任务试试。"]],
  [
    ["peer_test_unanswered"],
    ["Its node answers only while it is running. Try again later.", "对方的节点只有在运行时才会回应，请稍后再试。"],
  ],
  [["peer_only_calls"], ["Have its owner try this node from that side.", "请让对方的主人从那一端测试本节点。"]],
  [
    ["http_moved", "a2a_elsewhere", "a2a_redirected"],
    [
      'If you know the right URL, enter it under "Addresses" on the peer\'s page, or add the peer by it.',
      "如果知道正确的 URL，请填在该协作方页面的“联系地址”中，或用它重新添加。",
    ],
  ],
  [
    ["http_wrong_path"],
    [
      "Compare the URL on the peer's page with the one that its owner gave.",
      "请把协作方页面上的 URL 与对方提供的核对。",
    ],
  ],
  [
    ["url_not_public", "url_unchecked"],
    [
      'The message is kept. If that peer really is there, open "Addresses" on its page, and confirm the URL.',
      "消息已保留。如果对方确实在该地址，请在它的页面打开“联系地址”并确认该 URL。",
    ],
  ],
  [
    ["credential_needs_tls"],
    [
      'Give it an https:// URL or origin, under "Addresses" on its page.',
      "请在它的页面的“联系地址”中改用 https:// 地址。",
    ],
  ],
  [
    ["address_mismatch"],
    [
      'If that peer has a new address, add its new card, or enter it under "Addresses" on its page.',
      "如果对方换了地址，请添加它的新名片，或在它的页面的“联系地址”中修改。",
    ],
  ],
  [
    ["no_route"],
    [
      'The message is kept. Give the peer an address, under "Addresses" on its page.',
      "消息已保留。请在该协作方页面的“联系地址”中填写地址。",
    ],
  ],
  [
    ["mail_refused", "mail_bounced"],
    [
      "Check the address on the peer's page, and your mailbox's sending limits. Then send the task again.",
      "请核对协作方页面上的地址和你邮箱的发信限额，然后重新发送任务。",
    ],
  ],
  [
    ["callback_origin_unknown", "push_origin_unknown"],
    [
      'To allow it, add {origin} under "Addresses" on that peer\'s page.',
      "如要允许，请在该协作方页面的“联系地址”中添加 {origin}。",
    ],
  ],
  [
    ["callback_missing"],
    [
      'Enter its mail address under "Addresses" on its page, or have it name an HTTP callback.',
      "请在它的页面的“联系地址”中填写邮箱，或让对方提供 HTTP 回调。",
    ],
  ],
  [
    ["chat_sender_differs"],
    [
      'If it is, enter {address} under "Addresses" on that peer\'s page.',
      "如果确实是它，请在该协作方页面的“联系地址”中填写 {address}。",
    ],
  ],
  [
    ["peer_unknown", "sender_unknown"],
    [
      'If you know them, add their invite or card with "Add a peer".',
      "如果认识对方，请用“添加协作方”添加其邀请或名片。",
    ],
  ],
  [["peer_blocked"], ['To deal with it again, change "Trust" on its page.', "如要恢复往来，请在它的页面修改“信任”。"]],
  [
    ["peer_busy"],
    [
      'Let them end first. To stop dealing with it now, block it under "Trust".',
      "请等它们结束。如要立即停止往来，请在“信任”中屏蔽它。",
    ],
  ],
  [
    ["peer_moved"],
    [
      'If this card is not the same agent\'s, block it now, under "Trust" on its page.',
      "如果这张名片不属于同一个智能体，请立即在它的页面的“信任”中屏蔽它。",
    ],
  ],
  [
    ["peer_key_changed"],
    [
      'Ask its owner whether the card is really theirs. If so, tick "Replace the pinned key", under "More options".',
      "请向对方的主人确认名片是否属实。若属实，请在“更多选项”中勾选“替换已固定的密钥”。",
    ],
  ],
  [
    ["peer_id_taken"],
    [
      'If this one replaces it, first press "Remove" on that peer\'s page.',
      "如果要用它取代原有的协作方，请先在原协作方的页面点击“移除”。",
    ],
  ],
  [
    ["card_invalid", "invite_expired", "invite_used", "invite_unknown"],
    ["Ask your friend for a new invite.", "请向好友索取新的邀请。"],
  ],
  [["card_is_registry"], ['Use "Load a registry" for it.', "请改用“导入注册表”。"]],
  [
    ["registry_is_card", "a2a_caller_only"],
    ['Use "Add a peer" for it.', "请使用“添加协作方”添加它。"],
  ],
  [
    ["a2a_response_invalid"],
    ['Read its card again, by giving its URL to "Add a peer".', "请在“添加协作方”中填写它的 URL，重新读取名片。"],
  ],
  [
    ["a2a_card_missing"],
    [
      'Give the URL of the card itself. If the card needs a key, fill in "Its key", and for OAuth also the client\'s id and the token URL.',
      "请填写名片本身的 URL。如果读取名片需要密钥，请填写“对方的密钥”；使用 OAuth 时还需填写客户端 ID 和令牌地址。",
    ],
  ],
  [
    ["credential_absent", "peer_does_not_know_us", "key_not_accepted", "a2a_key_wanted"],
    [
      'Ask its owner to add this node, or for a key. A key goes under "Trust" on the peer\'s page.',
      "请让对方的主人添加本节点，或向其索取密钥。密钥请填在该协作方页面的“信任”中。",
    ],
  ],
  [
    ["credential_unset"],
    [
      'Set it where the node runs, or paste the key itself under "Trust" on the peer\'s page. The message is kept.',
      "请在节点运行的环境中设置该变量，或在协作方页面的“信任”中直接填写密钥。消息已保留。",
    ],
  ],
  [
    ["credential_required"],
    [
      'Press "Issue a key" on that peer\'s page, and give the key to its owner.',
      "请在该协作方的页面点击“签发密钥”，并把密钥交给对方。",
    ],
  ],
  [
    ["sender_is_provider", "a2a_key_refused"],
    [
      'To let it send tasks, use "Add a caller", and then "Issue a key" on its page.',
      "如要允许它发来任务，请使用“添加调用方”，再在它的页面点击“签发密钥”。",
    ],
  ],
  [
    ["unauthorized", "key_refused", "task_key_wrong"],
    [
      "The caller must sign its message, or send the key that this node issued to it.",
      "调用方须为消息签名，或带上本节点签发给它的密钥。",
    ],
  ],
  [
    ["from_is_trusted"],
    [
      'To have its mail wait for you unless DKIM proves it, tick "Demand DKIM of its mail" under "Trust" on its page.',
      "如要让未通过 DKIM 的邮件先经你确认，请在它的页面的“信任”中勾选“其邮件须通过 DKIM”。",
    ],
  ],
  [
    ["from_is_not_trusted", "friends_unproven"],
    [
      'To trust its From address, tick "Believe its unsigned mail" under "Trust" on its page.',
      "如要信任其发件地址，请在它的页面的“信任”中勾选“信任其未签名的邮件”。",
    ],
  ],
  [
    ["customer_mail_not_allowed"],
    ['The operator can allow that, under "Trust" on the peer\'s page.', "运营方可在该协作方页面的“信任”中允许这样做。"],
  ],
  [
    ["not_a_subcontractor"],
    ['To allow it, tick "May be hired" under "Trust" on its page.', "如要允许，请在它的页面的“信任”中勾选“可被雇用”。"],
  ],
  [
    ["oauth_wanted", "oauth_refused", "oauth_token_rejected"],
    [
      "Check the client's id, secret and rights with the agent's owner, and enter them under \"Trust\" on its page.",
      "请向对方的主人核对客户端的 ID、密钥和权限，并填在它的页面的“信任”中。",
    ],
  ],
  [
    ["oauth_secret_goes", "oauth_url_differs", "oauth_url_private", "oauth_url_missing"],
    [
      "Check the token URL with the agent's owner. It is set under \"Trust\" on the peer's page.",
      "请向对方的主人核对令牌地址。该地址可在协作方页面的“信任”中设置。",
    ],
  ],
  [
    ["oauth_client_incomplete"],
    ["Fill in the client's id, and its secret as the key.", "请填写客户端 ID，并在密钥一栏填写客户端密钥。"],
  ],
  [["oauth_not_possible"], ["Leave the client's id empty.", "请将客户端 ID 留空。"]],
  [["oauth_needs_tls"], ["Give a token URL that begins with https://.", "请填写以 https:// 开头的令牌地址。"]],
  [
    ["peer_gives_no_statements"],
    [
      "Only a friend whose node is up to date does. The ledger has your side.",
      "只有节点版本较新的好友才能对账。你这一方的记录见账本。",
    ],
  ],
  [
    ["peer_not_bound"],
    ['If it may see their data, press "Bind" on its page.', "如果它可以查看该客户的数据，请在它的页面点击“绑定”。"],
  ],
  [["no_match"], ['Choose who should do it, under "To".', "请在“委托给”中选择由谁来做。"]],
  [["capability_needed"], ["Choose a capability: {offered}.", "请选择一项能力：{offered}。"]],
  [
    ["capability_unknown", "capability_missing"],
    [
      "The catalogue shows what is on offer. A peer that offers it has to be added first.",
      "现有的能力见能力目录。需要先添加提供该能力的协作方。",
    ],
  ],
  [
    ["schema_field_missing", "schema_type_wrong", "schema_rule_broken"],
    [
      'Make the input fit the capability\'s schema, which "Delegate" shows once that capability is chosen.',
      "请让输入符合该能力的格式要求；在“委托任务”中选定该能力后即可看到。",
    ],
  ],
  [
    ["peer_does_not_retry"],
    ['Leave "Retries" empty, and delegate again if the task fails.', "请将“重试次数”留空，任务失败后再重新委托。"],
  ],
  [["task_id_taken"], ["Choose another id, or leave it empty.", "请换一个 ID，或将其留空。"]],
  [["task_ambiguous"], ["Open the one that you mean from the list of tasks.", "请从任务列表中打开要找的那一个。"]],
  [["task_of_other_customer"], ["Choose the same customer, or another task.", "请选择同一个客户，或换一个任务。"]],
  [["deadline_passed"], ["Delegate it again, with a later deadline.", "请设置更晚的截止时间后重新委托。"]],
  [["budget_too_small"], ["Delegate it again, with a budget of {budget}.", "请把预算设为 {budget} 后重新委托。"]],
  [
    ["task_ended", "no_question", "bill_decided", "bill_unknown", "bill_changed"],
    ["The task's page shows how it stands now.", "任务的页面上有它的最新状态。"],
  ],
  [["followed_not_ended"], ["Wait for it, or answer its question on its page.", "请等它结束，或在它的页面回答提问。"]],
  [
    ["result_is_final"],
    [
      "Reply to it, or delegate a new task. A result can be sent back only if you chose to review it.",
      "可以回复该任务，或委托新的任务。只有选择了审核的结果才能要求重做。",
    ],
  ],
  [["redo_not_possible"], ["Approve or deny the result.", "请同意或拒绝该结果。"]],
  [
    ["bounce_unproven"],
    [
      'The task goes on. If you believe the report, press "Cancel task".',
      "任务仍在继续。如果你相信这份退信，请点击“取消任务”。",
    ],
  ],
  [
    ["subtasks_not_allowed"],
    ['A requester allows it by ticking "Allow subtasks".', "委托方勾选“允许转包”后才可以转包。"],
  ],
  [
    ["revisions_used_up"],
    [
      'Agree a sum with the other owner and press "Settle the bill", or withdraw the bill.',
      "请与对方商定金额后点击“结算账单”，或撤回账单。",
    ],
  ],
  [["revision_empty"], ["Give more, or withdraw the bill.", "请提高金额，或撤回账单。"]],
  [
    ["amount_not_billed"],
    ['To pay less, press "Settle the bill" on the task\'s page.', "如要少付，请在任务的页面点击“结算账单”。"],
  ],
  [
    [
      "bill_out_of_range",
      "bill_not_a_number",
      "bill_miscalculated",
      "bill_not_as_agreed",
      "bill_over_budget",
      "bill_without_result",
    ],
    ["Approve to pay it all the same, or deny to void it.", "同意则照付，拒绝则账单作废。"],
  ],
  [["payment_offered"], ["Approve or deny that payment first.", "请先同意或拒绝这笔付款。"]],
  [["payment_will_come"], ["Wait for it.", "请等待对方付款。"]],
  [
    ["approval_closed", "approval_unknown"],
    [
      "It was decided elsewhere, or is no longer needed. Nothing was done here.",
      "它已在别处处理，或已无需处理。本次操作未生效。",
    ],
  ],
  [
    ["connection_lost", "send_interrupted"],
    [
      "It is sent again by itself where that is safe. Otherwise an approval asks you.",
      "若重发是安全的，会自动重发；否则会出现一项待确认，请你决定。",
    ],
  ],
  [
    ["step_bill_open"],
    [
      "Approve or deny that bill first, so that the step is not bought twice.",
      "请先同意或拒绝该账单，以免为同一步骤付两次费。",
    ],
  ],
  [
    ["receipt_invalid"],
    ['Give the file that "Receipt" saves, on a task\'s page.', "请使用在任务页面点击“回执”保存的文件。"],
  ],
  [["no_mailbox"], ["The message is kept, and goes once a mailbox is set up.", "消息已保留，设置邮箱后即会发出。"]],
  [
    ["no_way_back"],
    ["Set up a mailbox, or give the node a URL in the settings.", "请设置邮箱，或在设置中填写节点的 URL。"],
  ],
  [
    ["mailbox_missing", "notice_needs_mailbox", "workspace_has_no_login"],
    ["Set up a mailbox first.", "请先设置邮箱。"],
  ],
  [
    ["no_callback_url", "a2a_needs_url", "vendors_need_url"],
    ["In the settings, give the node the URL at which others reach it.", "请在设置中填写别人访问本节点所用的 URL。"],
  ],
  [
    ["not_acknowledged"],
    [
      "If it answers only when it is done, raise acknowledgeSeconds in the settings.",
      "如果对方做完才回应，请在设置中调大 acknowledgeSeconds。",
    ],
  ],
  [
    ["not_listening", "schedule_not_served", "not_served"],
    ["Start the node on its machine, and keep it running.", "请在节点所在的机器上启动它，并保持运行。"],
  ],
  [
    ["certificate_untrusted"],
    [
      "Check the host name and your clock. A private CA has to be given with the mailbox, or for HTTP in NODE_EXTRA_CA_CERTS.",
      "请检查主机名和本机时钟。私有 CA 须随邮箱一起提供；用于 HTTP 时请设置 NODE_EXTRA_CA_CERTS。",
    ],
  ],
  [
    ["mail_login_refused"],
    [
      "Most providers want an app password or an authorisation code, and IMAP and SMTP switched on. Enter the right one for the mailbox.",
      "多数邮箱要求使用应用专用密码或授权码，并开启 IMAP 和 SMTP。请为邮箱填写正确的密码。",
    ],
  ],
  [
    ["mail_login_unclear"],
    ["If this lasts, enter a new password for the mailbox.", "如果一直如此，请为邮箱填写新的密码。"],
  ],
  [["password_missing"], ["Enter the app password or the authorisation code.", "请填写应用专用密码或授权码。"]],
  [
    ["provider_unknown"],
    [
      "Enter its SMTP and IMAP servers, or choose its provider: {names}.",
      "请填写它的 SMTP 和 IMAP 服务器，或选择邮箱服务商：{names}。",
    ],
  ],
  [
    ["host_unknown"],
    ["Check your network and its DNS, and how the server's name is spelt.", "请检查网络和 DNS，并核对服务器的名称。"],
  ],
  [
    ["server_silent"],
    [
      "It is tried again, and no mail is skipped. On a slow link, raise mailTimeoutSeconds in the settings.",
      "稍后会重试，不会漏掉邮件。网络较慢时，可在设置中调大 mailTimeoutSeconds。",
    ],
  ],
  [
    ["mail_paced"],
    [
      "It waits in the outbox. If your mailbox allows more, raise maxMailsPerMinute in the settings.",
      "邮件在发件箱中等待。如果邮箱允许发更多，可在设置中调大 maxMailsPerMinute。",
    ],
  ],
  [
    ["mail_budget_spent"],
    [
      "It waits in the outbox. If your mailbox allows more, raise maxMailsPerDay in the settings.",
      "邮件在发件箱中等待。如果邮箱允许发更多，可在设置中调大 maxMailsPerDay。",
    ],
  ],
  [
    ["mail_replies_capped"],
    [
      "It waits in the outbox. If this is no loop, raise maxRepliesPerPeerPerHour in the settings.",
      "邮件在发件箱中等待。如果并非循环，可在设置中调大 maxRepliesPerPeerPerHour。",
    ],
  ],
  [
    ["mail_json_broken", "mail_characters_damaged", "mail_not_as_shown", "mail_ambiguous", "mail_has_no_message"],
    [
      "Ask its sender again, or open it from the overview and mend its text.",
      "请让发送方重发，或从概览打开它并修正正文。",
    ],
  ],
  [["notices_off"], ["Choose first where they should go.", "请先选择通知的发送方式。"]],
  [["notice_not_sent"], ["Check where notices go, and send a test.", "请核对通知的接收地址，并发送一条测试通知。"]],
  [
    ["webhook_secret_invalid"],
    [
      "Give whsec_ and then 24 to 64 bytes in base64, or leave it empty to have one made.",
      "请填写 whsec_ 加上 24 到 64 字节的 base64，或留空以自动生成。",
    ],
  ],
  [["webhook_is_disabled"], ["Test it first: a test that passes enables it.", "请先测试：测试通过后即会启用。"]],
  [
    ["webhook_failing"],
    ["They are tried for three days. Its page says why they fail.", "投递会重试三天，失败原因见它的页面。"],
  ],
  [
    ["webhook_gave_up"],
    ["Its page lists what has failed, and can send that again.", "它的页面列出了失败的投递，可在那里重新发送。"],
  ],
  [
    ["webhook_disabled"],
    ["Its page says why. A test that passes enables it again.", "原因见它的页面。测试通过后即会重新启用。"],
  ],
  [
    ["program_not_started"],
    ["Check the runner's program, and that it is installed.", "请核对执行器的程序，并确认它已安装。"],
  ],
  [
    ["program_failed", "runner_trial_failed", "agent_failed"],
    [
      "Check that the runner works and is logged in. It gets only the variables, files and network that you have granted it.",
      "请确认执行器能正常运行且已登录。它只能使用你授予的变量、文件和网络。",
    ],
  ],
  [
    ["model_failed", "model_status_lasting", "model_flooded"],
    ["Check the model's URL, name and key, and the account's credit.", "请检查模型的 URL、名称、密钥和账户余额。"],
  ],
  [["model_key_refused"], ["Enter the right key for the model.", "请为模型填写正确的密钥。"]],
  [
    ["model_api_missing"],
    ["Give the provider's base URL, which often ends in /v1.", "请填写服务商的基础 URL，通常以 /v1 结尾。"],
  ],
  [["model_key_needs_tls"], ["Use an https:// URL.", "请使用 https:// 地址。"]],
  [
    ["model_declined"],
    [
      "Nothing was billed. If such tasks should be done, choose another model.",
      "未产生费用。如需完成此类任务，请换一个模型。",
    ],
  ],
  [
    ["model_out_of_room", "model_context_exceeded", "model_prompt_cut"],
    [
      "Give the model a larger context and more room for output, or choose another.",
      "请为模型配置更大的上下文和输出上限，或换一个模型。",
    ],
  ],
  [
    ["model_gave_no_plan"],
    [
      "Ask again, use a stronger model, or choose a workflow file.",
      "请再试一次、换用更强的模型，或选择一个工作流文件。",
    ],
  ],
  [["peer_is_forwarded_to"], ["Choose another runner first.", "请先改用其他执行器。"]],
  [
    ["no_plan"],
    [
      'Choose a workflow file, add a template or a model that plans, or hand over one task with "Delegate".',
      "请选择一个工作流文件、添加模板或规划模型，或用“委托任务”直接委托单个任务。",
    ],
  ],
  [
    ["parameter_missing"],
    ['Give it under "Parameters, as JSON", with the name "{name}".', "请在“参数（JSON）”中填写“{name}”的值。"],
  ],
  [
    ["output_field_unknown"],
    [
      'The peer\'s page shows what that capability gives. A task in words has fields only with "outputFormat: json".',
      "该能力的输出格式见协作方的页面。用文字描述的任务须写明“outputFormat: json”才有字段。",
    ],
  ],
  [
    ["output_field_missing"],
    [
      'Mend the workflow, or use "Paste a result" on the run\'s page.',
      "请修改工作流，或在运行的页面使用“手动填写结果”。",
    ],
  ],
  [
    ["condition_failed"],
    [
      'Guard a field that may be absent with has(steps.ID.FIELD), or use "Paste a result" on the run\'s page.',
      "对可能不存在的字段，请先用 has(steps.ID.FIELD) 判断；也可在运行的页面使用“手动填写结果”。",
    ],
  ],
  [
    ["step_input_missing", "items_failed", "question_unanswered"],
    ['Press "Retry" on the run\'s page.', "请在运行的页面点击“重试”。"],
  ],
  [
    ["run_ended", "step_not_asking", "question_replaced", "run_moved_on", "step_not_waiting", "nothing_to_retry"],
    ["The run's page shows how it stands now.", "运行的页面上有它的最新状态。"],
  ],
  [
    ["run_budget_passed"],
    ['Press "Retry" on the run\'s page, and give it a larger budget.', "请在运行的页面点击“重试”，并填写更高的预算。"],
  ],
  [["list_needs_budget"], ["Give the run a budget, in the form or in the file.", "请在表单或文件中为运行设置预算。"]],
  [
    ["run_files_missing"],
    [
      'It runs without them. To give it any, choose them under "Attachments".',
      "该步骤将不带文件运行。如需提供，请在“附件”中选择。",
    ],
  ],
  [
    ["step_paid_already"],
    [
      'Its result is on that task\'s page. Copy it into "Paste a result".',
      "结果在该任务的页面上，请把它复制到“手动填写结果”中。",
    ],
  ],
  [
    ["step_outlasts_deadline"],
    ["Name a later deadline, or first cancel the run.", "请填写更晚的截止时间，或先取消运行。"],
  ],
  [
    ["workflow_too_large", "workflow_too_long"],
    [
      "Make it shorter, and upload the bulk of it as data for the agents to read.",
      "请精简工作流，把大量内容作为数据上传，供智能体读取。",
    ],
  ],
  [
    ["schedule_exists"],
    ["Choose another name, or tick the box that replaces it.", "请换一个名称，或勾选“替换同名的定时任务”。"],
  ],
  [["schedule_times_unclear"], ["Fill in one of them.", "请填写其中一项。"]],
  [
    ["schedule_work_unclear", "only_for_workflow"],
    ["Choose what it starts, and fill in only what that needs.", "请选择要启动的内容，并只填写它所需的项。"],
  ],
  [
    ["interval_invalid"],
    [
      "Give one such as 30s, 15m, 2h or 7d, from 1s to 366d. For weekdays or months, use a cron expression.",
      "请填写 30s、15m、2h、7d 这样的间隔，范围是 1s 到 366d。按星期或月份执行请用 cron 表达式。",
    ],
  ],
  [["zone_needs_cron"], ["For a time of day, use a cron expression.", "如要指定每天的时刻，请用 cron 表达式。"]],
  [
    ["in_schedule"],
    [
      "It tries again at its next time, or you can run it now from its page.",
      "到下一个时间会再试，也可以在它的页面立即运行。",
    ],
  ],
  [["whose_unclear"], ["Choose a customer, or make it public.", "请选择一个客户，或设为公共数据。"]],
  [
    ["data_too_large", "records_too_large"],
    [
      "Split it into several collections, or raise maxDataBytes in the settings.",
      "请拆分成多个集合，或在设置中提高 maxDataBytes。",
    ],
  ],
  [["file_has_no_sheets"], ["Name no sheet, or choose the workbook itself.", "请不要指定工作表，或改选工作簿文件。"]],
  [
    ["sheet_unclear", "sheets_hidden", "sheet_unknown"],
    ["Name one of those sheets.", "请指定其中一个工作表。"],
  ],
  [
    ["header_may_be_record"],
    [
      "Add a line that names the columns. If line {line} does name them, give it as the header's line.",
      "请加一行列名。如果第 {line} 行就是列名，请把它指定为表头行。",
    ],
  ],
  [
    ["row_may_be_heading", "row_may_be_total", "row_may_be_note"],
    [
      "Say whether line {line} is to be skipped or kept, or take it out of the file.",
      "请指定跳过还是保留第 {line} 行，或从文件中删掉它。",
    ],
  ],
  [
    ["rows_skipped_too_many", "lines_not_of_table"],
    ["Take what is no record out of the file.", "请从文件中删掉不属于记录的内容。"],
  ],
  [
    ["encoding_unclear", "encoding_guessed", "text_has_nul"],
    [
      "Save the file as UTF-8, or name its encoding, such as gbk or utf-16le.",
      "请把文件另存为 UTF-8，或指定它的编码，如 gbk、utf-16le。",
    ],
  ],
  [
    ["delimiter_invalid", "csv_delimiter_unclear"],
    ['Name the one character that parts the cells, or "tab".', "请指定分隔单元格的那一个字符，或填“tab”。"],
  ],
  [
    ["csv_column_twice", "csv_column_unnamed", "csv_row_short"],
    [
      "Mend that line in the file. If the header is on another line, say which.",
      "请在文件中修正该行。如果表头在别的行，请指明行号。",
    ],
  ],
  [
    ["no_channel"],
    ["The message is kept, and goes once that channel is set up.", "消息已保留，设置该通道后即会发出。"],
  ],
  [["chat_token_refused"], ["Enter the right token for that channel.", "请为该通道填写正确的令牌。"]],
  [
    ["chat_refused"],
    [
      "Check that the bot may read and write in the chat, or that the agent exists.",
      "请确认机器人有权在群里读写消息，或该智能体确实存在。",
    ],
  ],
  [
    ["chat_unanswered"],
    ["Check your network, and the channel's URL if you gave one.", "请检查网络；如果填写过通道的 URL，也请核对。"],
  ],
  [
    ["chat_moved"],
    [
      "Set the channel up again with the chat {chat}, within a day, while Telegram keeps what is unread.",
      "请在一天之内用群 ID {chat} 重新设置该通道，否则 Telegram 会丢弃未读的消息。",
    ],
  ],
  [
    ["chat_paced", "chat_file_delayed", "reply_needs_waiting"],
    ["The node sees to it by itself.", "节点会自动处理。"],
  ],
  [
    ["reply_has_no_message"],
    [
      "Read it among the task's messages. Its answer may yet come; if not, see that the agent has the protocol's skill.",
      "请在任务的往来记录中查看。对方的答复可能稍后才到；若一直没有，请确认它装有该协议的技能。",
    ],
  ],
  [
    ["sandbox_in_container"],
    [
      "A container keeps bubblewrap from making namespaces, unless its security options are seccomp=unconfined, apparmor=unconfined and systempaths=unconfined. Tasks wait until then, or until the runner is set to do without a sandbox.",
      "除非容器的安全选项设为 seccomp=unconfined、apparmor=unconfined 和 systempaths=unconfined，否则 bubblewrap 无法创建命名空间。在此之前任务会一直等待，除非把执行器设为不使用沙箱。",
    ],
  ],
  [
    ["documents_wait"],
    [
      "Such tasks wait until there is one, or until the runner is set to do without.",
      "在沙箱可用或执行器改为不使用沙箱之前，此类任务会一直等待。",
    ],
  ],
  [
    ["grant_in_node_folder"],
    ["Move it out of {home}, and set the runner again.", "请把它移出 {home}，然后重新设置执行器。"],
  ],
  [
    ["login_of_microsoft"],
    [
      "The mailbox needs a program that prints a fresh access token, such as oama or mutt_oauth2.py.",
      "该邮箱需要一个能输出最新访问令牌的程序，如 oama 或 mutt_oauth2.py。",
    ],
  ],
  [
    ["agent_knew_address"],
    [
      'Use an API key, or grant the runner the variable CLAUDE_CODE_OAUTH_TOKEN, with the token that "claude setup-token" makes.',
      "请改用 API 密钥，或把“claude setup-token”生成的令牌放入变量 CLAUDE_CODE_OAUTH_TOKEN 并授予执行器。",
    ],
  ],
  [
    ["agent_variable_missing"],
    [
      "Set it where the node runs, or put it in the file .env in {folder}.",
      "请在节点运行的环境中设置它，或写入 {folder} 下的 .env 文件。",
    ],
  ],
  [["openclaw_config_unreadable"], ["Set OpenClaw up first.", "请先完成 OpenClaw 的设置。"]],
  [
    ["openclaw_unmetered"],
    [
      "To hold it to one, give the runner a model's URL, name and key, so that the meter is in between.",
      "如要限制预算，请为执行器填写模型的 URL、名称和密钥，让调用经过计量器。",
    ],
  ],
  [
    ["sessions_send_blocked"],
    [
      "In OpenClaw's config, let this token and the agent that this node sends as use it without approval.",
      "请在 OpenClaw 的配置中，允许该令牌和本节点所用的智能体无需确认即可使用它。",
    ],
  ],
  [["listen_failed"], ["Stop whatever uses that port, or choose another.", "请停止占用该端口的程序，或换一个端口。"]],
  [
    ["message_unknown", "message_not_kept", "template_unknown", "planner_unknown"],
    ["It may have been dealt with meanwhile. Reload the page.", "它可能已被处理或删除，请刷新页面。"],
  ],
  [
    ["audit_head_weakened", "audit_head_erased"],
    ["If retentionDays was never set, the log has been rewritten.", "如果从未设置过 retentionDays，说明日志已被改写。"],
  ],
];

/** For a task's events and the approvals' questions, by their names. */
export const consoleNotes: Record<string, Phrase> = {
  message_unreadable: ["Set aside a mail that cannot be read. {trouble}", "已搁置一封无法读取的邮件。{trouble}"],
  review: ["Accept this result from {peer}? Denying fails the task.", "是否接受 {peer} 的这个结果？拒绝则任务失败。"],
};

export const makeshifts = {
  seePage: ['See the page "{page}".', "请查看“{page}”页面。"],
  elsewhere: [
    "If this page cannot mend it, it has to be done on the node's own machine.",
    "如果无法在本页解决，则需要到节点所在的机器上处理。",
  ],
  failed: ["That could not be done.", "无法完成该操作。"],
} as const;

/** The admin API's names for what forms ask for. */
export const fieldNames: Record<string, Phrase> = {
  source: ["The invite, card or URL", "邀请、名片或地址"],
  description: ["What should be done", "任务内容"],
  "workflow / instruction": ["An instruction or a workflow file", "指令或工作流文件"],
  "tokens / rate / margin / amount": ["A new figure", "新的数值"],
  instruction: ["The instruction", "指令"],
  reason: ["The reason", "原因"],
  answer: ["The answer", "回答"],
  question: ["The question", "问题"],
  result: ["The result", "结果"],
  comment: ["The comment", "评语"],
  message: ["The note", "留言"],
  name: ["The name", "名称"],
  amount: ["The amount", "金额"],
  tokens: ["The count of tokens", "Token 数"],
  maxRetries: ["The count of retries", "重试次数"],
  retryDelay: ["The pause before a retry", "重试间隔"],
  receipt: ["The receipt", "回执"],
};
