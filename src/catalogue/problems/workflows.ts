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
  rule_id: {
    message: [
      "It has up to 64 letters, digits and the marks _ and -, with no space, and begins with a letter or a digit.",
      "它最长 64 个字符，只能含汉字、字母、数字、_ 和 -，不能有空格，也不能以符号开头。",
    ],
    remedy: SEE_FORMAT,
  },
  rule_name: {
    message: [
      "A name is one line of up to 64 characters, and begins with a letter or a digit.",
      "名称只占一行，最长 64 个字符，且不能以符号开头。",
    ],
    remedy: SEE_FORMAT,
  },
  rule_text: { message: ["It must be text, and not empty.", "它必须是文本，且不能为空。"], remedy: SEE_FORMAT },
  rule_number: { message: ["It must be a number.", "它必须是数字。"], remedy: SEE_FORMAT },
  rule_whole: { message: ["It must be a whole number.", "它必须是整数。"], remedy: SEE_FORMAT },
  rule_flag: { message: ["It must be true or false.", "它只能是 true 或 false。"], remedy: SEE_FORMAT },
  rule_list: { message: ["It must be a list.", "它必须是列表。"], remedy: SEE_FORMAT },
  rule_fields: { message: ["It must be names with their values.", "它必须是一组“名称: 值”。"], remedy: SEE_FORMAT },
  rule_choices: { message: ["It must be one of: {choices}.", "它只能是：{choices}。"], remedy: SEE_FORMAT },
  rule_least: { message: ["It must be at least {limit}.", "它不能小于 {limit}。"], remedy: SEE_FORMAT },
  rule_most: { message: ["It must be at most {limit}.", "它不能大于 {limit}。"], remedy: SEE_FORMAT },
  rule_fewest: {
    message: ["Its entries must number at least {limit}.", "它至少要有 {limit} 项。"],
    remedy: SEE_FORMAT,
  },
  rule_longest: {
    message: ["Its entries must number at most {limit}.", "它最多只能有 {limit} 项。"],
    remedy: SEE_FORMAT,
  },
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
    remedy: [
      "Each item of a list counts as one. Split it, or for a file raise maxWorkflowSteps.",
      "列表中的每一项都算一个步骤。请拆分；若是文件，也可调高 maxWorkflowSteps。",
    ],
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
      "Between the braces, write params.NAME, steps.ID, steps.ID.FIELD, item, index, run.id, run.date or run.customer. Double the $ to keep it as text.",
      "花括号内应为 params.NAME、steps.ID、steps.ID.FIELD、item、index、run.id、run.date 或 run.customer；若只是普通文本，请写两个 $。",
    ],
  },
  reference_misplaced: {
    message: ["This reference cannot stand here.", "此处不能使用这个引用。"],
    remedy: [
      "Only a step's title, description, requirements, input, forEach and ask take one.",
      "只有步骤的 title、description、requirements、input、forEach 和 ask 可以引用。",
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
  workflow_field_alone: {
    message: ['"{field}" means nothing without "{other}".', "没有“{other}”时，“{field}”不起作用。"],
    remedy: ['Add "{other}", or take "{field}" out.', "请加上“{other}”，或删去“{field}”。"],
  },
  list_invalid: {
    message: ['What "forEach" is given is not a list.', "“forEach”得到的不是列表。"],
    remedy: [
      'Give it a list, or one reference to an array and no more. A parameter needs "type: array", and a task in words "outputFormat: json".',
      "请给它一个列表，或恰好一个指向数组的引用。参数需声明“type: array”，用文字描述的任务需设置“outputFormat: json”。",
    ],
  },
  list_needs_budget: {
    message: [
      "Each item has this budget, and their number is not known yet, so nothing bounds the run's cost.",
      "每一项都有这份预算，而项数尚不确定，因此整次运行的费用没有上限。",
    ],
    remedy: [
      'Give the run a "budget", in the file or with --budget.',
      "请在文件中或用 --budget 为整次运行设置“budget”。",
    ],
  },
  item_outside_list: {
    message: ['There is no "{name}" here.', "此处没有“{name}”。"],
    remedy: [
      'Only the other fields of a step with "forEach" can use it.',
      "只有带“forEach”的步骤，其其他字段才能使用它。",
    ],
  },
  item_field_missing: {
    message: ['Item {index} of the list has no "{name}".', "列表的第 {index} 项（从 0 起）没有“{name}”。"],
    remedy: ["Check the field's spelling, and that every item has it.", "请检查字段拼写，并确认每一项都有该字段。"],
  },
  items_failed: {
    message: [
      "Items that failed: {failed} of {count}. The list tolerates {tolerate}.",
      "共 {count} 项，失败 {failed} 项，最多允许 {tolerate} 项。",
    ],
    remedy: ['Run those items again with "errandry workflow retry".', "可用“errandry workflow retry”只重跑失败的项。"],
  },
  condition_invalid: {
    message: ["The condition is not valid CEL: {detail}", "条件不是有效的 CEL 表达式：{detail}"],
    remedy: [
      'Write it like steps.risk.level == "high", with straight quotes. A name that is not plain letters, digits and _ goes in brackets: steps["my-step"].',
      '请写成 steps.risk.level == "high" 这样，并使用半角引号。含中文或连字符的名称要放在方括号里：steps["风险"]。',
    ],
  },
  condition_has_braces: {
    message: ["A condition takes no dollar sign and braces.", "条件中不需要 $ 和花括号。"],
    remedy: ['Write it like steps.risk.level == "high".', '请写成 steps.risk.level == "high" 这样。'],
  },
  condition_unquoted: {
    message: [
      "YAML reads the start of this condition as a mark of its own.",
      "YAML 会把这个条件的开头当作自己的标记。",
    ],
    remedy: ["Put the whole condition in single quotes.", "请用半角单引号把整个条件括起来。"],
  },
  condition_too_rich: {
    message: [
      "A condition may have {most} additions, and may call only: {functions}.",
      "条件中最多有 {most} 个加号，且只能调用：{functions}。",
    ],
    remedy: ["Have an earlier step work the value out.", "请让前面的步骤先算出这个值。"],
  },
  condition_unnamed: {
    message: ['The condition uses "{name}" without saying which.', "条件使用了“{name}”，但没有指明是哪一个。"],
    remedy: ['Write {name}.NAME or {name}["NAME"].', '请写成 {name}.NAME 或 {name}["NAME"]。'],
  },
  condition_not_boolean: {
    message: [
      "The condition gives a value of type {type}, not true or false.",
      "条件的结果是 {type} 类型，而不是 true 或 false。",
    ],
    remedy: [
      'Compare it with something, as in steps.approve == "yes".',
      '请把它与某个值比较，例如 steps.approve == "yes"。',
    ],
  },
  condition_failed: {
    message: ["The condition could not be decided: {detail}", "无法判断条件：{detail}"],
    remedy: [
      'Guard a field that may be absent with has(steps.ID.FIELD), or give the step a result with "errandry workflow complete".',
      "可能缺失的字段请先用 has(steps.ID.FIELD) 判断，或用“errandry workflow complete”手动填入该步骤的结果。",
    ],
  },
  condition_too_slow: {
    message: ["The condition took too long to decide.", "判断条件耗时过长。"],
    remedy: ["Simplify its patterns and its loops.", "请简化其中的正则表达式和循环。"],
  },
  files_from_unclear: {
    message: [
      '"run" here means the run\'s own files, but a step has that id too.',
      "此处的“run”指这次运行自带的文件，但有个步骤也叫这个名字。",
    ],
    remedy: ["Give that step another id.", "请给那个步骤换一个 ID。"],
  },
  run_files_unused: {
    message: ["No step takes the files that were given.", "没有任何步骤使用所给的文件。"],
    remedy: ['Add "filesFrom: [run]" to the steps that need them.', "请给需要这些文件的步骤加上“filesFrom: [run]”。"],
  },
  run_files_missing: {
    message: [
      "This step takes the run's files, and the run was given none.",
      "该步骤要使用这次运行自带的文件，但没有提供任何文件。",
    ],
    remedy: [
      "It runs without them. To give it any, attach them to the run, as --file does.",
      "它将在没有文件的情况下执行。如需提供，请在启动时附上文件（命令行用 --file）。",
    ],
  },
  question_field_stray: {
    message: [
      'A step with "ask" goes to a person, and takes no "{field}".',
      "带“ask”的步骤是向人提问，不能有“{field}”。",
    ],
    remedy: ["Take it out, or make the question a step of its own.", "请删去它，或把提问单独作为一个步骤。"],
  },
  question_to_invalid: {
    message: ["A question goes to the owner or to the customer.", "问题只能提给主人或客户。"],
    remedy: ['Write "to: owner" or "to: customer".', "请写“to: owner”或“to: customer”。"],
  },
  default_too_late: {
    message: [
      "The run's deadline would pass before the default answer is used.",
      "还没用上默认答案，整次运行就已到截止时间。",
    ],
    remedy: ["Shorten this timeout, or lengthen the deadline.", "请缩短这个 timeout，或延长 deadline。"],
  },
  answer_not_a_choice: {
    message: ["The answer is not one of the choices: {choices}.", "答案不在可选范围内：{choices}。"],
    remedy: ["Give one of those.", "请从中选一个。"],
  },
  question_unanswered: {
    message: ["Nobody answered its question in time.", "没有人按时回答它的问题。"],
    remedy: ['Have it asked again with "errandry workflow retry".', "可用“errandry workflow retry”再问一次。"],
  },
  step_not_asking: {
    message: ["No such question is waiting for your answer.", "没有等待你回答的相应问题。"],
    remedy: SEE_RUN,
  },
  question_replaced: {
    message: ["The step has asked anew since that question was shown.", "看到那个问题之后，该步骤已重新提问。"],
    remedy: SEE_RUN,
  },
  questions_several: {
    message: ["Several steps are asking: {steps}.", "有多个步骤在提问：{steps}。"],
    remedy: ["Name the one that you answer.", "请指明要回答哪一个。"],
  },
  run_source_missing: {
    message: ["The file that this run was read from was not kept.", "这次运行所用的文件没有保存下来。"],
    remedy: ["Start a new run with the right parameters.", "请用正确的参数重新启动一次运行。"],
  },
  run_moved_on: {
    message: ["The run's parameters were changed meanwhile.", "这次运行的参数在此期间已被修改。"],
    remedy: SEE_RUN,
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
