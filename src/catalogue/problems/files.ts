// The files of a task or a result.

import { NOTHING } from "./remedies.js";

export const fileProblems = {
  files_too_large: {
    message: ["The files are larger than {limit} bytes together.", "文件合计超过了 {limit} 字节。"],
    remedy: [
      'Send fewer or smaller files, or have both sides raise maxFileBytes with "errandry config set".',
      "请减少或压缩文件，或由双方用“errandry config set”提高 maxFileBytes。",
    ],
  },
  files_too_many: {
    message: ["There are more than {limit} files.", "文件超过了 {limit} 个。"],
    remedy: ["Put them in one archive.", "请把它们打成一个压缩包。"],
  },
  file_text_needed: {
    message: ["The peer takes only the text of files.", "对方只接收文件中的文字。"],
    remedy: NOTHING,
  },
  file_has_no_text: {
    message: [
      "{peer} takes only the text of files, and none can be read from {name}.",
      "{peer} 只接收文件中的文字，而 {name} 中读不出文字。",
    ],
    remedy: [
      "Send a text, .docx, .xlsx or PDF file that is no scan and has no password, or leave it out.",
      "请改用文本、.docx、.xlsx 或 PDF 文件（不能是扫描件或带密码），或不附带该文件。",
    ],
  },
  file_outside_scratch: {
    message: [
      "The runner named {path}, which is no file in its working folder.",
      "执行器指定的 {path} 不是其工作目录中的文件。",
    ],
    remedy: [
      "Have it write its files into the folder out, or give their content in its answer.",
      "请让它把文件写入 out 目录，或在回答中直接给出内容。",
    ],
  },
} as const;
