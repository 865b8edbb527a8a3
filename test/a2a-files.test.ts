// The files of an A2A agent's result.

import { expect, onTestFinished, test } from "vitest";
import { sha256 } from "../src/base/text.js";
import { openNode } from "../src/index.js";
import { CARD, done, fieldAgent, RIVALS, requester } from "./support/field-agent.js";
import { eventually } from "./support/scratch.js";

const KEY = "a-key-for-scout-0123456789";
const PDF = Buffer.from([0x25, 0x50, 0x44, 0x46, 0xff, 0x00, 0xfe]);
const pdf = (_request, response) => response.writeHead(200, { "content-type": "application/pdf" }).end(PDF);
const asFile = (name) => ({ name, sizeBytes: PDF.length, sha256: sha256(PDF) });

async function scout(script, options) {
  const [agent, { node, ask }] = [await fieldAgent(script), await requester()];
  await node.peers.add(agent.origin, options);
  const resultOf = async (answer) => {
    agent.script.answer = answer;
    return (await ask()).result;
  };
  return { agent, node, resultOf };
}

test("a file on the agent's own origin is fetched with its key, and any other stays a link", async () => {
  const other = await fieldAgent({ routes: { "/b.pdf": pdf } });
  const routes = { "/files/%E6%8A%A5%E5%91%8A.pdf": pdf, "/files/7": pdf };
  const redirect = { "/latest": "/files/7", "/away": `${other.origin}/b.pdf` };
  const { agent, resultOf } = await scout({ routes, redirect }, { credential: KEY });
  const links = [`${other.origin}/b.pdf`, `${agent.origin}/away`, `${agent.origin}/gone`, "file:///report.pdf"];
  const result = await resultOf(
    done(
      ...[{ text: RIVALS }, { url: "$ORIGIN/files/报告.pdf" }, { url: "/latest" }],
      { kind: "file", file: { uri: "$ORIGIN/files/7", name: "../named.pdf", bytes: null } },
      { url: `data:application/pdf;base64,${PDF.toString("base64")}` },
      ...links.map((url) => ({ url })),
    ),
  );
  const files = ["报告.pdf", "latest.pdf", "named.pdf", "file.pdf"].map(asFile);
  expect(result).toMatchObject({ content: RIVALS, files, notes: links.join("\n") });
  expect([agent.at("/files/7")[0].headers.authorization, other.requests]).toEqual([`Bearer ${KEY}`, []]);
});

test("a result may be files alone, wherever the agent puts them, and is fetched only once it is done", async () => {
  const { agent, resultOf } = await scout({ routes: { "/a.pdf": pdf } });
  const [link, raw] = [{ url: "$ORIGIN/a.pdf" }, PDF.toString("base64")];
  const working = { ...done(link), status: { state: "working" } };
  for (const answer of [
    ({ method }) => (method === "GetTask" ? done({ text: "" }, link) : working),
    { parts: [{ text: "\n" }, link] },
    { ...done(), status: { state: "completed", message: { parts: [link] } } },
    { ...done({ text: " " }), status: { state: "completed", message: { parts: [{ raw, filename: "a.pdf" }] } } },
    done({ file: { name: "a.pdf", fileWithBytes: raw } }),
    done({ file: { name: "a.pdf", fileWithBytes: btoa(raw) } }),
    { ...done(), artifacts: [{ name: "a.pdf", parts: [{ text: "", url: "", raw }] }] },
  ])
    expect(await resultOf(answer)).toMatchObject({ content: "", notes: null, files: [asFile("a.pdf")] });
  expect(agent.at("/a.pdf")).toHaveLength(3);
});

test("files past the limits stay links, and the result is kept", async () => {
  const endless = (_request, response) => void response.write(Buffer.alloc(2000));
  const { agent, node, resultOf } = await scout({ routes: { "/a.pdf": pdf, "/endless": endless } });
  const many = await resultOf(done(...Array(102).fill({ url: "/a.pdf" })));
  expect([many.files.length, many.content.split("\n").length, agent.at("/a.pdf").length]).toEqual([100, 2, 100]);
  await node.config.set("maxFileBytes", 2 * PDF.length + 1);
  const parts = [
    { text: RIVALS },
    { url: "/endless" },
    { url: "/a.pdf" },
    { url: "/a.pdf" },
    { raw: PDF.toString("base64") },
  ];
  const { files, notes } = await resultOf(done(...parts));
  expect([files.length, notes]).toEqual([2, `${agent.origin}/endless\n${agent.origin}/a.pdf`]);
});

test("a download that breaks off is tried once more, at the origin that the card's inside name stands for", async () => {
  const flaky = (request, response) => {
    if (agent.at("/a.pdf").length > 1) return pdf(request, response);
    response.writeHead(200, { "content-length": 99 }).write(PDF, () => response.destroy());
  };
  const card = { ...CARD, supportedInterfaces: [{ url: "http://localhost:9/rpc" }] };
  const { agent, resultOf } = await scout({ card, remote: true, routes: { "/a.pdf": flaky } });
  expect((await resultOf(done({ url: "http://localhost:9/a.pdf" }))).files).toEqual([asFile("a.pdf")]);
});

test("a download that the node's own end cuts short is made again by the next process", async () => {
  const answer = ({ method }) => (method === "GetTask" ? done({ url: "/a.pdf" }) : { id: "t1", status: "working" });
  const [agent, first] = [await fieldAgent({ answer, routes: { "/a.pdf": () => {} } }), await requester()];
  await first.node.peers.add(agent.origin);
  const id = await first.begin();
  const waiting = first.node.tasks.wait(id).catch(() => {});
  await eventually(() => expect(agent.at("/a.pdf")).toHaveLength(1));
  await Promise.all([first.node.close(), waiting]);
  agent.script.routes["/a.pdf"] = pdf;
  const node = await openNode(first.place);
  onTestFinished(() => node.close());
  expect((await node.tasks.wait(id)).result.files).toEqual([asFile("a.pdf")]);
});
