// The sandbox, its ceilings, and what else keeps a runner from starting.

const OR_WITHOUT = [
  'Tasks wait until then. To run them unprotected instead, add --no-sandbox to "errandry runner set".',
  "在此之前任务会一直等待。若要在无保护的情况下执行，请给“errandry runner set”加上 --no-sandbox。",
] as const;

const orWithout = <En extends string>(en: En, zh: string): readonly [`${En} ${(typeof OR_WITHOUT)[0]}`, string] => [
  `${en} ${OR_WITHOUT[0]}`,
  zh + OR_WITHOUT[1],
];

const REFUSED = ["No sandbox can be made here: {detail}", "无法在本机创建沙箱：{detail}"] as const;

export const sandboxProblems = {
  sandbox_missing: {
    message: [
      "No sandbox can be made here, since bubblewrap (bwrap) is not on the PATH.",
      "PATH 中没有 bubblewrap（bwrap），无法创建沙箱。",
    ],
    remedy: orWithout(
      'Install it, with "sudo apt install bubblewrap", "sudo dnf install bubblewrap" or the like.',
      "请安装它，例如“sudo apt install bubblewrap”或“sudo dnf install bubblewrap”。",
    ),
  },
  sandbox_tool_missing: {
    message: ["No sandbox can be made here, since {program} is missing.", "缺少 {program}，无法创建沙箱。"],
    remedy: orWithout("Install the packages util-linux and perl.", "请安装 util-linux 和 perl 软件包。"),
  },
  sandbox_unsupported: {
    message: ["Errandry has no sandbox for {platform}.", "Errandry 在 {platform} 上没有沙箱。"],
    remedy: orWithout(
      "Run the node on Linux or macOS. On Windows, install WSL 2 and bubblewrap in it.",
      "请在 Linux 或 macOS 上运行节点。Windows 上可安装 WSL 2，并在其中安装 bubblewrap。",
    ),
  },
  sandbox_apparmor: {
    message: REFUSED,
    remedy: orWithout(
      'AppArmor keeps bubblewrap from making namespaces. Install the package apparmor-profiles, copy bwrap-userns-restrict from /usr/share/apparmor/extra-profiles to /etc/apparmor.d, and run "sudo systemctl reload apparmor".',
      "AppArmor 禁止 bubblewrap 创建命名空间。请安装 apparmor-profiles，把 /usr/share/apparmor/extra-profiles 中的 bwrap-userns-restrict 复制到 /etc/apparmor.d，再运行“sudo systemctl reload apparmor”。",
    ),
  },
  sandbox_in_container: {
    message: REFUSED,
    remedy: orWithout(
      "A container keeps bubblewrap from making namespaces, unless it is started with --security-opt seccomp=unconfined, apparmor=unconfined and systempaths=unconfined.",
      "容器默认禁止 bubblewrap 创建命名空间。启动容器时请用 --security-opt 加上 seccomp=unconfined、apparmor=unconfined 和 systempaths=unconfined。",
    ),
  },
  sandbox_no_namespaces: {
    message: REFUSED,
    remedy: orWithout(
      "bubblewrap needs user namespaces. With sysctl, set user.max_user_namespaces above 0 and, if it exists, kernel.unprivileged_userns_clone to 1.",
      "bubblewrap 需要用户命名空间。请用 sysctl 把 user.max_user_namespaces 设为大于 0；若有 kernel.unprivileged_userns_clone，请设为 1。",
    ),
  },
  sandbox_refused: {
    message: REFUSED,
    remedy: orWithout(
      "macOS makes no sandbox inside another, so start the node from a plain terminal or as a service.",
      "macOS 不允许沙箱嵌套，请从普通终端启动节点，或把它作为服务运行。",
    ),
  },
  documents_wait: {
    message: [
      "A task with a .docx, .xlsx or PDF file will wait, since those are read in a sandbox. ",
      ".docx、.xlsx 和 PDF 文件要在沙箱中读取，因此带有这类文件的任务会一直等待。",
    ],
    remedy: OR_WITHOUT,
  },
  sandbox_option_unused: {
    message: [
      "--read, --write and --network open a sandbox, and with --no-sandbox there is none.",
      "--read、--write 和 --network 用于放宽沙箱，而 --no-sandbox 表示没有沙箱。",
    ],
    remedy: ["Leave out --no-sandbox, or the others.", "请去掉 --no-sandbox，或去掉其余选项。"],
  },
  grant_missing: {
    message: ["{path} does not exist.", "{path} 不存在。"],
    remedy: ["Check the path, or make the folder first.", "请检查路径，或先创建该文件夹。"],
  },
  grant_in_node_folder: {
    message: [
      "{path} is in the node's own folder, which no runner may see.",
      "{path} 位于节点自己的文件夹中，任何执行器都不能访问。",
    ],
    remedy: [
      'Move it out of {home}, and run "errandry runner set" again.',
      "请把它移出 {home}，再重新运行“errandry runner set”。",
    ],
  },
  task_folder_taken: {
    message: [
      "{path} is where tasks are worked on, but it is not yours alone.",
      "任务要在 {path} 中执行，但它不是你独占的文件夹。",
    ],
    remedy: [
      "Remove it, or set TMPDIR to a folder of your own where the node runs.",
      "请删除它，或在节点运行的环境中把 TMPDIR 设为你自己的文件夹。",
    ],
  },
  runner_over_memory: {
    message: [
      "The provider's runner was stopped, since it took more than {limit} bytes of memory.",
      "承接方的执行器占用内存超过 {limit} 字节，已被终止。",
    ],
    remedy: [
      "Make the task smaller, or ask the provider's owner to raise maxRunMemoryBytes.",
      "请把任务拆小，或请承接方的主人调高 maxRunMemoryBytes。",
    ],
  },
  runner_over_processes: {
    message: [
      "The provider's runner was stopped, since it ran more than {limit} processes at once.",
      "承接方的执行器同时运行的进程超过 {limit} 个，已被终止。",
    ],
    remedy: [
      "Make the task smaller, or ask the provider's owner to raise maxRunProcesses.",
      "请把任务拆小，或请承接方的主人调高 maxRunProcesses。",
    ],
  },
  runner_over_disk: {
    message: [
      "The provider's runner was stopped, since its folder grew past {limit} bytes or could not be measured.",
      "承接方执行器的工作目录超过 {limit} 字节或无法测量，已被终止。",
    ],
    remedy: [
      "Make the task smaller, or ask the provider's owner to raise maxRunDiskBytes.",
      "请把任务拆小，或请承接方的主人调高 maxRunDiskBytes。",
    ],
  },
  files_not_readable: {
    message: [
      "The provider's runner reads only text, and none could be read from {names}. Nothing is billed.",
      "承接方的执行器只能阅读文字，而无法从 {names} 中读出任何文字，不收费。",
    ],
    remedy: [
      "Send the content as plain text, a .docx or .xlsx file, or a PDF that is not a scan.",
      "请以纯文本、.docx、.xlsx 或非扫描版 PDF 的形式发送内容。",
    ],
  },
  model_key_needs_tls: {
    message: ["The model's key would go to {server} unencrypted.", "模型密钥会以明文发往 {server}。"],
    remedy: [
      'Use an https:// URL. If you trust every network on the way, add --allow-http {host} to "errandry runner set" or "errandry planner add".',
      "请改用 https:// 地址。若沿途的网络都可信，请给“errandry runner set”或“errandry planner add”加上 --allow-http {host}。",
    ],
  },
} as const;
