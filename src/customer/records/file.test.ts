import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_JSON_LIMITS } from "../../base/json/json.js";
import { readRecords } from "./file.js";

async function read(file, options = {}, limits = DEFAULT_JSON_LIMITS) {
  const { records: each, ...reading } = await readRecords(Buffer.from(file), options, limits);
  const records = [];
  for await (const record of each) records.push(record);
  return { ...reading, records };
}

const RECORDS = [
  { id: "007", city: "杭州", price: "1,50" },
  { id: "008", city: 'Lyon; "old" town', price: "" },
];
const CSV = 'id,city,price\n007,杭州,"1,50"\n008,"Lyon; ""old"" town",\n';
const SEMICOLONS = 'id;city;price\n007;杭州;1,50\n008;"Lyon; ""old"" town";\n';
const [head, tail] = CSV.split("杭州");

test.each([
  ["commas", CSV],
  ["semicolons and decimal commas", SEMICOLONS],
  ["tabs", 'id\tcity\tprice\n007\t杭州\t1,50\n008\tLyon; "old" town\t\n'],
  ["Excel's sep= line", `sep=;\r\n${SEMICOLONS}`],
  ["a BOM and CRLF", `\ufeff${CSV.replaceAll("\n", "\r\n")}`],
  ["old Mac line ends", CSV.replaceAll("\n", "\r")],
  ["a title", `Orders, 2026\n${SEMICOLONS}`],
  ["a title in brackets", `[Draft] Orders\n\n${CSV}`],
  ["padded titles and empty rows", `Orders,,\nFor the board,,\n,,\n${CSV.replace("\n008", "\n,,\n\n008")},,\n`],
  ["empty columns", ',id,city,price,\n,007,杭州,"1,50",\n,008,"Lyon; ""old"" town",,\n'],
  ["spaces around commas", 'id, city, price\n007, 杭州 , "1,50"\n008, "Lyon; ""old"" town",\n'],
  ["GBK", Buffer.concat([Buffer.from(head), Buffer.from("babcd6dd", "hex"), Buffer.from(tail)])],
  ["UTF-16", Buffer.from(`\ufeff${CSV}`, "utf16le")],
  ["a JSON array", JSON.stringify(RECORDS, null, 2)],
  ["a saved page", JSON.stringify({ records: RECORDS, next: null })],
  ["JSON Lines with a BOM and gaps", `\ufeff${RECORDS.map((record) => JSON.stringify(record)).join("\r\n\r\n")}\n`],
])("a file with %s gives the same records", async (_name, file) => {
  expect((await read(file)).records).toEqual(RECORDS);
});

test("what was skipped, and the encoding, are reported", async () => {
  expect(await read(`Orders;;\n${SEMICOLONS}`)).toMatchObject({
    format: "csv",
    encoding: "utf-8",
    skipped: ["Orders"],
    columns: ["id", "city", "price"],
  });
});

test.each([
  ["name\nAda\nBo\n", {}, [{ name: "Ada" }, { name: "Bo" }]],
  ["Staff\n\nname\nAda\n", {}, [{ name: "Ada" }]],
  ['note\n"one\ntwo"\n', {}, [{ note: "one\ntwo" }]],
  [
    "name,note\nAda,\nBo,\n",
    {},
    [
      { name: "Ada", note: "" },
      { name: "Bo", note: "" },
    ],
  ],
  ["Made by,Ada\nname,age\nBo,7\n", { headerLine: 2 }, [{ name: "Bo", age: "7" }]],
  [Buffer.from("name\nMüller\n", "latin1"), { encoding: "latin1" }, [{ name: "Müller" }]],
  ['{"records": [1], "name": "Ada"}', {}, [{ records: [1], name: "Ada" }]],
  [
    "name,note\nAda\nBo,x\n",
    {},
    [
      { name: "Ada", note: "" },
      { name: "Bo", note: "x" },
    ],
  ],
  ["item;price, EUR\nvalve;1,50\n", {}, [{ item: "valve", "price, EUR": "1,50" }]],
  ["Orders, March\nDraft, too\nsku;price\nA;1,5\n", {}, [{ sku: "A", price: "1,5" }]],
  [
    "id,codes\n1,2;3\n4,5;6\n",
    {},
    [
      { id: "1", codes: "2;3" },
      { id: "4", codes: "5;6" },
    ],
  ],
  ["name;street, town\nAda;Mill, Ely\n", { delimiter: ";" }, [{ name: "Ada", "street, town": "Mill, Ely" }]],
  ["Orders, March 2026\n\nsku,qty\nA,1\n", {}, [{ sku: "A", qty: "1" }]],
  ["订单表,制表人：张三,2026-03-01\n编号,名称,数量\nA,泵,2\n", {}, [{ 编号: "A", 名称: "泵", 数量: "2" }]],
  ["Made by:,Ada,\nname,town,role\nBo,Ely,cook\n", {}, [{ name: "Bo", town: "Ely", role: "cook" }]],
  [
    "name,town\n\nAda,Ely\nBo,Rye\n",
    {},
    [
      { name: "Ada", town: "Ely" },
      { name: "Bo", town: "Rye" },
    ],
  ],
  [
    "name,age\nAda,unknown\nBo,7\n",
    {},
    [
      { name: "Ada", age: "unknown" },
      { name: "Bo", age: "7" },
    ],
  ],
  ["Sales\ntown,2025\nEly,3\n", {}, [{ town: "Ely", 2025: "3" }]],
  ["[]", {}, []],
])("%j with %j is read", async (file, options, records) => {
  expect((await read(file, options)).records).toEqual(records);
});

