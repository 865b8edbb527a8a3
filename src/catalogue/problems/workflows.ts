// Workflow files, plans and runs.

import { NOTHING } from "./remedies.js";

const SEE_RUN = ['See "errandry workflow show {id}".', "请用“errandry workflow show {id}”查看。"] as const;
const SEE_FORMAT = [
  "docs/workflows.md and schemas/workflow.schema.json give the fields and their forms.",
  "各字段及其格式见 docs/workflows.md 和 schemas/workflow.schema.json。",
] as const;
const PASTE = [
  'Mend the workflow, or give the step a result with "errandry workflow complete".',
  "请修改工作流，或用“errandry workflow complete”手动填入该步骤的结果。",
] as const;

export const workflowProblems = {
  in_workflow: { message: ["{file}, line {line}: ", "{file} 第 {line} 行："], remedy: NOTHING },
  in_plan: { message: ["The plan by {name}: ", "{name} 的计划："], remedy: NOTHING },
  workflow_shape: { message: ["Mend that line.", "请修改这一行。"], remedy: SEE_FORMAT },
  workflow_too_large: {
    message: [
      "With all that it repeats written out, it would be larger than {limit} bytes.",
      "把重复引用的内容全部展开后，它将超过 {limit} 字节。",
    ],
    remedy: [
      'Repeat less, or load the bulk of it with "errandry data put" for the agents to read.',
      "请减少重复，或用“errandry data put”载入大量数据，供智能体读取。",
    ],
  },
  workflow_too_long: {
    message: [
      "The workflow has more than {limit} words and marks of YAML.",
      "工作流的 YAML 词法单元超过了 {limit} 个。",
    ],
    remedy: [
      'Load the bulk of it with "errandry data put" for the agents to read, or give it as a parameter.',
      "请用“errandry data put”载入大量数据供智能体读取，或改用参数传入。",
    ],
  },
  workflow_key_invalid: {
    message: ["A list or a mapping cannot be a key.", "列表或映射不能作为键。"],
    remedy: ["If the brackets are part of a text, put quotes around it.", "如果括号是文本的一部分，请给它加上引号。"],
  },
  workflow_malformed: {
    message: ["This is neither YAML nor JSON: {detail}", "这不是有效的 YAML 或 JSON：{detail}"],
    remedy: [
      "Check the indentation and the brackets there. Put quotes around a text that has a colon or a brace.",
      "请检查该处的缩进和括号；含有冒号或花括号的文本要加引号。",
    ],
  },
  workflow_full_width: {
    message: [
      "This line has a full-width colon or space, which YAML takes for text.",
      "这一行有全角冒号或全角空格，YAML 会把它当作普通文字。",
    ],
    remedy: [
      'Indent with plain spaces, and put ": " after each key.',
      "请用半角空格缩进，并在键名后写半角冒号和一个空格。",
    ],
  },
  workflow_empty: {
    message: ['This has neither "steps" nor a "task_chain".', "其中既没有“steps”，也没有“task_chain”。"],
    remedy: SEE_FORMAT,
  },
  workflow_field_unknown: {
    message: ['There is no field "{field}" here.', "此处没有“{field}”这个字段。"],
    remedy: SEE_FORMAT,
  },
  too_many_steps: {
    message: ["It has more than {limit} steps.", "步骤超过了 {limit} 个。"],
    remedy: ["Split it, or for a file raise maxWorkflowSteps.", "请拆分；若是文件，也可调高 maxWorkflowSteps。"],
  },
  step_repeated: {
    message: ['Two steps have the id "{step}".', "有两个步骤的 ID 都是“{step}”。"],
    remedy: ["Give each its own.", "请为每个步骤使用不同的 ID。"],
  },
  step_unknown: {
    message: ['There is no step "{step}".', "没有名为“{step}”的步骤。"],
    remedy: ["Use the id of one of the workflow's steps.", "请使用该工作流中某个步骤的 ID。"],
  },
  steps_in_cycle: {
    message: ["These steps wait for each other: {steps}.", "这些步骤互相等待：{steps}。"],
    remedy: ["Take out one of those dependencies.", "请去掉其中一个依赖。"],
  },
  step_unclear: {
    message: ["The step does not say what is to be done.", "该步骤没有说明要做什么。"],
    remedy: ["Give it a capability, or a description.", "请为它指定 capability 或 description。"],
  },
  reference_invalid: {
    message: ["{reference} is no reference.", "{reference} 不是有效的引用。"],
    remedy: [
      "Between the braces, write params.NAME, steps.ID or steps.ID.FIELD. Double the $ to keep it as text.",
      "花括号内应为 params.NAME、steps.ID 或 steps.ID.FIELD；若只是普通文本，请写两个 $。",
    ],
  },
  reference_misplaced: {
    message: ["A step's output cannot stand here.", "此处不能引用步骤的输出。"],
    remedy: [
      "Only a step's title, description, requirements and input take one.",
      "只有步骤的 title、description、requirements 和 input 可以引用。",
    ],
  },
  parameter_unknown: {
    message: [
      'There is no parameter "{name}". The workflow has: {known}.',
      "没有名为“{name}”的参数。该工作流的参数有：{known}。",
    ],
    remedy: ['Use one of those, or declare it under "parameters".', "请使用其中之一，或在“parameters”下声明。"],
  },
  parameter_missing: {
    message: ['The parameter "{name}" has no value.', "参数“{name}”没有值。"],
    remedy: ["Add --param {name}=VALUE.", "请加上 --param {name}=值。"],
  },
  param_invalid: {
    message: ['"{value}" does not give a parameter.', "“{value}”不是有效的参数。"],
    remedy: ["Write --param NAME=VALUE.", "请写成 --param 名称=值。"],
  },
  output_field_unknown: {
    message: ['That step\'s output has no field "{field}".', "该步骤的输出中没有字段“{field}”。"],
    remedy: [
      'See its output_schema with "errandry peer show". A task in words has fields only with "outputFormat: json".',
      "可用“errandry peer show”查看其 output_schema。用文字描述的任务只有设置“outputFormat: json”才有字段。",
    ],
  },
  input_field_unlisted: {
    message: ['The capability lists no input "{field}".', "该能力没有列出输入字段“{field}”。"],
    remedy: ["It is sent all the same. Check its spelling.", "该字段仍会发送，请检查拼写。"],
  },
  output_field_missing: {
    message: ['The output that it needs lacks "{field}".', "它所需的输出中缺少“{field}”。"],
    remedy: PASTE,
  },
  step_input_missing: {
    message: ['It cannot do without the output of step "{step}".', "它离不开步骤“{step}”的输出。"],
    remedy: ['Try that step again with "errandry workflow retry".', "请用“errandry workflow retry”重试那个步骤。"],
  },
  run_unknown: {
    message: ['There is no run "{id}".', "没有运行记录“{id}”。"],
    remedy: ['See "errandry workflow list".', "请用“errandry workflow list”查看。"],
  },
  run_ended: { message: ["The run has ended.", "这次运行已经结束。"], remedy: SEE_RUN },
  run_dropped: {
    message: ["Retention has dropped what run {id} asked and was given.", "运行 {id} 的内容已按保留期限清除。"],
    remedy: ["Run the workflow anew.", "请重新运行该工作流。"],
  },
  run_budget_passed: {
    message: [
      "Run {id} would pass its budget of {budget} AgentToken.",
      "运行 {id} 将超出 {budget} AgentToken 的预算。",
    ],
    remedy: [
      'Raise it with "errandry workflow set {id} --budget AMOUNT".',
      "可用“errandry workflow set {id} --budget 金额”提高预算。",
    ],
  },
  run_may_lack_funds: {
    message: [
      "It may cost up to {ceiling} AgentToken, and {available} is available.",
      "最多可能花费 {ceiling} AgentToken，而可用余额为 {available}。",
    ],
    remedy: [
      "A step that finds too little fails, and can be retried after a top-up.",
      "余额不足的步骤会失败，充值后可以重试。",
    ],
  },
  step_not_waiting: {
    message: ["No such step is waiting to be started.", "没有等待启动的相应步骤。"],
    remedy: SEE_RUN,
  },
  nothing_to_retry: {
    message: ["No such step has failed or been cancelled.", "没有失败或已取消的相应步骤。"],
    remedy: SEE_RUN,
  },
  step_paid_already: {
    message: [
      'Step "{step}" was paid for after it had ended, as task {id}.',
      "步骤“{step}”的任务 {id} 在结束之后已经付过款。",
    ],
    remedy: [
      'Its result is among "errandry message list --task {id}": paste it with "errandry workflow complete". To pay again, retry with --to.',
      "其结果在“errandry message list --task {id}”列出的消息中，可用“errandry workflow complete”粘贴。若要再付一次，请加 --to 重试。",
    ],
  },
  step_not_depended_on: {
    message: [
      '"{step}" is the id of a step that this one does not depend on, so it is sent as plain text.',
      "“{step}”是另一个步骤的 ID，但本步骤并不依赖它，因此只会作为普通文本发送。",
    ],
    remedy: ['To send that step\'s output, add it to "depends_on".', "若要传入该步骤的输出，请把它加入“depends_on”。"],
  },
  step_bill_open: {
    message: [
      'Step "{step}" has a bill that is not yet decided, for task {id}.',
      "步骤“{step}”的任务 {id} 还有未决的账单。",
    ],
    remedy: [
      'Pay or refuse it first, so that the step is not bought twice: see "errandry approval list".',
      "请先支付或拒付，以免同一步骤付两次款：见“errandry approval list”。",
    ],
  },
  step_outlasts_deadline: {
    message: [
      'Step "{step}" is under way, and was given longer than that.',
      "步骤“{step}”正在进行，它的期限比这更晚。",
    ],
    remedy: [
      'Name a later deadline, or first stop it with "errandry workflow cancel {id}".',
      "请给出更晚的期限，或先用“errandry workflow cancel {id}”停止运行。",
    ],
  },
  template_unnamed: {
    message: ['A template needs a "name" and "steps".', "模板需要有“name”和“steps”。"],
    remedy: SEE_FORMAT,
  },
  template_unknown: {
    message: ['There is no template "{name}".', "没有名为“{name}”的模板。"],
    remedy: ['See "errandry template list".', "请用“errandry template list”查看。"],
  },
  pattern_invalid: {
    message: ["This is no regular expression: {detail}", "这不是有效的正则表达式：{detail}"],
    remedy: SEE_FORMAT,
  },
  pattern_lacks_parameter: {
    message: ['The pattern gives the parameter "{name}" no value.', "该表达式没有为参数“{name}”提供值。"],
    remedy: [
      "Add a group (?<{name}>.+), or give the parameter a default.",
      "请加上分组 (?<{name}>.+)，或为该参数设置默认值。",
    ],
  },
  planner_unknown: {
    message: ['"{name}" is not one planning model.', "“{name}”不能唯一确定一个规划模型。"],
    remedy: ['Give an id from "errandry planner list".', "请使用“errandry planner list”中的 ID。"],
  },
  capability_missing: {
    message: ["No agent offers what it needs: {id}.", "缺少所需的能力：{id}。"],
    remedy: [
      'Register one that does, with "errandry peer add" or "errandry registry load".',
      "请用“errandry peer add”或“errandry registry load”注册具备该能力的智能体。",
    ],
  },
  plan_passed_over: {
    message: ["An earlier way to plan was passed over. {reason}", "已跳过排在前面的一种规划方式。{reason}"],
    remedy: NOTHING,
  },
  no_plan: {
    message: [
      "No template fits this instruction, and no model is set to plan. The agents offer: {offered}.",
      "没有模板匹配这条指令，也没有配置用于规划的模型。现有智能体的能力：{offered}。",
    ],
    remedy: [
      'Add one with "errandry template add FILE" or "errandry planner add", or hand over one task with "errandry delegate".',
      "请用“errandry template add FILE”或“errandry planner add”添加，或用“errandry delegate”直接委托单个任务。",
    ],
  },
} as const;
