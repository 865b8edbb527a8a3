import { expect, test } from "vitest";
import { DEFAULT_JSON_LIMITS } from "../../base/json/json.js";
import { readRecords } from "./file.js";

/** `|` ends a line. */
async function read(file, options = {}) {
  const opened = await readRecords(Buffer.from(file.replaceAll("|", "\n")), options, DEFAULT_JSON_LIMITS);
  const rows = [opened.columns.join()];
  for await (const record of opened.records) rows.push(opened.columns.map((name) => record[name]).join());
  return [rows.join("|"), opened.skippedLines];
}

const [HEAD, BODY] = ["item,town,weight,price", "pump,Ely,2,10.50|valve,Rye,3,4.25|pipe,Ely,7,1.00"];
const CLEAN = `${HEAD}|${BODY}`;

test.each([
  [`Report:,Orders,,|Date:,2026-03-01,Made by:,Ada||${CLEAN}`, [1, 2]],
  [`${HEAD}|,,kg,EUR|${BODY}`, [2]],
  [`${HEAD}|-,-,(stone),[€/m²]|${BODY}`, [2]],
  [`${HEAD}|text,text,kg,USD per kg|${BODY}`, [2]],
  [`${HEAD}|单位,,担,两|${BODY}`, [2]],
  [`${HEAD}|,,千克,万元|${BODY}`, [2]],
  [`${HEAD}|单位：元,,,|${BODY}`, [2]],
  [`Orders,,,|${HEAD}||,,t,|${BODY}`, [1, 4]],
  [`${CLEAN}|Total,,12,15.75`, [5]],
  [`${CLEAN}|TOTAL:,,,$15.75`, [5]],
  [`${CLEAN}|Grand total (EUR),3 towns,12,5.25`, [5]],
  [`${CLEAN}|Total,,,`, [5]],
  [`${CLEAN}|Total,,,15.76`, [5]],
  [`${CLEAN}|Total,Total,12 pcs,15.75`, [5]],
  [`${CLEAN}|总金额,,,15.75|以下空白,,,`, [5, 6]],
  [`${HEAD}|----,----,---,---|${BODY}|====,,,`, [2, 6]],
  [`${CLEAN}|Total for March,,12,15.75`, [5]],
  [`${CLEAN}|,Total,12,15.75`, [5]],
  [`${CLEAN}||,,12,15.75`, [6]],
  [`${CLEAN}|合　计,—,12,15.75|平均,,4,5.25`, [5, 6]],
  [`${CLEAN}|Total: 3 items`, [5]],
  [`${CLEAN}|Total,,12,15.75|Signature:,,Date:,`, [5, 6]],
  [`${CLEAN}|负责人：王五,,经办人：赵六,`, [5]],
  [`${HEAD}|栏次,1,2,3|${BODY}`, [2]],
  [
    `${HEAD}|pump,Ely,2,10.50|valve,Rye,3,4.25|华东小计,,5,14.75|pipe,Ely,7,1.00|Subtotal,,7,1|总计,,12,15.75`,
    [4, 6, 7],
  ],
  [`${CLEAN}|Source: our books, March|Page 1`, [5, 6]],
  [`${CLEAN}|,,,|Prices are given without any tax,,,|* provisional,,,`, [6, 7]],
  [`${CLEAN}|合计,,12,15.75|制表人：张三,,审核人：李四,|1、金额不含税。,,,`, [5, 6, 7]],
  [`${HEAD}|pump,Ely,2,10.50||${HEAD}|valve,Rye,3,4.25|pipe,Ely,7,1.00`, [4]],
])("%s gives the clean file's records, and says what it left out", async (file, lines) => {
  expect(await read(file)).toEqual([CLEAN, lines]);
});

