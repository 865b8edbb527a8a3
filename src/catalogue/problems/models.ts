// Models, as runners and planners.

const checkSettings = [
  'Check the URL, the model\'s name, the key and the account\'s credit. Change them with "errandry runner set model" or "errandry planner add".',
  "请检查 URL、模型名称、密钥和账户余额。如需修改，请用“errandry runner set model”或“errandry planner add”。",
] as const;

const tryLater = [
  "Try again later. If it lasts, check that the server is running and can be reached, and the account's rate limits and credit.",
  "请稍后再试。若一直如此，请确认服务器正在运行且可以访问，并检查账户的限流额度和余额。",
] as const;

const enlargeContext = [
  "Give the model a larger context (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp), or choose one that has it.",
  "请加大模型的上下文长度（Ollama 用 OLLAMA_CONTEXT_LENGTH，llama.cpp 用 --ctx-size），或换用上下文更长的模型。",
] as const;

export const modelProblems = {
  model_declined: {
    message: [
      "The model at {server} refused the task, or a content filter stopped its answer. {detail}",
      "{server} 上的模型拒绝了该任务，或其回答被内容过滤拦截。{detail}",
    ],
    remedy: [
      'Nothing was billed. If such tasks should be done, choose another model with "errandry runner set model".',
      "本次未计费。如需处理此类任务，请用“errandry runner set model”换一个模型。",
    ],
  },
  model_failed: {
    message: ["The model at {server} failed: {detail}", "{server} 上的模型调用失败：{detail}"],
    remedy: checkSettings,
  },
  model_status_lasting: {
    message: ["(Status {status}.)", "（状态码 {status}。）"],
    remedy: checkSettings,
  },
  model_status_passing: {
    message: ["(Status {status}, which may pass.)", "（状态码 {status}，可能只是暂时的。）"],
    remedy: tryLater,
  },
  model_unavailable: {
    message: ["This may pass.", "这可能只是暂时的。"],
    remedy: tryLater,
  },
  model_broke_off: {
    message: [
      "The model at {server} stopped before its answer was whole (finish reason: {detail}).",
      "{server} 上的模型没有答完就停止了（结束原因：{detail}）。",
    ],
    remedy: [
      "Try again later. If it lasts, see the server's log, and any time limit of a proxy before it.",
      "请稍后再试。若一直如此，请查看服务器日志，以及它前面的代理是否有超时限制。",
    ],
  },
  model_flooded: {
    message: [
      "The model's server sent more than {limit} bytes in one reply.",
      "模型服务器的单次回复超过了 {limit} 字节。",
    ],
    remedy: checkSettings,
  },
  model_gave_no_plan: {
    message: ["The model's reply is no plan: {text}", "模型的回复不是一份计划：{text}"],
    remedy: [
      'Ask again, add a stronger model with "errandry planner add", or write the plan as a workflow file.',
      "请重试，或用“errandry planner add”添加更强的模型，或把计划写成工作流文件。",
    ],
  },
  model_silent: {
    message: ["The model at {server} finished without an answer.", "{server} 上的模型没有给出回答就结束了。"],
    remedy: ["Try again. If it happens often, choose another model.", "请重试。若经常如此，请换一个模型。"],
  },
  model_out_of_room: {
    message: [
      "The model at {server} was still reasoning when its room for output ran out ({cutAt} tokens at most).",
      "{server} 上的模型还在推理，输出额度（最多 {cutAt} 个 Token）就已用完。",
    ],
    remedy: [
      'Raise --max-output-tokens in "errandry runner set model", give the model a larger context, or choose one that reasons less.',
      "请在“errandry runner set model”中调高 --max-output-tokens，或加大模型的上下文长度，或换用推理较短的模型。",
    ],
  },
  model_reasoned_budget_away: {
    message: [
      "The model's reasoning took all of the {limit} tokens that this task may use, and left none for an answer. Nothing is billed.",
      "模型的推理用完了该任务可用的 {limit} 个 Token，未能给出回答，不收费。",
    ],
    remedy: [
      "Give the task a larger budget, which helps unless the provider's allowance was the limit.",
      "请提高任务的预算（若受限于承接方的额度，提高预算无效）。",
    ],
  },
  model_context_exceeded: {
    message: [
      "The prompt is more than the model at {server} takes: {detail}",
      "提示词超出了 {server} 上的模型所能接受的长度：{detail}",
    ],
    remedy: enlargeContext,
  },
  model_prompt_cut: {
    message: [
      "The server at {server} cut the prompt to {counted} tokens, so its model saw only a part. The answer was not used.",
      "{server} 把提示词截短到了 {counted} 个 Token，模型只看到了一部分，因此没有采用它的回答。",
    ],
    remedy: enlargeContext,
  },
  model_task_too_long: {
    message: [
      "The task and its files are more than the provider's model can read at once. Nothing is billed.",
      "任务及其文件超出了承接方的模型一次能阅读的长度，不收费。",
    ],
    remedy: ["Split it into smaller tasks.", "请把它拆成几个较小的任务。"],
  },
  model_api_missing: {
    message: [
      "There is no model API at {server}: it answers {status}.",
      "{server} 上没有模型接口：它返回了 {status}。",
    ],
    remedy: [
      'Give the provider\'s base URL, which often ends in /v1, to --meter in "errandry runner set".',
      "请在“errandry runner set”中用 --meter 给出模型服务的接口地址，它通常以 /v1 结尾。",
    ],
  },
  model_key_refused: {
    message: ["{server} refused the model's key.", "{server} 拒绝了模型密钥。"],
    remedy: ['Run "errandry runner set" with the right one.', "请用正确的密钥运行“errandry runner set”。"],
  },
} as const;
