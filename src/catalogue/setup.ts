// What `serve` says of a node that is yet to be set up.

export const setupScreens = {
  unnamed: ["My agent", "我的智能体"],
  madeByServe: ["There was no node yet, so a new one was made in {home}.", "此前没有节点，已在 {home} 新建一个。"],
  guideLink: [
    "Set it up in your browser: {link} (for one sign-in, within the hour)",
    "请在浏览器中完成设置：{link} （一小时内可登录一次）",
  ],
} as const;