test.each([
  ["item;price|a;1.200,50|b;0,25|Summe;1.200,75", "item,price|a,1.200,50|b,0,25"],
  ['item,price|a,"¥1,200.50"|b,(0.25)|Total,"¥1,200.25"', "item,price|a,¥1,200.50|b,(0.25)"],
  ["序号,名称,数量|1,泵,2|2,阀,3|3,,|4,,|合计,,5", "序号,名称,数量|1,泵,2|2,阀,3"],
  ["名称,金额|甲,1|乙,2|丙,4|金额合计,7", "名称,金额|甲,1|乙,2|丙,4"],
  ["item,weight|,kg|a,1", "item,weight|a,1"],
  ["序号,名称,数量|1,泵,2|2,阀,3|3,合计,5", "序号,名称,数量|1,泵,2|2,阀,3"],
  ["Staff,2026-03-01|name,town|Ada,Ely|Bo,Rye", "name,town|Ada,Ely|Bo,Rye"],
  ["部门：销售,月份：三月|姓名,籍贯|张三,杭州", "姓名,籍贯|张三,杭州"],
  ["Staff,March||name,town|Ada,Ely", "name,town|Ada,Ely"],
  ["who,years||Ada,3||Bo,secret||Cy,5||Di,6||Ed,7", "who,years|Ada,3|Bo,secret|Cy,5|Di,6|Ed,7"],
  ["name|Ada|Bo||Source: staff list", "name|Ada|Bo"],
  ["town,2025,2026|,kg,kg|Ely,3,4|Rye,5,6", "town,2025,2026|Ely,3,4|Rye,5,6"],
])("%s is read as %s", async (file, clean) => expect((await read(file))[0]).toBe(clean));

test.each([
  "firm,town,staff|Shell,London,3|Total,Paris,5|BP,London,4",
  "firm,town,staff|Shell,London,3|BP,London,4|Total,Paris,5",
  "firm,town,staff|Total,Paris,5|BP,London,4",
  "firm,staff|Shell,3|Total,5|BP,4",
  "id,film|1,Up|2,Heat|3,Total Recall",
  "film,year|Up,2009|Total Recall,1990",
  "name,count|a,1|b,2|c,3",
  "day,count|Mon,3|Tue,1|Wed,1|Thu,1",
  "name,a,b,c,d|x,1,1,1,1|y,1,1,1,1",
  "id,name,town|1,Ada,Ely|2,,",
  "subject,reply,town|Hello,Hi,Ely|Re: pumps,Yes,",
  "id,name,town|1,Ada,Ely|2,Bo,Rye|3,Cy,",
  "name,town,age|Ada,Ely,3|Bo,Rye,4|Cy,,",
  "name,town,age|Ada,Ely,n/a|Bo,Rye,4",
  "name,unit,count|salt,kg,3|oil,l,4",
  "size,sex|M,m|L,f",
  "task,hours|Note: call Ada,1|Source: find one,2",
  "word|sum|total|average",
  "name,grade|Ada,Good|Bo,Average",
  "公司,人数|合计科技,3|总计算机厂,4",
  "name,note|Ada,|Bo and all of his many friends,",
  "size,1,2,3|S,5,6,7",
  "shoe,38,40,42|boot,5,6,7",
  "age,0-17,18-64,65+|UK,5,6,7",
  "land,1850,1900|UK,5,6",
  "shop,202601,202604|Ely,5,6",
  "id,firm,staff|1,Total,10|2,BP,4",
  "name,score|Ada,absent|Bo,4|Cy,5|Di,6",
  "姓名,成绩|张三,请假|李四,80|王五,90|赵六,70",
  "sku,name|A-1,pump|1002,valve|1003,pipe|1004,tap",
  "size,qty|M,|L,4|S,5",
  "field,type|id,int|name,text",
  "item,price|a,9.99|b,9.99|c,9.99|,9.99",
  "item,qty|a,0|b,0|c,5|d,5",
  "name,town,age|Ada,,|Bo,Rye,4|Cy,Ely,5",
  "name,town,age|Ada,,|Bo,Rye,4|Cy,,|Di,Ely,5|Ed,,7",
])("every row of %s is a record", async (file) => expect(await read(file)).toEqual([file, []]));

