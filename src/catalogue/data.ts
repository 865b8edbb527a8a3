// What the commands say about customers' data.

export const dataHelp = {
  data: ["records that guests may read while they work", "外部智能体执行任务时可读取的数据"],
  dataPut: [
    "make or replace a collection from a JSON, JSON Lines or CSV file",
    "用 JSON、JSON Lines 或 CSV 文件创建或替换数据集",
  ],
  dataCustomer: ["this customer's private data", "该客户的私有数据"],
  dataPublic: ["data that every guest may read", "所有外部智能体都可读取的公共数据"],
  dataEncoding: [
    "the file's encoding (default: UTF-8 or GBK, whichever it is)",
    "文件编码（默认自动识别 UTF-8 或 GBK）",
  ],
  dataDelimiter: [
    "the character between CSV cells, or tab (default: found from the file)",
    "CSV 的分隔符，制表符写 tab（默认自动识别）",
  ],
  dataHeaderLine: [
    "the CSV line that names the columns (default: the first below any title)",
    "CSV 表头所在的行（默认为标题之后的第一行）",
  ],
  dataList: ["list collections", "列出数据集"],
  dataRemove: ["delete a collection", "删除数据集"],
} as const;

export const dataScreens = {
  collection: ["Collection", "数据集"],
  records: ["Records", "记录数"],
  public: ["(public)", "（公共）"],
  skippedLines: ["Skipped above the header", "表头之前已跳过"],
  firstRecord: ["First record", "第一条记录"],
  noCollections: [
    'No collections. Load one with "errandry data put NAME FILE --customer C".',
    "还没有数据集。可用“errandry data put 名称 文件 --customer 客户”载入。",
  ],
} as const;
