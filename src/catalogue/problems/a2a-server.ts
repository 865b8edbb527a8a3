// What this node tells an A2A caller.

export const a2aServerProblems = {
  a2a_path_unknown: {
    message: ["A2A 1.0 has no operation at {verb} {path}.", "A2A 1.0 没有 {verb} {path} 这个操作。"],
    remedy: [
      "Check the method and the path, as in POST /a2a/message:send. Version 0.3 is served only as JSON-RPC, at /a2a.",
      "请检查请求方法和路径，例如 POST /a2a/message:send。0.3 版只通过 /a2a 上的 JSON-RPC 提供。",
    ],
  },
  a2a_body_not_object: {
    message: ["The body is not a JSON object.", "请求体不是 JSON 对象。"],
    remedy: ["Send the operation's parameters as one object.", "请把该操作的参数放在一个对象里发送。"],
  },
} as const;