test.each([
  [`${HEAD}|品名,城市,重量,价格|${BODY}`, "row_may_be_heading", 2],
  [`${HEAD}|,,furlongs,|${BODY}`, "row_may_be_heading", 2],
  ["Orders,March|sku,qty|A,1|B,2", "row_may_be_heading", 2],
  [`${CLEAN}||name,role,age,pay|Ada,cook,3,4`, "row_may_be_heading", 6],
  ["town,people|合计,7|Ely,3|Rye,4", "row_may_be_total", 2],
  ["firm,staff|Shell,3|BP,4|Total,5", "row_may_be_total", 4],
  ["firm,town,staff|Shell,London,3|BP,London,4|Total,Paris,7", "row_may_be_total", 4],
  [`${CLEAN}|Total,,99,`, "row_may_be_total", 5],
  [`${CLEAN}|全国,,12,15.75`, "row_may_be_total", 5],
  ["town,men,women|All towns,9,8|Ely,3,1|Rye,4,2|Ayr,2,5", "row_may_be_total", 2],
  ["姓名,语文|张三,80|李四,70|王五,90|平均分,80", "row_may_be_total", 5],
  ["name,score|Ada,80|Bo,70|Cy,91|Mean,80", "row_may_be_total", 5],
  ["town,people|Ely,3|Rye,4|Ayr,2|All,9", "row_may_be_total", 5],
  ["item,weight|a,2 kg|b,3 kg|Total,5 kg", "row_may_be_total", 4],
  [`${HEAD}|,,1000,EUR|${BODY}`, "row_may_be_heading", 2],
  [`${HEAD}|,,1000 t,|${BODY}`, "row_may_be_heading", 2],
  ["Staff,March|name,town|Ada,Ely", "row_may_be_heading", 2],
  [`${CLEAN}||Taps,,,|tap,Ely,1,2.00`, "row_may_be_heading", 6],
  [`${CLEAN}||Confidential,,,`, "row_may_be_note", 6],
  [`${CLEAN}|Prices are given without any tax,,,`, "row_may_be_note", 5],
])("%s stops with %s, until the owner says what line %i is", async (file, code, line) => {
  await expect(read(file)).rejects.toMatchObject({ code, remedy: expect.stringContaining(`--skip-lines ${line}`) });
  const lines = file.split("|");
  const without = lines.filter((_, index) => index !== line - 1);
  expect((await read(file, { keepLines: `${line}` }))[0]).toBe(lines.filter(Boolean).join("|"));
  expect((await read(file, { skipLines: `${line}` }))[0]).toBe(without.filter(Boolean).join("|"));
});

test.each([
  [`${HEAD}|Pumps,,,|pump,Ely,2,10.50|Others,,,|valve,Rye,3,4.25|pipe,Ely,7,1.00`, 2, 4],
  [`${CLEAN}|Subtotal,,,15.75|VAT,,,3.15|Due,,,18.90`, 6, 7],
])("%s stops at line %i and then at line %i", async (file, first, second) => {
  await expect(read(file)).rejects.toThrow(`Line ${first} may be`);
  await expect(read(file, { skipLines: `${first}` })).rejects.toThrow(`Line ${second} may be`);
  expect((await read(file, { skipLines: `${first},${second}` }))[0]).toBe(CLEAN);
});

test.each([
  [`${CLEAN}|合计,,12,15.75|大写,壹拾伍元柒角伍分,,`, "row_may_be_note", "6"],
  ["name,score|Ada,80|Bo,70|Total,150|Max,80|Min,70", "row_may_be_total", "5-"],
])("what follows the totals of %s is not taken for records", async (file, code, skipLines) => {
  await expect(read(file)).rejects.toMatchObject({ code });
  expect((await read(file, { skipLines }))[0]).toBe(file.replace(/\|(合计|Total).*/, ""));
});

test("a file with no header does not lose its first record", async () => {
  for (const file of [BODY, "2026-03-01,Ada|2026-03-02,Bo"])
    await expect(read(file)).rejects.toMatchObject({ code: "header_may_be_record" });
  expect((await read("shoe,38,40|S,5,6", { headerLine: 1 }))[0]).toBe("shoe,38,40|S,5,6");
});

test("lines are named singly or in ranges", async () => {
  const file = `${CLEAN}|Total,,12,15.75`;
  expect(await read(file, { keepLines: "1-" })).toEqual([file, []]);
  expect(await read(file, { skipLines: "2, 4-" })).toEqual([`${HEAD}|valve,Rye,3,4.25`, []]);
  for (const skipLines of ["", "x", "4-2"]) await expect(read(file, { skipLines })).rejects.toThrow("ranges");
});

test("totals are known far below the rows that the layout was told from", async () => {
  const [rows, lines] = await read(`item,count|${"a,0.1|".repeat(5000)}Total,500`);
  expect([rows.split("|").length, lines]).toEqual([5001, [5002]]);
});
