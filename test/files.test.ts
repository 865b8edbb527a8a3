import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textsOf } from "../src/file/text.js";
import { storedText } from "./support/place.js";
import { ANSWER, carry, DAY, plainPeer, postOffice, settle } from "./support/post.js";
import { chatCompletion, httpServer, scratch } from "./support/scratch.js";

const fixture = (name) => ({ name, bytes: readFileSync(`test/fixtures/files/${name}`) });
const GBK = { name: "笔记.txt", bytes: Buffer.from("babcd6dd", "hex") };
const IMAGE = { name: "logo.png", bytes: Buffer.from("89504e470d0a1a0a0000", "hex") };

test("a model with no tools gets the text of text, .docx and PDF files", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const model = await httpServer((_request, response) =>
    response.end(chatCompletion("Read.", { prompt_tokens: 9, completion_tokens: 9 })),
  );
  await bob.node.setRunner({ kind: "model", baseUrl: model.url, model: "m", sandbox: false });
  const broken = { name: "broken.pdf", bytes: fixture("report.pdf").bytes.subarray(0, 200) };
  const id = await alice.delegate(bob, {
    files: [GBK, fixture("contract.docx"), fixture("report.pdf"), IMAGE, broken],
  });
  await settle(alice, bob);
  const prompt = model.requests[0].body.messages[1].content;
  for (const text of ["杭州", "合同条款 Contract terms", "Acme", "Quarterly revenue rose by 12%.", "第三季度收入增长"])
    expect(prompt).toContain(text);
  expect(prompt.match(/--- (.*) ---\n\(This file has no text/g)).toHaveLength(2);
  expect((await alice.task(id)).result.notes).toContain("logo.png, broken.pdf");
});

test("a task none of whose files a model can read is refused with the reason, and costs nothing", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const model = await httpServer((_request, response) => response.end(chatCompletion("A guess.")));
  await bob.node.setRunner({ kind: "model", baseUrl: model.url, model: "m" });
  const id = await alice.delegate(bob, { files: [IMAGE] });
  await settle(alice, bob);
  const error = { message: expect.stringMatching(/none could be read from logo\.png/) };
  expect(await alice.task(id)).toMatchObject({ status: "rejected", error, bill: null });
  expect([model.requests, await alice.funds()]).toMatchObject([[], { available: 10 }]);
});

test("the lines of a .docx paragraph stay apart", async () => {
  expect((await textsOf([fixture("breaks.docx")]))[0].text).toBe("Price\t10\n20 pieces\nTerms\n\nNone");
});

test("a program finds the files in its folder, and hands back what it leaves in out, but nothing from elsewhere", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const script = `const { description, files } = JSON.parse(fs.readFileSync(0)); fs.mkdirSync("out");
    if (files[0]) fs.copyFileSync(files[0].path, "out/copy.png");
    else fs.symlinkSync(description, "out/key.txt");
    if (description !== "silence") console.log(description)`;
  await bob.node.setRunner({ kind: "command", program: process.execPath, args: ["-e", script], sandbox: false });
  const outputs = { copy: "copy", silence: "", '{"usage":{"totalTokens":9}}': "" };
  const copies = await Promise.all(
    Object.keys(outputs).map((description) => alice.delegate(bob, { description, files: [IMAGE] })),
  );
  const prying = await alice.delegate(bob, { description: join(bob.home, "master.key") });
  await settle(alice, bob);
  for (const [index, content] of Object.values(outputs).entries()) {
    expect(await alice.task(copies[index])).toMatchObject({ status: "completed", result: { content } });
    expect(await alice.node.tasks.files(copies[index])).toEqual([{ name: "copy.png", bytes: IMAGE.bytes }]);
  }
  expect([await alice.task(prying), await alice.node.tasks.files(prying)]).toMatchObject([{ status: "failed" }, []]);
});

test("what comes back is saved under safe names, over nothing and through no link", async () => {
  const names = [
    "../../.bashrc",
    "/etc/passwd",
    "C:\\x\\CON.txt",
    "-rf",
    "a\u202egpj.exe",
    "",
    "Same.txt",
    "same.txt",
    `${"长".repeat(300)}.md`,
  ];
  const files = names.map((name, index) => ({ name, content: `file ${index}` }));
  const { alice, bob } = await postOffice().pair({ answer: () => ({ ...ANSWER, files }) });
  const id = await alice.delegate(bob);
  await settle(alice, bob);
  const around = scratch();
  const out = join(around, "out");
  mkdirSync(out);
  writeFileSync(join(around, "mine"), "mine");
  symlinkSync(join(around, "mine"), join(out, "passwd"));
  const saved = await alice.node.tasks.saveFiles(id, out);
  expect(saved.map(({ path }) => path.slice(out.length + 1))).toEqual([
    ...["bashrc", "passwd (2)", "_.txt", "rf", "agpj.exe", "file", "Same.txt", "same (2).txt", `${"长".repeat(50)}.md`],
  ]);
  expect(saved.map(({ path }) => readFileSync(path, "utf8"))).toEqual(files.map(({ content }) => content));
  expect([
    await alice.node.tasks.saveFiles(id, out),
    readdirSync(around),
    readFileSync(join(around, "mine"), "utf8"),
  ]).toEqual([saved, ["mine", "out"], "mine"]);
});

