// Setting a node up in the browser.

export const setupProblems = {
  machine_proof_needed: {
    message: [
      "This reaches the programs and files of the node's machine, and your sign-in is not enough for that.",
      "此操作会触及节点所在机器上的程序和文件，当前的登录方式不足以执行。",
    ],
    remedy: [
      "Sign in with a new link from that machine, such as the one that Errandry prints when it starts. Set a passphrase then, and that will do from any browser.",
      "请用那台机器上新生成的链接登录，例如 Errandry 启动时输出的链接。登录后设置口令，以后在任何浏览器中凭口令即可操作。",
    ],
  },
  service_installed: {
    message: ["This node already has a service.", "本节点已经安装了后台服务。"],
    remedy: ["To change it, remove it first.", "如需更改，请先将其移除。"],
  },
} as const;
