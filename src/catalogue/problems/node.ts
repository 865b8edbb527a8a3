// The node itself: its folder, its store and its books.

import { RESTORE } from "./remedies.js";

const KEEP_NEW_HEAD = [
  'If you have set retentionDays, keep the head that "errandry audit verify" gives, which covers the whole log. If you never have, the log has been rewritten.',
  "如果你设置过 retentionDays，请改为保存“errandry audit verify”给出的链头，它覆盖整个日志；如果从未设置，说明日志被重写过。",
] as const;

export const nodeProblems = {
  internal: {
    message: ["Unexpected failure: {detail}", "发生意外错误：{detail}"],
    remedy: [
      "This is a bug in Errandry. Please report it, with the command that you ran.",
      "这是 Errandry 的缺陷，请连同所运行的命令一起反馈。",
    ],
  },
  node_missing: {
    message: ["There is no node in {home}.", "{home} 中没有节点。"],
    remedy: [
      'Make one with "errandry init --name NAME", or pick another folder with --home.',
      "请运行“errandry init --name 名称”创建，或用 --home 指定其他目录。",
    ],
  },
  node_exists: {
    message: ["{home} already holds a node.", "{home} 中已经有一个节点。"],
    remedy: [
      'Change it with "errandry config set", or make another with --home.',
      "可用“errandry config set”修改它，或用 --home 另建一个。",
    ],
  },
  store_failed: {
    message: ["Cannot use {path}: {detail}", "无法使用 {path}：{detail}"],
    remedy: [
      "Check the disk's free space and your permissions, and for PostgreSQL that it runs and takes this login. Then try again.",
      "请检查磁盘剩余空间和权限；如使用 PostgreSQL，还请确认它在运行且接受该账号，然后重试。",
    ],
  },
  database_url_invalid: {
    message: ["ERRANDRY_DATABASE_URL is not a PostgreSQL URL.", "ERRANDRY_DATABASE_URL 不是 PostgreSQL 的 URL。"],
    remedy: [
      "Set it to a URL such as postgres://USER:PASSWORD@db.example.test/errandry, with special characters percent-encoded.",
      "请设为 postgres://用户:密码@db.example.test/errandry 这样的 URL，特殊字符须做百分号编码。",
    ],
  },
  database_url_missing: {
    message: ["ERRANDRY_DATABASE_URL is not set.", "没有设置 ERRANDRY_DATABASE_URL。"],
    remedy: ["Set it to the URL of an empty PostgreSQL database.", "请把它设为一个空 PostgreSQL 数据库的 URL。"],
  },
  database_empty: {
    message: [
      "There is no node in the database at ERRANDRY_DATABASE_URL.",
      "ERRANDRY_DATABASE_URL 指定的数据库中没有节点。",
    ],
    remedy: [
      'Make one with "errandry init --name NAME", or bring yours there with "errandry database move".',
      "请用“errandry init --name 名称”创建，或用“errandry database move”把现有节点迁入。",
    ],
  },
  database_taken: {
    message: [
      "The database at ERRANDRY_DATABASE_URL already holds a node.",
      "ERRANDRY_DATABASE_URL 指定的数据库中已有节点。",
    ],
    remedy: ["Use that node as it is, or name an empty database.", "请直接使用该节点，或改用一个空数据库。"],
  },
  database_role_exempt: {
    message: ["The role {role} is exempt from row-level security.", "角色 {role} 不受行级安全策略约束。"],
    remedy: ["Connect as a role without BYPASSRLS.", "请改用没有 BYPASSRLS 属性的角色连接。"],
  },
  database_pooler_mode: {
    message: [
      "The pooler at {server} shares a connection between transactions. A node needs each one to itself.",
      "{server} 上的连接池会在事务之间共用连接，而节点需要独占每个连接。",
    ],
    remedy: [
      "Set pool_mode=session for this database, or use your provider's session port or direct address.",
      "请把该数据库设为 pool_mode=session，或改用服务商的会话模式端口或直连地址。",
    ],
  },
  node_moved: {
    message: ["The node in {home} has moved to PostgreSQL.", "{home} 中的节点已迁移到 PostgreSQL。"],
    remedy: ["Set ERRANDRY_DATABASE_URL to that database.", "请把 ERRANDRY_DATABASE_URL 设为该数据库。"],
  },
  node_busy: {
    message: ["A process of this node is at work.", "该节点还有进程在工作。"],
    remedy: [
      'Stop "errandry serve" and any wait. If one was killed, try again in 12 seconds.',
      "请停止“errandry serve”和所有等待命令。如果进程是被强制结束的，请 12 秒后重试。",
    ],
  },
  copy_differs: {
    message: [
      "The copy of the table {table} is not the same as the original. Nothing was moved.",
      "表 {table} 的副本与原表不一致，未做任何迁移。",
    ],
    remedy: [
      "Check that the database is empty and that its encoding is UTF8.",
      "请确认目标数据库为空，且编码为 UTF8。",
    ],
  },
  backup_is_postgres: {
    message: [
      "This node is in PostgreSQL, which has its own backups.",
      "该节点保存在 PostgreSQL 中，应使用数据库自带的备份。",
    ],
    remedy: [
      "Run pg_dump as a superuser or a role with BYPASSRLS, so that row-level security hides nothing, and keep the master key too.",
      "请以超级用户或带 BYPASSRLS 属性的角色运行 pg_dump（以免行级安全策略隐藏数据），并另行保存主密钥。",
    ],
  },
  store_too_new: {
    message: [
      "This node's data has format {found}, and this Errandry knows formats up to {known}.",
      "该节点的数据格式为 {found}，而当前 Errandry 最高只支持 {known}。",
    ],
    remedy: ["Upgrade Errandry. The data was not touched.", "请升级 Errandry。数据没有被改动。"],
  },
  master_key_missing: {
    message: ["Cannot read the master key at {path}.", "无法读取主密钥 {path}。"],
    remedy: ["Put that file back, or set ERRANDRY_MASTER_KEY.", "请恢复该文件，或设置 ERRANDRY_MASTER_KEY。"],
  },
  master_key_wrong: {
    message: ["The master key does not open this node's secrets.", "主密钥无法解开该节点的机密。"],
    remedy: [
      "Use the key that the node was made with, in {path} or ERRANDRY_MASTER_KEY.",
      "请在 {path} 或 ERRANDRY_MASTER_KEY 中使用创建节点时的密钥。",
    ],
  },
  master_key_short: {
    message: ["The master key is shorter than {length} characters.", "主密钥不足 {length} 个字符。"],
    remedy: [
      'Use a long random one, such as the output of "openssl rand -base64 32".',
      "请使用足够长的随机密钥，例如“openssl rand -base64 32”的输出。",
    ],
  },
  backup_lacks_key: {
    message: [
      "The master key is not in the copy, and without it the copy's secrets cannot be read.",
      "副本不含主密钥；没有主密钥就无法读取副本中的机密。",
    ],
    remedy: [
      "Keep {path}, or the value of ERRANDRY_MASTER_KEY, somewhere safe and apart from the copy.",
      "请把 {path}（或 ERRANDRY_MASTER_KEY 的值）与副本分开妥善保存。",
    ],
  },
  secret_damaged: {
    message: ['The master key is right, but the secret "{name}" is damaged.', "主密钥正确，但机密“{name}”已损坏。"],
    remedy: RESTORE,
  },
  backup_invalid: {
    message: ["{path} is not the backup of a node.", "{path} 不是节点的备份。"],
    remedy: [
      'Give a file that "errandry backup" wrote, unpacked if it was compressed.',
      "请提供“errandry backup”写出的文件；如已压缩，请先解压。",
    ],
  },
  backup_damaged: {
    message: ["{path} is damaged: {detail}", "{path} 已损坏：{detail}"],
    remedy: ["Copy it again from where it is kept, or use another backup.", "请从保存处重新复制，或改用其他备份。"],
  },
  backup_moved: {
    message: [
      "{path} is what a node left behind when it moved to PostgreSQL.",
      "{path} 是节点迁移到 PostgreSQL 后留下的文件。",
    ],
    remedy: [
      "Restore a dump of that database with PostgreSQL's own tools.",
      "请用 PostgreSQL 自带的工具恢复该数据库的转储。",
    ],
  },
  restore_over_node: {
    message: [
      "{home} holds a node's database, and a restore replaces none.",
      "{home} 中已有节点的数据库，恢复操作不会覆盖它。",
    ],
    remedy: [
      "Stop that node and rename its folder, then restore with --key and the master.key in it. Or choose another folder with --home.",
      "请停止该节点并重命名其目录，再用 --key 指定其中的 master.key 来恢复；或用 --home 选择其他目录。",
    ],
  },
  restore_over_key: {
    message: [
      "{path} is another key than the one given, and a restore replaces none.",
      "{path} 与所给的密钥不同，恢复操作不会覆盖它。",
    ],
    remedy: ["Move that file away, or leave out --key to use it.", "请移走该文件；如要使用它，请去掉 --key。"],
  },
  restore_needs_key: {
    message: [
      "A restore needs the node's master key, which is not in the backup.",
      "恢复需要节点的主密钥，而备份中不含主密钥。",
    ],
    remedy: [
      "Name its file with --key, put it at {path}, or set ERRANDRY_MASTER_KEY.",
      "请用 --key 指定密钥文件，或把它放到 {path}，或设置 ERRANDRY_MASTER_KEY。",
    ],
  },
  restore_is_postgres: {
    message: [
      "A backup is restored into a folder, and ERRANDRY_DATABASE_URL is set.",
      "备份只能恢复到目录中，但当前设置了 ERRANDRY_DATABASE_URL。",
    ],
    remedy: [
      'Restore without that variable, then run "errandry database move". Load a PostgreSQL dump with pg_restore or psql.',
      "请去掉该变量后恢复，再运行“errandry database move”。PostgreSQL 的转储请用 pg_restore 或 psql 导入。",
    ],
  },
  stale_file_renamed: {
    message: [
      "A file of an earlier database was in the way, and is now {path}.",
      "先前数据库留下的文件已改名为 {path}。",
    ],
    remedy: ["Remove it, unless you still need that database.", "如果不再需要那个数据库，可以删除它。"],
  },
  writing_stopped: {
    message: ["Stopped before the end, so nothing was written.", "中途停止，未写入任何内容。"],
    remedy: ["Run the command again.", "请重新运行该命令。"],
  },
  file_exists: {
    message: ["{path} exists already.", "{path} 已经存在。"],
    remedy: ["Give a new name, or remove that file first.", "请换一个文件名，或先删除该文件。"],
  },
  token_unknown: {
    message: ['No such token: "{id}".', "没有这个令牌：“{id}”。"],
    remedy: ['See "errandry token list".', "请用“errandry token list”查看。"],
  },
  token_refused: {
    message: ["The token is missing, wrong or revoked.", "令牌缺失、错误或已被吊销。"],
    remedy: [
      'Send one from "errandry token issue" as "Authorization: Bearer TOKEN".',
      "请以“Authorization: Bearer 令牌”方式携带“errandry token issue”签发的令牌。",
    ],
  },
  call_refused: {
    message: ["A call to {path} had no valid key ({reason}).", "对 {path} 的调用没有有效的密钥（{reason}）。"],
    remedy: [
      '"errandry audit list --action auth_failure" shows where it came from.',
      "可用“errandry audit list --action auth_failure”查看来源。",
    ],
  },
  body_dropped: {
    message: ["The words have been dropped, as retentionDays asks.", "内容已按 retentionDays 的设置清除。"],
    remedy: ["A backup from before then has them.", "此前的备份中仍有这些内容。"],
  },
  listen_failed: {
    message: ["Cannot listen on {host}:{port}: {detail}", "无法监听 {host}:{port}：{detail}"],
    remedy: [
      "Stop whatever uses that port, or choose another with --port.",
      "请停止占用该端口的程序，或用 --port 换一个端口。",
    ],
  },
  insufficient_balance: {
    message: [
      "The task needs a hold of {needed} AgentToken, which for a peer that bills is 120% of its budget, and only {available} is available.",
      "该任务需要冻结 {needed} AgentToken（对自行开账单的对象，为预算的 120%），但可用余额只有 {available}。",
    ],
    remedy: [
      'Run "errandry ledger topup {missing}", or lower --budget.',
      "请运行“errandry ledger topup {missing}”，或调低 --budget。",
    ],
  },
  payment_not_covered: {
    message: [
      "The bill is {needed} AgentToken, and only {available} is there to pay it.",
      "账单金额为 {needed} AgentToken，但可用于支付的只有 {available}。",
    ],
    remedy: [
      'Run "errandry ledger topup {missing}", then approve again.',
      "请先运行“errandry ledger topup {missing}”，再重新批准。",
    ],
  },
  withdrawal_too_large: {
    message: [
      "Cannot withdraw {needed} AgentToken: only {available} is available.",
      "无法提取 {needed} AgentToken：可用余额只有 {available}。",
    ],
    remedy: [
      "Withdraw {missing} less. Held funds come back when their tasks end.",
      "请少提取 {missing}。冻结的金额会在任务结束后退回。",
    ],
  },
  balance_too_large: {
    message: ["That would take the balance above {most} AgentToken.", "这会使余额超过 {most} AgentToken。"],
    remedy: ["Top up less.", "请减少充值金额。"],
  },
  ledger_entry_wrong: {
    message: ["Journal entry {id} breaks the ledger's rules.", "账本分录 {id} 不符合记账规则。"],
    remedy: RESTORE,
  },
  ledger_balance_wrong: {
    message: [
      "Account {account} stores {stored}, but its journal adds up to {computed}.",
      "账户 {account} 的余额为 {stored}，但分录合计为 {computed}。",
    ],
    remedy: RESTORE,
  },
  ledger_task_wrong: {
    message: [
      "The journal's hold or payment for task {id} does not match that task.",
      "账本中任务 {id} 的冻结或付款与任务记录不符。",
    ],
    remedy: RESTORE,
  },
  audit_entry_missing: {
    message: ["Audit entry number {position} is missing.", "第 {position} 条审计记录缺失。"],
    remedy: RESTORE,
  },
  audit_head_unknown: {
    message: ["The audit log does not pass through the head that you kept.", "审计日志中没有你保存的那个链头。"],
    remedy: [
      "Check that the hash is whole, and this node's. If so, the log has been rewritten or cut since then.",
      "请确认哈希完整且属于本节点。如果无误，说明日志在那之后被重写或截断过。",
    ],
  },
  audit_seal_broken: {
    message: [
      "One of the first {position} audit entries has been altered.",
      "前 {position} 条审计记录中有被改动过的。",
    ],
    remedy: RESTORE,
  },
  audit_head_weakened: {
    message: [
      "The head that you kept is of stored format 1, and retention has erased words that it covered. It proves only the entries after number {position}.",
      "你保存的链头属于数据格式 1，而它覆盖的部分文字已按保留期清除，因此它只能证明第 {position} 条之后的记录。",
    ],
    remedy: KEEP_NEW_HEAD,
  },
  audit_head_erased: {
    message: [
      "The head that you kept is of stored format 1, and retention has erased the words of its very entry. It proves nothing.",
      "你保存的链头属于数据格式 1，而该条记录本身的文字已按保留期清除，因此它无法证明任何内容。",
    ],
    remedy: KEEP_NEW_HEAD,
  },
  audit_entry_altered: {
    message: ["Audit entry number {position} ({id}) has been altered.", "第 {position} 条审计记录（{id}）被改动过。"],
    remedy: RESTORE,
  },
} as const;