test("a peer that takes no files gets their text, both ways, and is sent no file that has none", async () => {
  const answer = () => ({ ...ANSWER, files: [{ name: "list.csv", content: "a,b" }] });
  const [alice, carol] = [await postOffice().agent("Alice", { topup: 10, answer }), plainPeer()];
  await alice.know(carol, { allowUnsigned: true });
  await expect(alice.delegate(carol, { files: [IMAGE] })).rejects.toMatchObject({ code: "file_has_no_text" });
  await alice.delegate(carol, { input: "See:", files: [GBK] });
  const [{ body: request }] = await alice.round();
  await alice.receive(carol.letter(alice, "task_request", "t1", { title: "Work" }));
  const [{ body: result }] = await alice.round();
  expect([request.payload.inputData, result.payload.result]).toEqual([
    "See:\n\n--- 笔记.txt ---\n杭州",
    "Three rivals.\n\n--- list.csv ---\na,b",
  ]);
  expect([request.payload.files, result.payload.files]).toEqual([undefined, undefined]);
});

test("a result may be files alone, for a friend and for a peer that takes only their text", async () => {
  const files = [{ name: "list.csv", content: "a,b" }];
  const answers = [{ files }, { result: " \n", files }, { result: null, files }, { result: "", files: [] }, { files }];
  const { alice, bob } = await postOffice().pair({ answer: () => answers.shift() ?? { files } });
  const outcome = async (more) => {
    const id = await alice.delegate(bob, more);
    await settle(alice, bob);
    return alice.task(id);
  };
  for (const _each of [1, 2, 3]) {
    const { taskId, ...task } = await outcome();
    expect(task).toMatchObject({ status: "completed", result: { content: "" }, bill: { status: "approved" } });
    expect((await alice.node.tasks.files(taskId)).map(({ bytes }) => String(bytes))).toEqual(["a,b"]);
  }
  expect([(await outcome()).status, (await outcome({ outputFormat: "json" })).status]).toEqual(["failed", "failed"]);

  const carol = plainPeer();
  await bob.know(carol, { allowUnsigned: true });
  await bob.receive(carol.letter(bob, "task_request", "t1", { title: "Work" }));
  expect((await bob.round())[0].body.payload.result).toBe("--- list.csv ---\na,b");
});

test("a second result of files alone is a repeat only if its files are the same", async () => {
  const [alice, carol] = [await postOffice().agent("Alice", { topup: 10 }), plainPeer()];
  await alice.know(carol, { allowUnsigned: true });
  const id = await alice.delegate(carol);
  await alice.round();
  const lateAfter = async (base64, notes) => {
    const payload = { status: "completed", result: "", notes, files: [{ name: "a.txt", base64 }] };
    await alice.receive(carol.letter(alice, "task_result", id, payload));
    return JSON.stringify(await alice.task(id)).includes("late_outcome");
  };
  expect([await lateAfter("YQ=="), await lateAfter("YQ==", "Again."), await lateAfter("Yg==")]).toEqual([
    false,
    false,
    true,
  ]);
});

test("files up to the limit fit in a sealed mail, and more is refused by either side", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const of = (sizeBytes) => ({ files: [{ name: "big.bin", bytes: Buffer.alloc(sizeBytes, 7) }] });
  await expect(alice.delegate(bob, of(7_000_001))).rejects.toMatchObject({ code: "files_too_large" });
  const id = await alice.delegate(bob, of(7_000_000));
  await carry(alice, bob);
  expect((await bob.node.tasks.files(id))[0].bytes.equals(of(7_000_000).files[0].bytes)).toBe(true);
  await bob.node.config.set("maxFileBytes", 10);
  const refused = await alice.delegate(bob, of(11));
  await settle(alice, bob);
  expect(await alice.task(refused)).toMatchObject({
    status: "rejected",
    error: { message: expect.stringContaining("10 bytes") },
  });
});

test("retention drops files, questions and earlier rounds too", async () => {
  const office = postOffice();
  const answer = ({ questions }) =>
    questions
      ? { ...ANSWER, result: "secret-result", files: [{ name: "secret-name", content: "x" }] }
      : { question: "secret-question" };
  const { alice, bob } = await office.pair({ answer });
  const id = await alice.delegate(bob, { review: true, files: [GBK] });
  for (const act of [
    () => alice.node.tasks.answer(id, "secret-answer"),
    () => alice.node.tasks.redo(id, "secret-reason"),
    async () => alice.node.approvals.approve((await alice.approvals())[0].id),
    () => office.advance(2 * DAY),
  ]) {
    await settle(alice, bob);
    await act();
  }
  for (const owner of [alice, bob]) {
    await owner.node.config.set("retentionDays", 1);
    await owner.round();
    expect([JSON.stringify(await owner.task(id)).includes("secret-"), await owner.node.tasks.files(id)]).toEqual([
      false,
      [],
    ]);
    if (owner.databaseUrl) expect(storedText(owner)).not.toMatch(/secret-|babcd6dd/);
  }
});
