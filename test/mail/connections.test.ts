// One node on real Postfix and Dovecot, with a proxy for the faults. A number such as R7 is that of a requirement in
// docs/mail.md.

import { execFileSync } from "node:child_process";
import { chownSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createNode } from "../../src/index.js";
import { user } from "../support/cli.js";
import { cardOf } from "../support/guests.js";
import { mail } from "../support/letters.js";
import { storedText, testClock } from "../support/place.js";
import { ANSWER, DAY, HOUR, MINUTE, plainPeer } from "../support/post.js";
import { eventually, scratch } from "../support/scratch.js";
import { CAROL, startLab } from "./lab.js";
import { refusing, startProxy } from "./proxy.js";

/** Lets a test take the proxy for a server somewhere else. */
const distance = vi.hoisted(() => ({ isFar: false }));
vi.mock("../../src/base/names.js", async (original) => {
  const names = await original();
  return { ...names, isLoopback: (host) => !distance.isFar && names.isLoopback(host) };
});

const free = Array.from({ length: 40 }, (_, index) => `user${index}@a.test`);
const LOGIN = /^\S+ (LOGIN|AUTHENTICATE) /;
let lab = null;
let stopLab = () => {};
beforeAll(async () => {
  lab = await startLab({ addresses: free, whenDone: (stop) => (stopLab = stop) });
});
afterAll(() => stopLab());

async function setUp({ before = async () => {}, settings = {} } = {}) {
  const [address, carol, clock, jobs] = [free.shift(), plainPeer(), testClock(), []];
  const [imap, smtp] = [await startProxy(lab, lab.ports.imaps), await startProxy(lab, lab.ports.smtps)];
  const place = clock.newPlace();
  const node = await createNode({
    ...place,
    name: "Bob",
    topup: 100,
    lang: "en",
    world: clock.world,
    provider: (job) => jobs.push(job.taskId) && ANSWER,
  });
  onTestFinished(() => node.close());
  for (const [key, value] of Object.entries(settings)) await node.config.set(key, value);
  const self = { id: (await node.card()).agentId };
  const request = (id, headers) => {
    const { subject, body } = carol.letter(self, "task_request", id, { title: "Rivals" });
    return mail(JSON.stringify(body), { from: CAROL, subject, headers });
  };
  const asOwner = (work) => lab.withInbox(address, false, work);
  const put = (id, { folder = "INBOX", flags = [], date, headers } = {}) =>
    asOwner((client) => client.append(folder, request(id, headers), flags, date));
  const maildir = join(lab.folder, "mail", address, "Maildir");
  /** Writes straight into the server's store, which is quick, and knows no size limit. */
  const plant = (name, raw, date = new Date()) => {
    const [path, { uid, gid }] = [join(maildir, "new", `${name},S=${raw.length},W=${raw.length}`), statSync(maildir)];
    writeFileSync(path, raw);
    chownSync(path, uid, gid);
    utimesSync(path, date, date);
  };
  const account = { ...lab.account(address), imap: `imap://${imap.at}`, smtp: `smtp://${smtp.at}` };
  const taken = async () => (await node.tasks.list()).map(({ taskId }) => taskId).sort();
  const parts = { node, place, address, account, imap, smtp, clock, jobs, request, put, plant, asOwner, taken };
  await asOwner(() => {});
  await before(parts);
  await node.setMail(account);
  await node.peers.add({ ...carol.card, email: CAROL }, { allowUnsigned: true, friendRequest: false });
  for (const proxy of [imap, smtp]) Object.assign(proxy, { links: [], lines: [], bytesDown: 0 });
  return {
    ...parts,
    problem: async () => (await node.status()).mail.problem?.code,
    delegate: async (more) => (await node.delegate({ to: "Carol", description: "List them.", ...more })).taskId,
    until: (...ids) => eventually(async () => expect(await taken()).toEqual(ids)),
  };
}

const without = (capability) => (text) =>
  text.replace(/CAPABILITY [^\r\n\]]*/g, (list) => list.replace(new RegExp(` ${capability}\\b`), ""));

