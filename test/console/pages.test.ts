// Every page, on a node whose peers have put markup into every field that is theirs.

import { expect, onTestFinished, test } from "vitest";
import { compose } from "../../src/channel/mail/sender/compose.js";
import { startMailServer } from "../../src/demo/mail-server.js";
import { pair, served } from "../support/admin.js";
import { completed, failed, httpGuest } from "../support/guests.js";
import { BILL, plainPeer } from "../support/post.js";
import { eventually, httpServer } from "../support/scratch.js";
import { PHONE, useChromium, visit } from "./browser.js";

useChromium();

/** Each field's markup has its own name, so the test knows that it has looked at them all. */
const fields = new Set();
function evil(field) {
  fields.add(field);
  return `"><img data-evil=${field} src=x onerror=alert(1)>`;
}

const markdown = (elsewhere) =>
  `# T\n\n${evil("result")}<script>alert(1)</script>\n\n![i](${elsewhere}/i.png) [j](javascript:alert(1)) [k](#/access) [l](${elsewhere}/l) &amp;\n\n- [x] done\n\n| a |\n|---|\n| <iframe src="${elsewhere}"> |`;

async function friendTasks(host, elsewhere) {
  const provider = ({ description, questions }) => {
    if (description === "reject") return { reject: evil("rejection") };
    if (description === "ask" && !questions) return { question: evil("question") };
    return {
      result: markdown(elsewhere),
      files: [{ name: "&lt;b&gt;'onerror=alert(1).html", content: "<script>alert(1)</script>" }],
    };
  };
  const card = { ownerName: evil("owner"), description: evil("about"), skills: [`<b data-evil>=${evil("skill")}`] };
  const friend = await served(evil("name"), { ...card, provider, topup: 5 });
  await pair(host, friend);
  for (const id of ["done", "ask", "reject", "review"]) {
    await host.node.delegate({ id, to: friend.id, description: id, outputFormat: "markdown", review: id === "review" });
    await host.node.tasks.wait(id);
  }
  const brief = { title: evil("title"), description: evil("description"), requirements: [evil("requirement")] };
  await friend.node.delegate({ id: "incoming", to: host.id, ...brief, input: { [evil("inputKey")]: evil("input") } });
  await eventually(() => host.node.tasks.show("incoming"));
  return friend.id;
}

async function guestRun({ node }, elsewhere) {
  const output = {
    [evil("outputKey")]: [evil("output")],
    sources: [{ url: "javascript:alert(1)", title: evil("source") }, `${elsewhere}/s`],
  };
  const answer = (task, response) =>
    response.end(
      JSON.stringify(
        task.input.fail
          ? failed(task, "INVALID_INPUT", { message: evil("error") })
          : completed(task, output, { metadata: { note: evil("metadata") } }),
      ),
    );
  const capability = {
    capability_id: "work",
    name: evil("capability"),
    description: evil("offer"),
    input_schema: { fail: evil("schema") },
  };
  const sla = { availability: evil("availability") };
  const guest = await httpGuest("guest", answer, {
    name: evil("guest"),
    version: evil("version"),
    capabilities: [capability],
    sla,
  });
  await node.customers.add("acme");
  await node.peers.add(guest.card, { customer: "acme" });
  const steps = [
    { id: "a", capability: "work" },
    { id: "b", capability: "work", needs: "a", input: { fail: true } },
  ];
  await node.workflows.run({ steps }, { id: "run", customer: "acme" });
  return (await node.workflows.wait("run")).tasks.map(({ taskId }) => taskId);
}