test.each([
  [Buffer.from("name\nMüller\n", "latin1"), "encoding_unclear", ""],
  ["<html><table><tr><td>1</td></tr></table>", "file_is_markup", ""],
  ["", "file_has_no_records", ""],
  ["id,city\n,\n", "file_has_no_records", ""],
  ["id,id\n1,2\n", "csv_column_twice", '"id"'],
  ["id,city\n1,Lyon\n2,Paris,France\n3,Nice\n", "csv_column_unnamed", "Line 3"],
  ["id,city\n1,Lyon\n2,Nice\n3\n", "csv_row_short", "Line 4"],
  ['id,city\n1,"Lyon\n2,Nice\n', "csv_malformed", ""],
  ['{"a": 1}\n\n{"a": \n', "json_malformed", "line 3"],
  ['# exported today\n{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "json_malformed", "line 1"],
  ["name;street, town\nAda;Mill, Ely\n", "csv_delimiter_unclear", '";"'],
  [",price\nvalve,3\npump,4\n", "csv_column_unnamed", "Line 2"],
  ["id,city\n1,Lyon\nDraft\nInternal\n", "csv_row_short", "Line 3"],
  ['{"data": [{"a": 1}], "total": 1}', "records_unclear", '"data"'],
  ["[1, 2]", "record_invalid", "number 1"],
])("%j is refused as %s", async (file, code, named) => {
  await expect(read(file)).rejects.toThrow(expect.objectContaining({ code, message: expect.stringContaining(named) }));
});

test.each([
  ['[{"a": 1},\n {"a": 2},]', "line 2, column 11"],
  ['[{"a": 1}\r\n {"a": 2}]', "line 2, column 2"],
  ['[{"a": 1},\n{"a": [2},\n{"a": 3}]', "line 2, column 9"],
  ['[{"a": 1}, {"a": 2}', "line 1, column 20"],
  ['[{"a": 1}]\n[{"a": 2}]', "line 2, column 1"],
  ['[{"a": 1}}', "line 1, column 10"],
])("the list %j is malformed at %s", async (file, place) => {
  await expect(read(file)).rejects.toThrow(place);
});

test("records are the same wherever the file is cut into pieces", async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'"\\,]}[{\n\r 杭😀a'), maxLength: 8 }).map((text) => `<${text}>`);
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const holds = async (cells, gap) => {
    const records = ["x".repeat(16_384 - gap), ...cells].map((a) => ({ a, b: "1" }));
    const csv = ["a,b", ...records.map(({ a }) => `${quoted(a)},1`)].join("\r\n");
    const files = [csv, JSON.stringify(records), records.map((each) => JSON.stringify(each)).join("\r\n")];
    for (const file of files) expect((await read(file)).records).toEqual(records);
  };
  await fc.assert(fc.asyncProperty(fc.array(cell, { minLength: 4 }), fc.nat(80), holds), { seed: 4, numRuns: 60 });
});

test("the only Chinese of a file tells its encoding from far down", async () => {
  const file = Buffer.concat([
    Buffer.from(`id,city\n${`1,${"x".repeat(999)}\n`.repeat(1200)}2,`),
    Buffer.from("babcd6dd", "hex"),
  ]);
  const { encoding, encodingSample, records } = await read(file);
  expect([encoding, encodingSample, records.at(-1)]).toEqual(["gb18030", ["杭州"], { id: "2", city: "杭州" }]);
});

test.each([
  [`id,note\n1,a\n2,"${"x\n".repeat(30_000)}`, "line 3"],
  [`[{},\n{"a": "${"x".repeat(60_000)}"}]`, "line 1"],
  [`{}\n{"a": "${"x".repeat(60_000)}"}`, "line 2"],
])("a record that does not end is refused before the rest is read, case %#", async (file, line) => {
  const refusal = { code: "record_too_large", message: expect.stringContaining(line) };
  await expect(read(file, {}, { ...DEFAULT_JSON_LIMITS, maxMessageBytes: 20_000 })).rejects.toMatchObject(refusal);
});
