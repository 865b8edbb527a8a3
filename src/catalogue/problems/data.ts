// Customers, their collections, and the files that fill them.

const SKIP_OR_KEEP = [
  "If it is no record, give --skip-lines {line}. If it is one, give --keep-lines {line}.",
  "如果它不是记录，请加 --skip-lines {line}；如果是记录，请加 --keep-lines {line}。",
] as const;

export const dataProblems = {
  customer_unknown: {
    message: ['No such customer: "{id}".', "没有这个客户：“{id}”。"],
    remedy: [
      'See "errandry customer list", or add it with "errandry customer add {id}".',
      "请用“errandry customer list”查看，或用“errandry customer add {id}”添加。",
    ],
  },
  peer_not_bound: {
    message: ["{peer} is not bound to the customer {customer}.", "{peer} 没有绑定到客户 {customer}。"],
    remedy: [
      'If it may see their data, run "errandry customer bind {customer} {id}".',
      "如果允许它接触该客户的数据，请运行“errandry customer bind {customer} {id}”。",
    ],
  },
  customer_mail_not_allowed: {
    message: [
      "A customer's task would go to {peer} by mail that others can read.",
      "客户的任务将通过他人可读的邮件发给 {peer}。",
    ],
    remedy: [
      'To allow that, run "errandry peer set {id} --allow-customer-mail".',
      "如要允许，请运行“errandry peer set {id} --allow-customer-mail”。",
    ],
  },
  task_of_other_customer: {
    message: ['The task "{id}" does not have the same customer as this one.', "任务“{id}”与本任务不属于同一客户。"],
    remedy: ["Give the same --customer, or another task's id.", "请指定相同的 --customer，或换一个任务 ID。"],
  },
  data_access_denied: {
    message: ["This task gives no access to that customer's records.", "本任务无权访问该客户的数据。"],
    remedy: ["Read only the collections in the request's context.data.", "请只读取请求中 context.data 列出的数据集。"],
  },
  whose_unclear: {
    message: ["A collection is either one customer's or public.", "数据集要么属于某个客户，要么是公共的。"],
    remedy: ["Give --customer NAME or --public, and not both.", "请在 --customer 名称 和 --public 中选一个。"],
  },
  collection_unknown: {
    message: ['No such collection: "{name}".', "没有这个数据集：“{name}”。"],
    remedy: [
      "\"errandry data list\" has the operator's collections, and context.data a guest's.",
      "运营方可用“errandry data list”查看；外部智能体请看请求中的 context.data。",
    ],
  },
  collection_changed: {
    message: ["The collection has been replaced since the first page.", "读取第一页之后，该数据集已被替换。"],
    remedy: ["Start again without a cursor.", "请去掉 cursor，从头读取。"],
  },
  cursor_invalid: {
    message: ["The cursor is not one that this node gave out.", "cursor 不是本节点给出的。"],
    remedy: ['Use what "next" gave, as it stands.', "请原样使用 next 给出的值。"],
  },
  data_too_large: {
    message: ["The file is larger than {limit} bytes.", "文件超过了 {limit} 字节。"],
    remedy: [
      'Split it into several collections, or run "errandry config set maxDataBytes N".',
      "请拆分为多个数据集，或运行“errandry config set maxDataBytes N”。",
    ],
  },
  data_unreadable: {
    message: ["The file cannot be read: {detail}", "无法读取文件：{detail}"],
    remedy: [
      "Check that you may read it, and that nothing changes it while it is loaded.",
      "请确认你有权读取它，且载入期间没有程序改动它。",
    ],
  },
  data_load_ended: {
    message: [
      "The collection was removed while it was being loaded, or the load stood still for an hour.",
      "数据集在载入期间被删除，或载入已停顿一小时。",
    ],
    remedy: ["Load the file again.", "请重新载入该文件。"],
  },
  record_too_large: {
    message: [
      "The record that starts on line {line} is larger than {limit} bytes.",
      "从第 {line} 行开始的记录超过了 {limit} 字节。",
    ],
    remedy: [
      "Close any quote or bracket that is open there. If one object holds all the records, load their list alone.",
      "请补全该处未闭合的引号或括号。如果所有记录都在一个对象里，请只载入记录列表。",
    ],
  },
  records_too_large: {
    message: [
      "With the names of the columns in each, the records would be larger than {limit} bytes.",
      "每条记录都带上列名后，合计将超过 {limit} 字节。",
    ],
    remedy: [
      'Shorten the names, drop empty columns, or run "errandry config set maxDataBytes N".',
      "请缩短列名、删去空列，或运行“errandry config set maxDataBytes N”。",
    ],
  },
  csv_too_wide: {
    message: ["The header on line {line} has more than {limit} columns.", "第 {line} 行的表头超过了 {limit} 列。"],
    remedy: ["Put each record on a line of its own, below a header.", "请在表头之下每行写一条记录。"],
  },
  file_is_workbook: {
    message: [
      "The file is an archive, or a document other than .xlsx, such as .ods or .xlsb.",
      "这是压缩包，或 .ods、.xlsb 等非 .xlsx 格式的文档。",
    ],
    remedy: [
      "Unpack it, or save the sheet as .xlsx or CSV, and load that.",
      "请先解压，或把工作表另存为 .xlsx 或 CSV 后再载入。",
    ],
  },
  file_is_markup: {
    message: ["The file is HTML or XML, whatever its name says.", "无论扩展名是什么，该文件实际是 HTML 或 XML。"],
    remedy: ["Open it in a spreadsheet, and save it as .xlsx or CSV.", "请用表格软件打开，另存为 .xlsx 或 CSV。"],
  },
  file_has_no_sheets: {
    message: ["A sheet was named, but the file is not an .xlsx workbook.", "指定了工作表，但该文件不是 .xlsx 工作簿。"],
    remedy: ["Leave out --sheet, or load the workbook itself.", "请去掉 --sheet，或改为载入工作簿本身。"],
  },
  workbook_is_xls: {
    message: ["The file is in an old Office format, such as .xls.", "该文件是 .xls 等旧版 Office 格式。"],
    remedy: ["Save it as .xlsx or CSV, and load that.", "请另存为 .xlsx 或 CSV 后再载入。"],
  },
  workbook_encrypted: {
    message: ["The workbook is encrypted with a password.", "该工作簿已用密码加密。"],
    remedy: ["Save a copy with no password, and load that.", "请另存一份不带密码的副本后再载入。"],
  },
  workbook_damaged: {
    message: ["The workbook is damaged, or was cut short: {detail}", "工作簿已损坏或不完整：{detail}"],
    remedy: [
      "Get the file again, or open it in a spreadsheet and save it anew.",
      "请重新获取该文件，或用表格软件打开后重新保存。",
    ],
  },
  workbook_too_large: {
    message: [
      "The workbook is too large: it unpacks to more than {limit} bytes, or takes too much memory or time to read.",
      "工作簿过大：解压后超过 {limit} 字节，或读取所需的内存、时间过多。",
    ],
    remedy: [
      "Save the sheet as CSV, which may be far larger, and load that.",
      "请把工作表另存为 CSV 后再载入，CSV 的上限要大得多。",
    ],
  },
  sheet_unclear: {
    message: ["The workbook has several sheets in use: {sheets}.", "工作簿中有多个工作表含有内容：{sheets}。"],
    remedy: ["Name one with --sheet.", "请用 --sheet 指定其中一个。"],
  },
  sheets_hidden: {
    message: ["Only hidden sheets have anything in them: {sheets}.", "只有隐藏的工作表含有内容：{sheets}。"],
    remedy: ["To load one of those, name it with --sheet.", "如要载入，请用 --sheet 指定其名称。"],
  },
  sheet_unknown: {
    message: [
      'The workbook has no sheet "{name}". It has {sheets}.',
      "工作簿中没有工作表“{name}”，现有的是 {sheets}。",
    ],
    remedy: ["Give one of those names to --sheet.", "请用 --sheet 指定其中一个名称。"],
  },
  formula_has_no_value: {
    message: [
      "The formula in cell {cell} was saved without being calculated.",
      "单元格 {cell} 的公式保存时尚未计算，没有结果。",
    ],
    remedy: [
      "Open the workbook in a spreadsheet, recalculate it and save it, or have its program write values.",
      "请用表格软件打开工作簿，重新计算后保存；或让生成它的程序直接写入数值。",
    ],
  },
  cell_lost_digits: {
    message: [
      "Cell {cell} has the number {value}, of which a spreadsheet keeps only 15 digits.",
      "单元格 {cell} 是数字 {value}，而表格软件只保留前 15 位。",
    ],
    remedy: [
      "If it is an id, format the column as text and enter the ids again. If it is a quantity, give it a scientific format.",
      "如果是编号，请把该列设为文本格式后重新填入；如果是数量，请设为科学记数格式。",
    ],
  },
  header_may_be_record: {
    message: [
      'Line {line} looks like a record, so the table may have no header: "{text}".',
      "第 {line} 行像是一条记录，表格可能缺少表头：“{text}”。",
    ],
    remedy: [
      "Add a line that names the columns. If that line does name them, give --header-line {line}.",
      "请添加一行列名。如果该行就是表头，请加 --header-line {line}。",
    ],
  },
  row_may_be_heading: {
    message: [
      'Line {line} may be a row of units, a heading or another header, and no record: "{text}".',
      "第 {line} 行可能是单位行、小标题或另一个表头，而不是记录：“{text}”。",
    ],
    remedy: [
      "Give --skip-lines {line} to leave it out, --keep-lines {line} if it is a record, or --header-line {line} if it is the header.",
      "要略去它，请加 --skip-lines {line}；如果是记录，请加 --keep-lines {line}；如果是表头，请加 --header-line {line}。",
    ],
  },
  row_may_be_total: {
    message: [
      'Line {line} may be a row of totals, and no record: "{text}".',
      "第 {line} 行可能是合计行，而不是记录：“{text}”。",
    ],
    remedy: SKIP_OR_KEEP,
  },
  row_may_be_note: {
    message: [
      'Line {line} may be a note below the table, and no record: "{text}".',
      "第 {line} 行可能是表格下方的备注，而不是记录：“{text}”。",
    ],
    remedy: SKIP_OR_KEEP,
  },
  rows_skipped_too_many: {
    message: ["More than {limit} rows are titles, totals or notes.", "标题、合计或备注行超过了 {limit} 行。"],
    remedy: [
      "Take them out of the file, or give --keep-lines 1- to load every row below the header.",
      "请从文件中删去这些行，或加 --keep-lines 1- 载入表头之下的所有行。",
    ],
  },
  lines_invalid: {
    message: [
      "Lines are given as numbers and ranges, with commas between them.",
      "行号应写成数字或范围，并以逗号分隔。",
    ],
    remedy: ["Write them as 2,40-42, or as 40- for all from line 40 on.", "请写成 2,40-42；40- 表示从第 40 行到末尾。"],
  },
  lines_not_of_table: {
    message: ["Only a table's lines can be skipped, and the file is JSON.", "只有表格才能跳过行，而该文件是 JSON。"],
    remedy: [
      "Leave out --skip-lines, and take those records out of the file.",
      "请去掉 --skip-lines，并从文件中删去这些记录。",
    ],
  },
  file_has_no_records: {
    message: ["The file has no header with records below it.", "文件中没有表头及其下的记录。"],
    remedy: [
      'Check the file. To drop a collection, use "errandry data remove".',
      "请检查文件。要删除数据集，请用“errandry data remove”。",
    ],
  },
  encoding_unknown: {
    message: ['"{label}" is not an encoding.', "“{label}”不是有效的编码。"],
    remedy: [
      "Give a name such as utf-8, gbk, big5 or windows-1252.",
      "请填写 utf-8、gbk、big5 或 windows-1252 这样的名称。",
    ],
  },
  encoding_unclear: {
    message: ["The file's encoding is not clear, or the file is damaged.", "无法确定文件的编码，或文件已损坏。"],
    remedy: [
      "Save it as UTF-8, or name its encoding with --encoding, such as gbk, big5 or windows-1252.",
      "请另存为 UTF-8，或用 --encoding 指明编码，例如 gbk、big5 或 windows-1252。",
    ],
  },
  encoding_guessed: {
    message: [
      "It is neither UTF-8 nor clearly GBK, and may be {encoding}.",
      "它不是 UTF-8，也不像是 GBK，可能是 {encoding}。",
    ],
    remedy: [
      "If so, give --encoding {encoding}. Otherwise name the right one, such as gbk, or save the file as UTF-8.",
      "如果确实如此，请加 --encoding {encoding}；否则请指明正确的编码（如 gbk），或另存为 UTF-8。",
    ],
  },
  text_has_nul: {
    message: ["It has a NUL character, which no text has.", "文件中有 NUL 字符，正常文本不会有。"],
    remedy: [
      "If it is UTF-16 with no byte order mark, give --encoding utf-16le. Otherwise take the NULs out.",
      "如果是不带 BOM 的 UTF-16，请加 --encoding utf-16le；否则请删去这些字符。",
    ],
  },
  json_trailing_comma: {
    message: ["JSON allows no comma before a closing bracket.", "JSON 不允许在右括号前加逗号。"],
    remedy: ["Take out the last comma before that place.", "请删去该处之前的最后一个逗号。"],
  },
  record_invalid: {
    message: ["Record number {number} is not a JSON object.", "第 {number} 条记录不是 JSON 对象。"],
    remedy: ["Give an array of objects, or one object on each line.", "请提供对象数组，或每行一个对象。"],
  },
  records_unclear: {
    message: [
      'The file is one JSON object, with a list of objects in "{field}".',
      "文件是单个 JSON 对象，其中“{field}”是对象列表。",
    ],
    remedy: [
      "If that list holds the records, load it alone. If the whole is one record, put [ ] around it.",
      "如果该列表才是记录，请只载入它；如果整体是一条记录，请在外面加上 [ ]。",
    ],
  },
  delimiter_invalid: {
    message: ["A delimiter is one character, and no quote or line break.", "分隔符应是单个字符，且不能是引号或换行。"],
    remedy: ["Write it as --delimiter ';', or --delimiter tab.", "请写成 --delimiter ';' 或 --delimiter tab。"],
  },
  csv_delimiter_unclear: {
    message: ["Both {one} and {other} could be what parts the cells.", "{one} 和 {other} 都可能是分隔符。"],
    remedy: ["Say which with --delimiter.", "请用 --delimiter 指明。"],
  },
  csv_malformed: {
    message: ["The CSV cannot be read: {detail}", "无法读取 CSV：{detail}"],
    remedy: ["Close the quote, or save the file again from the spreadsheet.", "请补全引号，或从表格软件重新导出。"],
  },
  csv_column_twice: {
    message: [
      'The header on line {line} has the column "{name}" twice.',
      "第 {line} 行的表头中，“{name}”列出现了两次。",
    ],
    remedy: [
      "Rename one. If that line is not the header, name the right one with --header-line.",
      "请给其中一列改名。如果该行不是表头，请用 --header-line 指明。",
    ],
  },
  csv_column_unnamed: {
    message: [
      "Line {line} has a value in column {column}, which the header on line {header} does not name.",
      "第 {line} 行第 {column} 列有值，但第 {header} 行的表头没有这一列。",
    ],
    remedy: [
      "Name the column, or quote a value that holds the delimiter. If the header is elsewhere, give --header-line.",
      "请补上列名，或给含分隔符的值加引号。如果表头在别的行，请用 --header-line 指明。",
    ],
  },
  csv_row_short: {
    message: [
      "Line {line} has {found} of the {expected} cells that the header on line {header} names.",
      "第 {header} 行的表头有 {expected} 列，但第 {line} 行只有 {found} 列。",
    ],
    remedy: [
      "Complete the line, or give --skip-lines {line} if it is a note. If the header is elsewhere, give --header-line.",
      "请补全该行；如果只是备注，请加 --skip-lines {line}。如果表头在别的行，请用 --header-line 指明。",
    ],
  },
} as const;
