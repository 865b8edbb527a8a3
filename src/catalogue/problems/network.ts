// Proxies and connections.

export const networkProblems = {
  proxy_url_invalid: {
    message: ["{source} names no proxy that can be used.", "{source} 指定的代理无法使用。"],
    remedy: [
      "Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT, with USER:PASSWORD@ before the host if it needs a login.",
      "请写成 http://主机:端口、https://主机:端口 或 socks5://主机:端口；需要登录时，在主机前加上 用户名:密码@。",
    ],
  },
  proxy_unreachable: {
    message: ["Cannot reach the proxy {proxy}: {detail}", "无法连接代理 {proxy}：{detail}"],
    remedy: [
      'Start the proxy, or correct HTTP_PROXY, HTTPS_PROXY or ALL_PROXY. A service learns of a change by "errandry service install".',
      "请启动代理，或更正 HTTP_PROXY、HTTPS_PROXY 或 ALL_PROXY。后台服务须重新运行“errandry service install”才会采用新值。",
    ],
  },
  proxy_without_tls: {
    message: ["The proxy {proxy} does not speak TLS.", "代理 {proxy} 不支持 TLS。"],
    remedy: [
      "Write its URL with http://, also in HTTPS_PROXY. What passes through it to an https address is still encrypted.",
      "请把代理地址写成 http:// 开头，HTTPS_PROXY 也一样。经它发往 https 地址的内容仍然是加密的。",
    ],
  },
  proxy_login_refused: {
    message: ["The proxy {proxy} wants a login, or refused ours.", "代理 {proxy} 要求登录，或拒绝了我们的登录。"],
    remedy: [
      "Put the user and the password in its URL, as in http://USER:PASSWORD@HOST:PORT. A % in them is written %25.",
      "请把用户名和密码写入代理地址，如 http://用户名:密码@主机:端口。其中的 % 须写成 %25。",
    ],
  },
  proxy_refused: {
    message: [
      "The proxy {proxy} did not connect us to {server}: {detail}",
      "代理 {proxy} 未能连接到 {server}：{detail}",
    ],
    remedy: [
      "Check that the server is running, that the proxy allows its host and port, and that its URL has the right scheme, http:// or socks5://. A host that needs no proxy belongs in NO_PROXY.",
      "请确认服务器正在运行、代理允许访问该主机和端口，且代理地址的协议（http:// 或 socks5://）无误。无需代理的主机请加入 NO_PROXY。",
    ],
  },
  proxy_may_have_answered: {
    message: ["That answer may be from the proxy {proxy}.", "该响应可能来自代理 {proxy}。"],
    remedy: [
      "Check that the server is running, and that the proxy allows its host and port. A host that needs no proxy belongs in NO_PROXY.",
      "请确认服务器正在运行，且代理允许访问该主机和端口。无需代理的主机请加入 NO_PROXY。",
    ],
  },
  proxy_in_the_way: {
    message: ["The call went through the proxy {proxy}.", "这次调用经过了代理 {proxy}。"],
    remedy: [
      "Check that it and the server both work, and that its URL has the right scheme, http:// or socks5://. A host that needs no proxy belongs in NO_PROXY.",
      "请确认代理和服务器都正常，且代理地址的协议（http:// 或 socks5://）无误。无需代理的主机请加入 NO_PROXY。",
    ],
  },
  url_unchecked: {
    message: [
      "{url} was not called: a peer chose it, it has no TLS, and only the proxy knows whether it leads to a private network.",
      "未访问 {url}：该地址由对方指定，没有 TLS，且只有代理知道它是否指向内网。",
    ],
    remedy: [
      'The message is kept. If that peer really is there, run "errandry peer set {id} --url URL" with that URL.',
      "消息已保留。如果对方确实在该地址，请运行“errandry peer set {id} --url URL”并填入该地址。",
    ],
  },
} as const;
