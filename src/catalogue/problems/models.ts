// Models, as runners and planners.

export const modelProblems = {
  model_declined: {
    message: [
      "The model at {server} refused the task, or a content filter stopped its answer.",
      "{server} 上的模型拒绝了该任务，或其回答被内容过滤拦截。",
    ],
    remedy: [
      'Nothing was billed. If such tasks should be done, choose another model with "errandry runner set model".',
      "本次未计费。如需处理此类任务，请用“errandry runner set model”换一个模型。",
    ],
  },
  model_failed: {
    message: ["The model at {server} failed: {detail}", "{server} 上的模型调用失败：{detail}"],
    remedy: [
      'Check the URL, the model\'s name and the key, and give them again with "errandry runner set model".',
      "请检查 URL、模型名称和密钥，并用“errandry runner set model”重新设置。",
    ],
  },
  model_key_refused: {
    message: ["{server} refused the model's key.", "{server} 拒绝了模型密钥。"],
    remedy: ['Run "errandry runner set model" with the right one.', "请用正确的密钥运行“errandry runner set model”。"],
  },
} as const;