describe("connecting", () => {
  test("R1: a mailbox whose inbox does not open is not saved, and R3: one that demands ID opens", async () => {
    await setUp({
      async before({ node, account, imap }) {
        const unsafe = refusing(/ EXAMINE /, "NO EXAMINE Unsafe Login");
        imap.answer = (line, link) => !link.lines.some((each) => / ID \(/.test(each)) && unsafe(line);
        imap.rewrite = without("ID");
        await expect(node.setMail(account)).rejects.toMatchObject({
          code: "inbox_failed",
          remedy: expect.stringContaining("IMAP is switched on"),
        });
        expect([imap.count(/ ID /), (await node.status()).mail]).toEqual([0, null]);
        imap.rewrite = (text) => text;
      },
    });
  });

  test("R2: no password goes to a far server without TLS, or to one whose CA was not given", async () => {
    const { node, account, address, imap, smtp } = await setUp();
    const direct = { ...lab.account(address), ca: readFileSync(lab.ca, "utf8") };
    await expect(node.setMail({ ...direct, ca: undefined })).rejects.toMatchObject({ code: "certificate_untrusted" });
    await expect(node.setMail({ ...direct, ca: "not one" })).rejects.toMatchObject({ code: "ca_invalid" });
    distance.isFar = true;
    onTestFinished(() => (distance.isFar = false));
    for (const kind of ["smtp", "imap"])
      await expect(node.setMail({ ...direct, [kind]: account[kind] })).rejects.toMatchObject({
        code: "tls_mode_wrong",
      });
    expect([imap.count(LOGIN), smtp.count(/^AUTH/)]).toEqual([0, 0]);
    await node.setMail(direct);
    expect((await node.doctor()).ok).toBe(true);
  });

  test("with XOAUTH2, each login runs the token command, and no token is stored or shown", async () => {
    const { node, place, account, imap, smtp, put, until, problem } = await setUp();
    const file = join(scratch(), "token");
    const options = { ...account, password: undefined, tokenCommand: `cat ${file}` };
    await expect(node.setMail(options)).rejects.toMatchObject({ code: "token_command_failed" });
    writeFileSync(file, "expired-token\n");
    await expect(node.setMail(options)).rejects.toMatchObject({
      code: "mail_login_refused",
      remedy: expect.stringContaining("access token"),
    });
    writeFileSync(file, `${account.password}\n`);
    await node.setMail(options);
    await put("t");
    await node.sync();
    await until("t");
    expect([
      imap.count(/AUTHENTICATE XOAUTH2/),
      smtp.count(/^AUTH PLAIN/),
      (await node.status()).outbox.waiting,
    ]).toEqual([2, 0, 0]);
    writeFileSync(file, "Please sign in again\n");
    await node.sync().catch(() => {});
    expect(await problem()).toBe("token_not_printed");
    expect(storedText(place)).not.toMatch(new RegExp(`${account.password}|expired-token|${file}`));
  });

  test("R4, R7: without IDLE, mail is found by sweeps that start with NOOP, over one login", async () => {
    const { node, imap, put, until } = await setUp({ settings: { mailPollSeconds: 1 } });
    imap.rewrite = without("IDLE");
    node.run();
    await eventually(() => expect(imap.count(/UID SEARCH|NOOP/)).toBeGreaterThan(1));
    await put("t");
    await until("t");
    const search = imap.lines.findLastIndex((line) => /UID SEARCH/.test(line));
    expect([imap.count(LOGIN), imap.count(/ IDLE/), imap.lines[search - 1]]).toEqual([
      1,
      0,
      expect.stringMatching(/NOOP/),
    ]);
  });

  test("R5, R7: after each reset it waits longer, leaves no connection open, and sweeps when it is back", async () => {
    const { node, imap, put, until } = await setUp({ settings: { mailPollSeconds: 3600 } });
    const random = vi.spyOn(Math, "random").mockReturnValue(0);
    onTestFinished(() => random.mockRestore());
    imap.answer = (line, link) => / EXAMINE /.test(line) && imap.links.length < 4 && link.cut() && "";
    await put("t");
    node.run();
    await until("t");
    const waits = imap.links.slice(1).map(({ openedAt }, index) => openedAt - imap.links[index].openedAt);
    // With the least jitter, each wait is half of 1, 2 and 4 seconds. A slow machine only lengthens them.
    expect(waits.map((wait, index) => wait >= 500 * 2 ** index)).toEqual([true, true, true]);
    expect(imap.links.map(({ isOpen }) => isOpen)).toEqual([false, false, false, true]);
  });

  test("R8: a link that dies silently meets its deadline, and status shows the last sweep", async () => {
    const { node, imap, put, until } = await setUp({ settings: { mailPollSeconds: 1, mailTimeoutSeconds: 2 } });
    const lastSweep = async () => (await node.status()).mail.lastSweepAt;
    node.run();
    await eventually(() => expect(imap.count(/ IDLE/)).toBeGreaterThan(0));
    const [dead, before] = [imap.links.at(-1), await lastSweep()];
    dead.isSilent = true;
    await put("t");
    await until("t");
    await eventually(async () => expect((await lastSweep()) > before).toBe(true));
    expect(dead.isOpen).toBe(false);
  });

  test("R6: a connection limit is tried again, and a refused password is not, until doctor finds it good", async () => {
    const { node, imap, smtp, clock, put, until, problem, delegate } = await setUp();
    imap.answer = refusing(LOGIN, "NO [ALERT] Too many simultaneous connections.");
    for (const _ of [1, 2]) await node.sync().catch(() => {});
    expect([await problem(), imap.count(LOGIN)]).toEqual(["mail_login_deferred", 2]);
    imap.answer = refusing(LOGIN, "NO [AUTHENTICATIONFAILED] Invalid credentials");
    smtp.answer = (line) => line.startsWith("AUTH") && "535 5.7.8 Bad credentials";
    const id = await delegate();
    for (const _ of [1, 2, 3]) {
      await node.sync().catch(() => {});
      clock.advance(HOUR);
    }
    node.run();
    expect([await problem(), imap.count(LOGIN), smtp.count(/^AUTH/)]).toEqual(["mail_login_refused", 3, 1]);
    imap.answer = smtp.answer = () => {};
    await put("t");
    await node.doctor();
    await until(...[id, "t"].sort());
    await eventually(async () => expect((await node.tasks.show(id)).status).toBe("dispatched"));
  });

  test("R6: a refusal of the old login that comes after `mail set` does not lock out the new one", async () => {
    const { node, account, put, taken } = await setUp();
    const file = join(scratch(), "token");
    writeFileSync(file, account.password);
    await node.setMail({
      ...account,
      password: undefined,
      tokenCommand: `touch ${file}.asked; until cat ${file}; do sleep 0.1; done`,
    });
    for (const path of [file, `${file}.asked`]) rmSync(path);
    const failing = node.sync().catch(({ code }) => code);
    await eventually(() => statSync(`${file}.asked`));
    await node.setMail(account);
    writeFileSync(`${file}.new`, "expired-token");
    renameSync(`${file}.new`, file);
    expect(await failing).toBe("mail_login_refused");
    await put("t");
    await node.sync();
    expect(await taken()).toEqual(["t"]);
  });
});

describe("noticing mail", () => {
  test("R9, R11: thousands of old mails are not even listed, and what came during downtime is taken once", async () => {
    const { node, imap, put, jobs } = await setUp({
      before({ plant, request }) {
        for (let index = 0; index < 3000; index++)
          plant(`old${index}`, request(`old${index}`), new Date(Date.now() - HOUR));
      },
    });
    await put("new");
    await put("moved-in", { date: new Date(Date.now() - 30 * DAY) });
    for (const _ of [1, 2]) await node.sync();
    expect([jobs, imap.count(/BODY\.PEEK\[\]/)]).toEqual([["new"], 1]);
    expect(imap.bytesDown).toBeLessThan(10_000);
  });

  test("R10: a new UIDVALIDITY loses nothing and repeats nothing", async () => {
    const { node, address, put, jobs } = await setUp({
      before: ({ put }) => put("old", { date: new Date(Date.now() - HOUR) }),
    });
    await put("first");
    await node.sync();
    await put("second");
    const config = join(lab.folder, "dovecot/dovecot.conf");
    execFileSync("doveadm", ["-c", config, "mailbox", "update", "-u", address, "--uid-validity", "7", "INBOX"]);
    await node.sync();
    expect(await lab.withInbox(address, true, (_client, { uidValidity }) => uidValidity)).toBe(7n);
    expect([jobs, await node.audit.list({ action: "message_repeated" })]).toEqual([["first", "second"], []]);
  });

  test.each([
    ["a failed search", /UID SEARCH/, "NO Busy"],
    ["an empty list of headings", /ENVELOPE/, "OK Done"],
    ["an empty download", /BODY\.PEEK\[\]/, "OK Done"],
  ])("R12: %s is an error, and the mail is read the next time", async (_kind, command, reply) => {
    const { node, imap, put, taken } = await setUp();
    await put("t");
    imap.answer = refusing(command, reply);
    await expect(node.sync()).rejects.toMatchObject({ code: expect.stringMatching(/inbox_failed|mail_withheld/) });
    imap.answer = () => {};
    await node.sync();
    expect(await taken()).toEqual(["t"]);
  });

  test.each(["Junk", "Bulk", "垃圾邮件"])(
    "R13, R14: %s is read with the same checks, nothing is changed, and a moved mail counts once",
    async (folder) => {
      const { node, imap, put, asOwner, request, jobs } = await setUp();
      await asOwner((client) => client.mailboxCreate(folder));
      await put("t", { folder });
      await put("opened", { flags: ["\\Seen"] });
      await asOwner((client) => client.append(folder, request("forged").toString().replace(CAROL, "x@c.test")));
      await node.sync();
      const flags = await asOwner(async (client) => {
        await client.mailboxOpen(folder);
        const found = await client.search({ seen: true });
        await client.messageMove("1:*", "INBOX");
        return found;
      });
      await node.sync();
      expect([jobs.sort(), flags, imap.count(/ (SELECT|STORE|MOVE|COPY|EXPUNGE)\b/)]).toEqual([["opened", "t"], [], 0]);
      expect(await node.audit.list({ action: "message_repeated" })).toEqual([]);
    },
  );

  test("R15: a mail of 100 MB is set aside and not downloaded, and one that the server withholds blocks nothing for long", async () => {
    const { node, imap, clock, put, plant, asOwner, request, taken } = await setUp();
    plant("large", Buffer.concat([request("large"), Buffer.alloc(100_000_000, `${"x".repeat(76)}\r\n`)]));
    await asOwner(() => {});
    await asOwner((client) => client.mailboxCreate("Junk"));
    for (const id of ["withheld", "unlisted", "good"]) await put(id);
    for (const id of ["first in Junk", "withheld in Junk"]) await put(id.replaceAll(" ", "-"), { folder: "Junk" });
    const [noBody, noHeading] = [
      refusing(/FETCH (\d+,)*2[ ,].*BODY\.PEEK\[\]/, "NO Corrupt"),
      refusing(/FETCH [123]:[34] .*ENVELOPE/, "NO Corrupt"),
    ];
    imap.answer = (line) => noBody(line) || noHeading(line);
    for (let round = 0; round < 6; round++) {
      await node.sync().catch(() => {});
      clock.advance(3 * MINUTE);
    }
    const kept = (await node.messages.list({ unreadable: true })).map(({ problem }) => problem.code);
    expect([await taken(), kept]).toEqual([["first-in-Junk", "good"], ["mail_too_large_to_read"]]);
    imap.answer = () => {};
    await node.sync();
    expect((await taken()).sort()).toEqual(["first-in-Junk", "good", "unlisted", "withheld", "withheld-in-Junk"]);
    expect(imap.bytesDown).toBeLessThan(100_000);
  });

  test("R13: a Junk folder that is refused is reported, stops neither set-up nor the inbox, and is read later", async () => {
    const { node, imap, put, taken, problem } = await setUp({
      async before({ imap, asOwner }) {
        await asOwner((client) => client.mailboxCreate("Spam"));
        imap.answer = refusing(/ EXAMINE "?Spam/, "NO [NOPERM] No");
      },
    });
    await put("a");
    await put("b", { folder: "Spam" });
    await node.sync();
    expect([await taken(), await problem()]).toEqual([["a"], "folder_unreadable"]);
    imap.answer = () => {};
    await node.sync();
    expect([await taken(), await problem()]).toEqual([["a", "b"], undefined]);
  });

  test("R27: the own server's verdict counts once that server is named", async () => {
    const { node, put } = await setUp();
    const headers = ["Authentication-Results: mail.lab.test; dmarc=pass header.from=c.test"];
    for (const [id, server] of [
      ["before", ""],
      ["after", "mail.lab.test"],
    ]) {
      await node.config.set("mailAuthServer", server);
      await put(id, { headers });
      await node.sync();
    }
    expect((await node.messages.list()).flatMap(({ direction, proof }) => (direction === "in" ? proof : []))).toEqual([
      "dkim",
      "address",
    ]);
  });
});

describe("sending", () => {
  const status = async (node, id) => (await node.tasks.show(id)).status;

  test("R23, R29, R31: mail leaves at its pace and within its budget, over one connection, marked and in base64", async () => {
    const { node, smtp, clock, delegate } = await setUp({ settings: { maxMailsPerMinute: 2, maxMailsPerDay: 3 } });
    for (const _ of [1, 2, 3, 4]) await delegate({ deadline: "3d" });
    const round = async (afterMs) => {
      clock.advance(afterMs);
      return [(await node.flush()).map(({ code }) => code), smtp.count(/^DATA/)];
    };
    expect(await round(0)).toEqual([["mail_paced"], 2]);
    expect(await round(MINUTE)).toEqual([["mail_budget_spent"], 3]);
    expect(await round(25 * HOUR)).toEqual([[], 4]);
    expect([
      smtp.count(/^AUTH/),
      smtp.count(/^Auto-Submitted: auto-generated/),
      smtp.count(/^Content-Transfer-Encoding: base64/),
    ]).toEqual([1, 4, 4]);
  });

  test("R30: a 4xx is tried again, and another 5xx fails once, in the server's words", async () => {
    const { node, smtp, delegate } = await setUp();
    const replies = ["451 4.7.1 Greylisted", null, "554 5.7.1 Looks like spam"];
    smtp.answer = (line) => line.startsWith("RCPT") && replies.shift();
    const first = await delegate();
    await node.flush();
    await node.sync();
    const second = await delegate();
    for (const _ of [1, 2]) await node.sync();
    expect([await status(node, first), smtp.count(/^RCPT/)]).toEqual(["dispatched", 3]);
    expect((await node.tasks.show(second)).error.message).toContain("554 5.7.1 Looks like spam");
  });

  test("R30: a quota pauses the whole outbox, and costs a dispatch neither its retries nor its SLA", async () => {
    const { node, smtp, clock, delegate } = await setUp();
    await node.peers.add(cardOf("guest", { type: "email", address: "bob@b.test" }));
    smtp.answer = (line) => line.startsWith("MAIL FROM") && "550 5.4.5 Daily user sending limit exceeded";
    const ids = [
      await delegate({ to: "guest", capability: "web-search", input: { topic: "x" }, maxRetries: 0 }),
      await delegate(),
    ];
    await node.flush();
    smtp.answer = () => {};
    clock.advance(30 * MINUTE);
    expect([(await node.sync()).problems, smtp.count(/^MAIL FROM/)]).toMatchObject([
      [{ code: "mail_quota_reached" }],
      1,
    ]);
    clock.advance(31 * MINUTE);
    await node.sync();
    expect([await status(node, ids[0]), await status(node, ids[1]), smtp.count(/^\.$/)]).toEqual([
      "dispatched",
      "dispatched",
      2,
    ]);
  });

  test("R29, R30: a link that is lost before the body is tried again, and that costs no budget", async () => {
    const { node, smtp, delegate } = await setUp({ settings: { maxMailsPerDay: 1 } });
    smtp.answer = (line, link) => line.startsWith("MAIL FROM") && link.cut() && "";
    const id = await delegate();
    expect(await node.flush()).toMatchObject([{ code: "server_unreachable" }]);
    smtp.answer = () => {};
    await node.sync();
    expect([await status(node, id), await node.approvals.list(), smtp.count(/^\.$/)]).toEqual(["dispatched", [], 1]);
  });

  test("R31: a mail that is too large once encoded is not offered to the server", async () => {
    const { node, smtp, delegate } = await setUp();
    smtp.rewrite = (text) => text.replace(/SIZE \d+/, "SIZE 12000");
    const id = await delegate({ description: "x".repeat(10_000) });
    await node.flush();
    expect([(await node.tasks.show(id)).error.message, smtp.count(/^MAIL FROM/)]).toEqual([
      expect.stringContaining("takes 12000 at most"),
      0,
    ]);
  });

  test("R25: Postfix's own bounce fails its task, and releases the hold", async () => {
    const { node, delegate } = await setUp();
    await node.peers.set("Carol", { email: "nobody@elsewhere.test" });
    const task = await node.tasks.wait(await delegate({ id: "guessable" }));
    expect([task.error, (await node.status()).held]).toMatchObject([
      { code: "DELIVERY_FAILED", message: expect.stringContaining("outside domains") },
      0,
    ]);
  });
});

describe("doctor", () => {
  const failures = ({ checks }) =>
    checks.filter(({ status }) => status === "failed").map(({ name, problem }) => [name, problem.code]);

  test("names the link that fails", async () => {
    const { node, imap, smtp, clock } = await setUp();
    const faults = [
      [smtp, (line) => line.startsWith("AUTH") && "535 5.7.8 No", "smtpLogin", "mail_login_refused"],
      [imap, refusing(LOGIN, "NO No"), "imapLogin", "mail_login_refused"],
      [imap, refusing(/ EXAMINE /, "NO Unsafe Login"), "inbox", "inbox_failed"],
      [smtp, (line) => line.startsWith("RCPT") && "550 No", "roundTrip", "mail_refused"],
      [smtp, (line) => line === "." && "250 Lost", "roundTrip", "mail_did_not_arrive"],
    ];
    for (const [proxy, answer, ...failure] of faults) {
      proxy.answer = answer;
      expect(failures(await node.doctor({ timeoutSeconds: 1 }))).toEqual([failure]);
      proxy.answer = () => {};
    }
    clock.advance(10 * MINUTE);
    expect(failures(await node.doctor())).toEqual([["clock", "clock_wrong"]]);
  });

  test("from the command line, with a private CA, tries every link and the runner", async () => {
    const [bob, { address, password, smtp, imap }] = [await user("Bob"), lab.account(free.shift())];
    expect(await bob.run(["doctor"])).toMatchObject({ code: 1, stdout: expect.stringContaining("errandry mail set") });
    await bob.json(
      ["mail", "set", "--address", address, "--smtp", smtp, "--imap", imap, "--ca", lab.ca, "--password-stdin"],
      { input: password },
    );
    await bob.setRunner("process.exit(3);");
    const { checks } = await bob.json(["doctor"]);
    expect(checks.map(({ name, status }) => `${name} ${status}`).join()).toBe(
      "dns ok,smtpTls ok,smtpLogin ok,imapTls ok,imapLogin ok,inbox ok,roundTrip ok,clock ok,runner ok",
    );
    const tried = await bob.run(["--json", "doctor", "--try-runner"]);
    expect([tried.code, failures(JSON.parse(tried.stdout))]).toEqual([1, [["runner", "runner_trial_failed"]]]);
  });
});
