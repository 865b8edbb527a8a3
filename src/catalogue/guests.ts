// What the two example guests say. They answer in the language of what they are asked.

export const guestWords = {
  comma: [", ", "、"],
  usualAreas: ["technology,business model,customers", "技术路线,商业模式,客户群体"],
  quoted: ["{text} ({source})", "{text}（《{source}》）"],
  searched: [
    '{found} of {count} documents are about "{topic}".',
    "共检索 {count} 份资料，其中 {found} 份与“{topic}”相关。",
  ],
  unread: ["These gave no text: {names}.", "以下资料未能读取：{names}。"],
  trend: ['"{phrase}" comes up in {count} sources ({who}).', "“{phrase}”出现在 {count} 个来源中（{who}）。"],
  standApart: ["Stand apart where {who} is weak: {text}", "针对{who}的短板做差异化：{text}"],
  testFirst: ["Test this opportunity first: {text}", "优先验证这一机会：{text}"],
  prepare: ["Prepare for this threat: {text}", "为这一威胁准备对策：{text}"],
  invest: ["Follow the shift in {who}: {text}", "跟进{who}的变化：{text}"],
  weighed: ["Statements for it: {for}. Against: {against}.", "有 {for} 条依据支持，{against} 条提示风险。"],
  rivalry: ["Rivalry", "同业竞争"],
  entrants: ["New entrants", "新进入者"],
  buyers: ["Buyers' power", "客户议价能力"],
  suppliers: ["Suppliers' power", "供应商议价能力"],
  substitutes: ["Substitutes", "替代品"],
  atRisk: ["Competitors that show a sign of trouble: {count} of {all}.", "{all} 家竞品中，有 {count} 家出现风险信号。"],
  signals: ["Signs of trouble", "风险信号数量"],
  report: ["Report", "报告"],
  sources: ["Sources", "来源"],
  byModel: [
    "Written by the model {model} from the sources' sentences. Statements that cited none of them were dropped.",
    "由模型 {model} 根据资料原句撰写，未引用任何资料的陈述已被剔除。",
  ],
  modelFailed: ["The model gave no usable answer.", "模型没有给出可用的回答。"],
  bySearch: [
    "No model was used. A document counts if it has 60% of the topic's terms, and up to five of its sentences are quoted.",
    "未使用模型。包含主题 60% 以上词项的资料视为相关，每份最多摘录五句原文。",
  ],
  byMention: [
    "No model was used. These are the sentences about each name, newest first.",
    "未使用模型。以上是提到各竞品的原句，按时间从新到旧排列。",
  ],
  byPhrases: [
    "No model was used. A trend is a phrase that two or more sources share, and a signal is a sentence with a cue word of risk or of growth.",
    "未使用模型。两个以上来源共用的短语视为趋势；含有风险或增长提示词的句子视为信号。",
  ],
  bySwot: [
    "No model was used. Cue words sort the sentences into SWOT and the five forces. Rivals' weaknesses give the positioning, opportunities and threats the short term, and the most shared trends the medium term.",
    "未使用模型。按提示词把句子归入 SWOT 和竞争五力：由竞品的劣势得出定位，由机会与威胁得出短期行动，由来源最多的趋势得出中期方向。",
  ],
  bySignals: [
    "No model was used. A sign of trouble is a sentence with a cue word of risk, and the risk is high if a quarter of the competitors show one.",
    "未使用模型。含风险提示词的句子视为风险信号；四分之一以上的竞品出现信号时，判为高风险。",
  ],
  byWeighing: [
    "No model was used. Options are ranked by the statements that have half their terms, less those with a cue word of risk.",
    "未使用模型。按包含该选项半数词项的陈述条数排序，含风险提示词的记为反对。",
  ],
  bySupport: [
    "No model was used. Statements are ranked by how many sources they have.",
    "未使用模型。按每条陈述的来源数量排序。",
  ],
  byOrder: [
    "No model was used. The statements stand in their given order, with numbered sources.",
    "未使用模型。各条陈述按原顺序排列，并标注来源编号。",
  ],
} as const;
