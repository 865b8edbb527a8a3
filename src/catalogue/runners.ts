// What the commands say about runners.

export const runnerHelp = {
  runner: ["what does incoming tasks", "由什么来执行收到的任务"],
  runnerSet: ["choose the runner", "选择执行器"],
  runnerCommand: [
    "a program, which gets the task as JSON on standard input; write -- before it",
    "一个程序，从标准输入得到 JSON 任务；程序名前请写 --",
  ],
  runnerEnv: ["pass this environment variable on; repeat for more", "传给程序的环境变量名，可重复"],
  runnerModel: ["a model at an OpenAI-compatible endpoint", "OpenAI 兼容接口上的模型"],
  runnerBaseUrl: ["the endpoint, such as http://127.0.0.1:11434/v1", "接口地址，例如 http://127.0.0.1:11434/v1"],
  runnerModelName: ["the model's name", "模型名称"],
  runnerKey: ["read the API key from standard input", "从标准输入读取 API 密钥"],
  runnerMaxOutput: [
    "the most tokens for one answer and its reasoning (default: 32768)",
    "单次回答（含推理过程）的 Token 上限（默认 32768）",
  ],
  runnerInstructions: ["your own words to the model, for every task", "你给模型的指示，对每个任务都生效"],
  runnerNoPictures: ["send it no pictures, even if it reads them", "不向它发送图片，即使它能看图"],
  runnerManual: [
    'you or your agent, with "task next" and "task complete"',
    "由你或你的智能体用 task next 和 task complete 手动处理",
  ],
  runnerList: ["the runner of each capability", "查看各能力的执行器"],
  runnerRemove: ["leave a capability to the runner of all other tasks", "让某项能力改用通用执行器"],
  runnerCapability: ["for this capability's tasks alone", "仅用于该能力的任务"],
  runnerRead: ["let it read this file or folder; repeat for more", "允许它读取该文件或文件夹，可重复"],
  runnerWrite: ["let it read and change this file or folder; repeat for more", "允许它读写该文件或文件夹，可重复"],
  runnerNetwork: ["leave it the network beside the meter", "除计量器外，也允许它访问网络"],
  runnerNoSandbox: [
    "work on peers' tasks and files with no sandbox, with all your own rights",
    "不使用沙箱，以你的全部权限处理对方的任务和文件",
  ],
  runnerAllowHttp: ["let the model's key go to this one host unencrypted", "允许把模型密钥以明文发往这一台主机"],
  runnerMeter: [
    "the model provider's base URL; the program reaches it through the meter, which keeps it within the budget",
    "模型服务的接口地址；程序经计量器访问它，不会超出预算",
  ],
  runnerPreset: [
    "claude-code, codex or gemini: run that agent with its tools off",
    "claude-code、codex 或 gemini：关闭工具后运行该智能体",
  ],
  runnerOpenclaw: [
    "OpenClaw, with no tools but those granted to the task's peer",
    "OpenClaw；除授予该好友的工具外，不提供任何工具",
  ],
  runnerOpenclawConfig: ["its config, if that is not in the usual place", "它的配置文件（不在默认位置时）"],
} as const;

export const runnerScreens = {
  check_runner: ["Runner", "执行器"],
  check_planner: ["Planner", "规划模型"],
  runnerSet: ["Runner: {runner}", "执行器：{runner}"],
  manualRunner: [
    'The runner is manual: incoming tasks wait for "errandry task next".',
    "当前为手动执行：收到的任务需用“errandry task next”领取。",
  ],
  allowances: [
    'A task may use the tokens that its budget pays for, within these allowances (see "errandry config set"):',
    "每个任务可使用其预算所够的 Token，且不超过以下额度（可用“errandry config set”修改）：",
  ],
  askBaseUrl: [
    "The endpoint's base URL, such as http://127.0.0.1:11434/v1",
    "接口地址，例如 http://127.0.0.1:11434/v1",
  ],
  askModel: ["The model's name", "模型名称"],
  askKey: ["Key", "密钥"],
  inSandbox: [
    "It runs in a sandbox, which never shows the node's folder (--read and --write grant more):",
    "它在沙箱中运行，永远看不到节点的文件夹（可用 --read 和 --write 授予更多）：",
  ],
  noSandbox: [
    "It runs with no sandbox, so a peer's task can reach all that you can, the node's keys too.",
    "它不在沙箱中运行，因此对方的任务能访问你能访问的一切，包括节点的密钥。",
  ],
  reads: ["Reads", "可读"],
  writes: ["Writes", "可写"],
  network: ["Network", "网络"],
  theSystem: ["the system's programs and libraries", "系统的程序和库"],
  itsTaskFolder: ["its task's folder", "本任务的文件夹"],
  networkAll: ["all of it", "全部"],
  networkMeter: ["only the meter (--network gives all of it)", "仅计量器（加上 --network 可访问全部）"],
  meterOn: [
    "The meter counts its model calls, and holds each task to its budget.",
    "计量器会统计它的每次模型调用，并确保每个任务不超预算。",
  ],
} as const;
