// A peer that is failing, and what a test of one finds.

export const healthProblems = {
  peer_call_failed: {
    message: ["The last call to {peer} failed: ", "对 {peer} 的最近一次调用失败："],
    remedy: ['Then try it with "errandry peer test {id}".', "之后可用“errandry peer test {id}”再试。"],
  },
  peer_calls_failed: {
    message: ["The last {count} calls to {peer} failed: ", "对 {peer} 的最近 {count} 次调用均失败："],
    remedy: ['Then try it with "errandry peer test {id}".', "之后可用“errandry peer test {id}”再试。"],
  },
  peer_tasks_failed: {
    message: [
      "{peer} has completed none of its last tasks. {task} ended as {code}. {detail}",
      "{peer} 最近的任务均未完成。{task} 的结果是 {code}。{detail}",
    ],
    remedy: [
      '"errandry task show {task}" tells what happened. Once that is mended, run "errandry peer test {id}".',
      "可用“errandry task show {task}”查看经过。修复后请运行“errandry peer test {id}”。",
    ],
  },
  peer_not_testable: {
    message: ["{peer} answers nothing but a task.", "{peer} 只会回应任务，无法单独测试。"],
    remedy: [
      'Send it a small one with "errandry delegate --to {id} --wait". "errandry doctor" tries your own mailbox.',
      "请用“errandry delegate --to {id} --wait”发一个小任务。自己的邮箱可用“errandry doctor”检查。",
    ],
  },
  peer_test_unanswered: {
    message: ["{peer} did not answer within {seconds} seconds.", "{peer} 在 {seconds} 秒内没有回应。"],
    remedy: [
      'Its node answers only while it runs "errandry serve", or at its next "errandry sync". --timeout waits longer.',
      "对方的节点只有在运行“errandry serve”或下次“errandry sync”时才会回应。可用 --timeout 等待更久。",
    ],
  },
  peer_test_empty: {
    message: ["The test sends an empty task.", "测试发送的是一个空任务。"],
    remedy: [
      "A guest should refuse that with status 400. If this error is only about its missing fields, real tasks may work.",
      "外部智能体应以状态码 400 拒绝它。如果上述错误只是因为缺少字段，真实任务也许能正常完成。",
    ],
  },
  peer_only_calls: {
    message: ["{peer} has no URL or address at which it takes tasks.", "{peer} 没有可接收任务的 URL 或邮箱地址。"],
    remedy: [
      'Have its owner try this node from that side. "errandry peer show {id}" tells when it last called.',
      "请让对方从其一侧测试本节点。“errandry peer show {id}”会显示它最近一次联系的时间。",
    ],
  },
  http_moved: {
    message: ["It points to {url}, and a task is not sent on there.", "它指向 {url}，任务不会被转发过去。"],
    remedy: [
      'If that is the right address, use it. For a peer, run "errandry peer set PEER --url URL".',
      "如果那才是正确的地址，请改用它。好友的地址可用“errandry peer set 好友 --url 地址”修改。",
    ],
  },
  http_wrong_path: {
    message: ["The URL's path may be wrong.", "URL 的路径可能不对。"],
    remedy: [
      'Compare it with the one that its owner gave. "errandry peer show PEER" has a peer\'s.',
      "请与对方给出的地址核对。好友的地址可用“errandry peer show 好友”查看。",
    ],
  },
  http_too_often: {
    message: ["It gets more calls than it allows.", "调用次数超出了对方的限制。"],
    remedy: ["Send less at once, or ask its owner for a higher limit.", "请减少同时发送的数量，或请对方提高限额。"],
  },
} as const;
