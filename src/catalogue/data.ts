// What the commands say about customers' data.

export const dataHelp = {
  data: ["records that guests may read while they work", "外部智能体执行任务时可读取的数据"],
  dataPut: [
    "make or replace a collection from a JSON, JSON Lines, CSV or .xlsx file",
    "用 JSON、JSON Lines、CSV 或 .xlsx 文件创建或替换数据集",
  ],
  dataCustomer: ["this customer's private data", "该客户的私有数据"],
  dataPublic: ["data that every guest may read", "所有外部智能体都可读取的公共数据"],
  dataSheet: [
    "the workbook's sheet, by name or number (default: the only one with a table)",
    "工作表的名称或序号（默认为唯一含有表格的工作表）",
  ],
  dataEncoding: [
    "the file's encoding (default: UTF-8 or GBK, whichever it is)",
    "文件编码（默认自动识别 UTF-8 或 GBK）",
  ],
  dataDelimiter: [
    "the character between CSV cells, or tab (default: found from the file)",
    "CSV 的分隔符，制表符写 tab（默认自动识别）",
  ],
  dataHeaderLine: [
    "the line or row that names the columns (default: the first below any title)",
    "表头所在的行（默认为标题之后的第一行）",
  ],
  dataSkipLines: ["lines or rows that are no records, such as 2,40-42", "不是记录的行，例如 2,40-42"],
  dataKeepLines: [
    "lines or rows that are records, whatever they look like; 1- means all",
    "无论形式如何都算作记录的行；1- 表示全部",
  ],
  dataList: ["list collections", "列出数据集"],
  dataRemove: ["delete a collection", "删除数据集"],
} as const;

export const dataScreens = {
  collection: ["Collection", "数据集"],
  records: ["Records", "记录数"],
  public: ["(public)", "（公共）"],
  sheet: ["Sheet", "工作表"],
  otherSheets: ["Sheets not read", "未读取的工作表"],
  encodingSample: ["Text read as", "文字示例"],
  checkEncoding: ["{words} (if garbled, load again with --encoding)", "{words}（如为乱码，请加 --encoding 重新载入）"],
  skippedLine: ["Skipped line {line}", "已跳过第 {line} 行"],
  moreSkipped: ["and {count} more, which --json lists", "另有 {count} 行，可用 --json 查看"],
  firstRecord: ["First record", "第一条记录"],
  noCollections: [
    'No collections. Load one with "errandry data put NAME FILE --customer C".',
    "还没有数据集。可用“errandry data put 名称 文件 --customer 客户”载入。",
  ],
} as const;