async function strangeMail(host) {
  const [carol, stranger] = [plainPeer(), plainPeer("Mallory")];
  const mail = await startMailServer(["host@example.test", carol.address]);
  onTestFinished(mail.close);
  await host.node.setMail(mail.mailbox("host@example.test").account);
  const arrive = async ({ from, subject, body, text = JSON.stringify(body) }) =>
    host.node.messages.import((await compose(from, "host@example.test", { subject, text })).raw);
  const asked = stranger.letter(host, "task_request", "t", { title: "T", description: evil("strangersTask") });
  await arrive({ ...asked, body: { ...asked.body, fromAgentName: evil("stranger") } });
  await arrive(
    stranger.letter(host, "friend_request", null, {
      senderCard: { ...stranger.card, name: evil("applicant") },
      message: evil("note"),
    }),
  );
  await host.node.peers.add(carol.card, { allowUnsigned: true, friendRequest: false });
  await host.node.delegate({ id: "mailed", to: "Carol", description: "By mail" });
  await eventually(async () => expect((await host.node.tasks.show("mailed")).status).toBe("dispatched"));
  const bill = { ...BILL, currency: evil("currency"), description: evil("billNote") };
  const letter = carol.letter(host, "task_result", "mailed", {
    status: "completed",
    result: "Done",
    notes: evil("notes"),
    bill,
  });
  const { messageId } = await arrive({
    ...letter,
    subject: `${letter.subject} ${evil("subject")}`,
    text: `</textarea>${evil("unreadable")} {"protocol": "agent-network/v1", `,
  });
  await arrive(letter);

  await arrive(carol.letter(host, "task_request", "disputed", { title: "T", description: "D" }));
  await host.node.tasks.complete("disputed", "Done", { tokens: 1000 });
  await arrive(carol.letter(host, "bill_disputed", "disputed", { reason: evil("disputeReason") }));
  const reach = {
    contactChannel: "telegram",
    contactAddress: evil("contact"),
    gatewayUrl: `https://carol.test/${evil("url")}`,
  };
  await arrive(
    carol.letter(host, "friend_request", null, { senderCard: { ...carol.card, ...reach, name: evil("newName") } }),
  );

  await host.node.delegate({ id: "bounced", to: "Carol", description: "By mail" });
  await eventually(async () => expect((await host.node.tasks.show("bounced")).status).toBe("dispatched"));
  const report = [
    "From: mailer-daemon@example.test\nSubject: Undelivered Mail\nMessage-ID: <report@example.test>",
    "Content-Type: multipart/report; report-type=delivery-status; boundary=b\n\n--b",
    "Content-Type: message/delivery-status\n\nReporting-MTA: dns; example.test\n",
    `Final-Recipient: rfc822; ${carol.address}\nAction: failed\nStatus: 5.1.1\nDiagnostic-Code: smtp; 550 ${evil("bounce")}\n\n--b`,
    `Content-Type: text/rfc822-headers\n\nMessage-ID: ${(await host.node.tasks.show("bounced")).mail.messageId}`,
    "Subject: Agent-Network-Task: bounced\n\n--b--\n",
  ];
  await host.node.messages.import(report.join("\n"));
  return messageId;
}

test("a peer's markup stays text on every page, and axe finds nothing serious in either language, theme or width", async () => {
  const [host, elsewhere] = [
    await served("Host", { topup: 10 }),
    await httpServer((_request, response) => response.end()),
  ];
  const [friendId, stepTasks, messageId] = [
    await friendTasks(host, elsewhere.url),
    await guestRun(host, elsewhere.url),
    await strangeMail(host),
  ];
  const places = [
    ...[
      "overview",
      "tasks",
      "approvals",
      "peers",
      "workflows",
      "ledger",
      "audit",
      "access",
      "workflows/run",
      `messages/${messageId}`,
    ],
    ...[
      "peers/guest",
      `peers/${friendId}`,
      ...["done", "ask", "reject", "review", "incoming", "mailed", "disputed", "bounced", ...stepTasks].map(
        (id) => `tasks/${id}`,
      ),
    ],
  ];
  const seen = new Set();
  for (const look of [{ colorScheme: "light" }, { ...PHONE, colorScheme: "dark", locale: "zh-CN" }]) {
    const { page, open, flaws } = await visit(host, look);
    const inspect = async (place) => {
      const { shown, planted, links } = await page.evaluate(() => ({
        shown: document.querySelector("main").textContent,
        planted: document.querySelectorAll("[data-evil], main img, main script, iframe").length,
        links: [...document.querySelectorAll(".prose a")].map(({ href }) => href),
      }));
      expect([planted, links.filter((href) => !href.startsWith(elsewhere.url))], place).toEqual([0, []]);
      for (const [, field] of shown.matchAll(/<img data-evil=(\w+) src=x onerror=alert\(1\)>/g)) seen.add(field);
    };
    let reading = 0;
    page.on("request", (request) => (reading += Number(request.resourceType() !== "eventsource")));
    for (const name of ["requestfinished", "requestfailed"])
      page.on(name, (request) => (reading -= Number(request.resourceType() !== "eventsource")));
    for (const place of places) {
      await open(place);
      await page.locator("h1").waitFor();
      if (place === "tasks/done") await page.locator(".prose table").first().waitFor();
      await eventually(() => expect(reading).toBeLessThan(1));
      expect(await flaws(), place).toEqual([]);
      await inspect(place);
      await page.evaluate(() => {
        for (const button of document.querySelectorAll("main :is(.bubble, .content) [aria-pressed=false]"))
          button.click();
      });
      await inspect(place);
    }
  }
  expect([[...fields].filter((field) => !seen.has(field)), elsewhere.requests]).toEqual([[], []]);
});
