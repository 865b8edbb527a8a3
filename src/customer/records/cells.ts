// What a cell of a table looks like, in English and Chinese: a figure, a unit, the label of a total, the start of a note.

/** No label, unit or figure is longer. */
const MAX_SHORT_LENGTH = 60;

/** A number or a date, in any of the ways that people write them. */
const FIGURE = /^[-+−($¥￥€£\s]{0,3}[.,]?[\d０-９][\d０-９\s.,:/'’年月日TZ+-]*(?:[eE][-+]?\d+)?[%$€£元)-]?$/;
const DATE =
  /^(?:(?:1[89]|20)\d\d(?:(?:[01]\d(?:[0-3]\d)?)?$|[-/.年]\d)|\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?[/:]\d|\d+[年月])/;
/** What stands where a value is missing, as an error or a formula that was not calculated does. */
const PLACEHOLDER =
  /^(?:[-–—－/\\?？.…*x]*|n[./]?a\.?|nan|null|none|nil|-?inf(?:inity)?|tb[acd]|unknown|missing|pending|not \w+|[#=].+|无|暂无|未知|不详|待定|空|缺|缺失|缺考|不适用|面议)$/i;

const MEASURES = [
  "[kmcµμn]?[gm]|[km]?(?:l|s|w|wh|v|a|j|n|pa|hz)|hpa|[kmgt]i?b|[kmcd]?m[23²³]|t|tonnes?|tons?|lbs?|oz|in|ft|yd|mi|mph|ha",
  "bar|psi|mmhg|bpm|rpm|ppm|db|mol|kcal|°[cf]?|deg ?[cf]?|[℃℉%‰$€£¥￥#]|h|hrs?|d|yrs?|secs?|mins?|pcs?|ea|each|units?|count|percent",
  "(?:second|minute|hour|day|week|month|year|piece|item|(?:kilo)?gram|met(?:er|re)|lit(?:er|re)|dollar|euro)s?",
  "usd|eur|gbp|cny|rmb|jpy|hkd|chf|cad|aud|inr|yuan|thousands?|millions?|billions?|bn|mn|k|'?000s?|y{2,4}-mm-dd",
  "[十百千万亿]{0,2}(?:[美欧港日]?元|人次?|[个件台套只箱张份次户家辆条瓶包吨克斤米升度岁年月日天秒]|公[斤里顷]|[毫厘][米升克]|[平立]方米|小时|分钟?|瓦时?)|[万亿]",
].join("|");
const MEASURE = new RegExp(`^(?:${MEASURES})$`, "i");
const BRACKETED = /^[([（【].*[)\]）】]$/;
const UNITS_LABEL = /^[([（]?(?:units?|(?:计量)?单位)[)\]）:：]?$/i;

/** Only the commonest: it is a sign that a row is a header, and a header need not have one. */
const COLUMN_NAME = new RegExp(
  [
    "^(?:(?:first|last|full|user)?[ _]?name|id|sku|key|code|field|type|label|title|description|value|item|product|metric",
    "customer|company|department|role|category|status|e-?mail|phone|address|city|town|region|country|date|age|size",
    "qty|quantity|amount|price|score|string|text|int|integer|number|float",
    ".{0,4}(?:名称|编号|日期)|姓名|品名|序号|工号|学号|代码|字段|类型|类别|项目|指标|客户|公司|部门|职[务位]|状态|性别|年龄",
    "邮箱|电话|手机号?|地址|城市|地区|国家|尺码|数量|金额|单价|价格|成绩)$",
  ].join("|"),
  "i",
);
const SERIAL = /^(?:序\s*[号號]|#|s\.? ?no\.?)$/i;
const FIELD = /^[^:：\d]{1,16}(?:：|:(?: |$))/;
const RULE = /^:?[-=_─━—]{3,}:?$/;

const SUMS_EN = "(?:grand |sub[- ]?)?total[es]?|sum|summe|gesamt";
const SUMS_ZH = "(?:本页|本月|本年)?(?:[合总總小共累]\\s*[计計]|总和|汇总|总合计)";
/** A firm, a person, a grade or a measure may be called so. */
const NAMES = "total|sum|average|mean|median|overall|总(?:金?额|[数量价])";
const TOTAL = new RegExp(
  `^(?:${SUMS_EN}|${SUMS_ZH}|${NAMES}|平均[值数分]?|最[高低]分)\\s*(?:[(（].*[)）])?\\s*[:：]?$`,
  "i",
);
const WITH_TOTAL = new RegExp(`\\b(?:${SUMS_EN})\\b|${SUMS_ZH}`, "i");
const ALSO_A_NAME = new RegExp(`^(?:${NAMES})$`, "i");

const NOTE = new RegExp(
  [
    "^(?:(?:foot)?notes?|remarks?|(?:data )?sources?|legend|disclaimer)\\s*\\d?\\s*[:：]",
    `^(?:${SUMS_EN}|${SUMS_ZH})[^:：]{0,20}[:：]\\s*\\S`,
    "^(?:generated|exported|printed|prepared|created|(?:last )?updated)(?::| (?:by|on|at|from)\\b| \\d)",
    "^(?:[备附]?注释?|備註|说明|(?:数据|资料)?来源|单位|(?:制表|填表|填报|审核|导出|打印|统计)(?:人|时间|日期)?)\\s*\\d?\\s*[:：]",
    "^(?:[*※©]|# |```$|page \\d|第\\s*\\d+\\s*页|共\\s*\\d+\\s*[条行页人项]|以下空白|\\(?\\d+ (?:rows?|records?)\\b|end of (?:report|file|data))",
  ].join("|"),
  "i",
);

const matches = (pattern: RegExp, cell: string): boolean =>
  cell.length <= MAX_SHORT_LENGTH && pattern.test(cell.trim());

export const isFilled = (cell: string): boolean => cell.trim() !== "";
export const isFigure = (cell: string): boolean => matches(FIGURE, cell);
export const isDate = (cell: string): boolean => matches(DATE, cell);
/** An empty cell is one too. */
export const isPlaceholder = (cell: string): boolean => matches(PLACEHOLDER, cell);
export const isWord = (cell: string): boolean => !isFigure(cell) && !isPlaceholder(cell);
export const isColumnName = (cell: string): boolean => matches(COLUMN_NAME, cell);
/** The name of a column that only numbers the rows. */
export const isSerialName = (cell: string): boolean => matches(SERIAL, cell);
/** The label of the row that numbers the columns of a Chinese official form. */
export const isNumberingLabel = (cell: string): boolean => cell.trim() === "栏次";
/** Such as "Date:" or "经办人：赵六". */
export const isField = (cell: string): boolean => matches(FIELD, cell);
/** A line that is drawn with dashes. */
export const isRule = (cell: string): boolean => RULE.test(cell.trim());
export const isUnitsLabel = (cell: string): boolean => matches(UNITS_LABEL, cell);

/** Such as kg, EUR/h, 万元, or anything in brackets but a figure. */
export function isUnit(cell: string): boolean {
  if (cell.length > MAX_SHORT_LENGTH || isFigure(cell)) return false;
  const parts = cell
    .trim()
    .replace(/^in /i, "")
    .split(/\s*[/·]\s*| per | /);
  return matches(BRACKETED, cell) || parts.every((part) => MEASURE.test(part));
}

/** How surely a cell labels a total: 合计 does, Total may be a name, and "East total" only has the word. */
export function totalLabel(cell: string): "sure" | "name" | "part" | null {
  if (matches(TOTAL, cell)) return matches(ALSO_A_NAME, cell) ? "name" : "sure";
  return matches(WITH_TOTAL, cell) ? "part" : null;
}

export const opensNote = (cell: string): boolean => NOTE.test(cell.trimStart().slice(0, MAX_SHORT_LENGTH));

/** More like a sentence than a name or an id. */
export function isProse(cell: string): boolean {
  return cell.length > MAX_SHORT_LENGTH || /[：。，]|: |(?:\S+\s+){4}\S|(?:\S+\s+){2}\S+[.!]$/.test(cell.trim());
}
