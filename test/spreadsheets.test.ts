import { readFileSync } from "node:fs";
import { ZipArchive } from "@borgar/zip";
import { expect, test } from "vitest";
import { openDataFile } from "../src/api/customers/data-file.js";
import { DEFAULT_JSON_LIMITS } from "../src/base/json/json.js";
import { sheetLines } from "../src/file/sheets.js";
import { textsOf } from "../src/file/text.js";
import { ADMIN, served } from "./support/admin.js";
import { postOffice } from "./support/post.js";
import { scratch } from "./support/scratch.js";

const fixture = (name) => readFileSync(`test/fixtures/sheets/${name}`);

async function read(file, options = {}) {
  const { records: each, ...reading } = await openDataFile({ home: scratch() }, file, options, DEFAULT_JSON_LIMITS);
  const records = [];
  for await (const record of each) records.push(record);
  return { ...reading, records };
}

/** A fixture with one part changed. */
async function edited(name, part, change) {
  const zip = new ZipArchive(new Uint8Array(fixture(name)).buffer);
  await zip.write(part, change(await zip.readText(part)));
  return Buffer.from(zip.toArrayBuffer());
}

test.each([
  ["openpyxl.xlsx", "values"],
  ["libreoffice.xlsx", "1"],
  ["xlsxwriter.xlsx", undefined],
])("each kind of value in %s is read as what it means, unrounded", async (name, sheet) => {
  const { records, ...reading } = await read(fixture(name), { sheet });
  expect(reading).toMatchObject({ format: "xlsx", sheet: "Values", columns: ["kind", "value"], skipped: [] });
  expect(Object.fromEntries(records.map(({ kind, value }) => [kind, value]))).toEqual({
    date: "2026-03-01",
    "Chinese date": "2026-03-01",
    moment: "2026-03-01 09:30:15",
    time: "09:30:00",
    duration: "36:00:00",
    percent: "7.25%",
    money: "1234.5",
    rounded: "2.345",
    noise: "0.3",
    postcode: "00501",
    code: "007",
    "long id": "110101199003071234",
    phone: "861380013800012",
    large: "6.02e+23",
    yes: "TRUE",
    lines: "杭州\nLyon & <Nice>",
  });
});

test("a report with a title, units, merged cells, formulas, totals and a note gives its records alone", async () => {
  expect(await read(fixture("libreoffice.xlsx"), { sheet: "订单" })).toMatchObject({
    records: [
      { 地区: "华东", 产品: "泵", 数量: "2", 金额: "3" },
      { 地区: "华东", 产品: "阀", 数量: "3", 金额: "4.5" },
      { 地区: "华北", 产品: "泵", 数量: "4", 金额: "6" },
    ],
    skipped: ["2026 年订单汇总表", "台 万元", "合计 9 13.5", "注：金额不含税。"],
    skippedLines: [1, 4, 9, 11],
  });
});

test("a formula that was never calculated does no harm in a row of totals", async () => {
  const { records, skippedLines } = await read(fixture("openpyxl.xlsx"), { sheet: "Totals" });
  expect([records, skippedLines]).toEqual([[{ item: "pump", town: "Ely", count: "2" }], [3]]);
});

test.each([
  ["openpyxl.xlsx", "订单", "formula_has_no_value", "D5"],
  ["xlsxwriter.xlsx", "Formulas", "formula_has_no_value", "A2"],
  ["libreoffice.xlsx", "Ids", "cell_lost_digits", "B2"],
  ["openpyxl.xlsx", undefined, "sheet_unclear", '"Values", "订单", "Ids", "Totals".'],
  ["old.xls", undefined, "workbook_is_xls", ".xls"],
  ["encrypted.xlsx", undefined, "workbook_encrypted", "password"],
  ["make.py", "Values", "file_has_no_sheets", ".xlsx"],
])("%s with the sheet %s is refused as %s", async (name, sheet, code, named) => {
  await expect(read(fixture(name), { sheet })).rejects.toMatchObject({ code, message: expect.stringContaining(named) });
});

const SHEET = "xl/worksheets/sheet1.xml";

test.each([
  ["sheet_unknown", () => fixture("openpyxl.xlsx"), "5"],
  [
    "sheets_hidden",
    () =>
      edited("xlsxwriter.xlsx", "xl/workbook.xml", (xml) =>
        xml.replace(/name="(Values|Read me)"/g, '$& state="hidden"'),
      ),
    null,
  ],
  ["file_is_workbook", () => readFileSync("test/fixtures/files/contract.docx"), null],
  ["workbook_damaged", () => fixture("openpyxl.xlsx").subarray(0, 3000), null],
  ["workbook_too_large", () => edited("xlsxwriter.xlsx", SHEET, (xml) => xml + " ".repeat(31_000_000)), null],
])("the reader tells of %s", async (code, make, sheet) => {
  expect(JSON.parse(await sheetLines(await make(), sheet))).toMatchObject({ problem: { code } });
});

test("a node loads a hidden sheet that is named, and keeps it when the next workbook is refused", async () => {
  const { alice } = await postOffice().pair();
  const put = (sheet) => alice.node.data.put("costs", new Blob([fixture("openpyxl.xlsx")]), { public: true, sheet });
  expect(await put("Costs")).toMatchObject({
    records: 1,
    sheet: "Costs",
    otherSheets: ["Values", "订单", "Ids", "Totals"],
    firstRecord: { item: "secret", cost: "1" },
  });
  await expect(put("订单")).rejects.toMatchObject({ code: "formula_has_no_value" });
  expect(await alice.node.data.list()).toMatchObject([{ records: 1 }]);
});

test("the text of a workbook has each sheet that shows, whole", async () => {
  const [{ text }] = await textsOf([{ name: "orders", bytes: fixture("libreoffice.xlsx") }]);
  expect(text).toContain("# Values\nkind,value\ndate,2026-03-01\n");
  expect(text).toContain("# 订单\n2026 年订单汇总表\n\n地区,产品,数量,金额\n,,台,万元\n华东,泵,2,3\n华东,阀,3,4.5\n");
  expect(text).toContain("合计,,9,13.5");
  expect(text).not.toContain("secret");
});

test("the admin API takes a workbook with its options, and tells a customer what is wrong with its own", async () => {
  const host = await served("Platform");
  await host.node.customers.add("acme");
  const { headers } = await host.as({ customer: "acme" });
  const put = async (query) =>
    (
      await fetch(`${host.url}${ADMIN}/data/orders?${query}`, {
        method: "PUT",
        headers,
        body: fixture("libreoffice.xlsx"),
      })
    ).json();
  expect(await put("sheet=2&skipLines=6&keepLines=9")).toMatchObject({
    records: 3,
    sheet: "订单",
    skippedLines: [1, 4, 11],
  });
  expect((await put("")).error).toMatchObject({ code: "sheet_unclear", message: expect.stringContaining("订单") });
});
