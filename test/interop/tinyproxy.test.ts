// The command line behind Debian's tinyproxy, which wants a login, tunnels only to listed ports, and alone knows the names.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import which from "which";
import { post } from "../../src/channel/http/post.js";
import { user } from "../support/cli.js";
import { modelServer, REAL_KEY } from "../support/model.js";
import { certificateFor, listening, useProxies } from "../support/proxies.js";
import { eventually, freePort, httpServer, scratch } from "../support/scratch.js";
import { tlsMailbox } from "../support/tls-mail.js";
import { debian } from "./lab.js";

const PASSWORD = "proxy-password";
const NAMES = "127.0.0.1 localhost alice.test bob.test hook.test mail.test model.test scout.test\n";

// The package that has the program's own name also starts a service.
beforeAll(async () => which.sync("tinyproxy", { nothrow: true }) ?? (await debian("tinyproxy-bin")));

const portOf = (url) => new URL(url).port;
const named = (url, name) => url.replace("127.0.0.1", name);

/** It has a hosts file of its own. `asked` gives the requests that it has seen. */
async function tinyproxy(...tunnelled) {
  const [folder, port] = [scratch(), await freePort()];
  const config = [`Listen 127.0.0.1\nPort ${port}\nBasicAuth ann ${PASSWORD}\nLogFile "log"\nLogLevel Connect`];
  config.push(...["443", ...tunnelled.map(portOf)].map((each) => `ConnectPort ${each}`));
  writeFileSync(join(folder, "config"), `${config.join("\n")}\n`);
  writeFileSync(join(folder, "hosts"), NAMES);
  const script = "mount --bind hosts /etc/hosts && exec tinyproxy -d -c config";
  const child = spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", script], { cwd: folder, stdio: "inherit" });
  onTestFinished(() => void child.kill("SIGKILL"));
  await eventually(async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    socket.destroy();
  });
  const url = `http://ann:${PASSWORD}@127.0.0.1:${port}`;
  const asked = () => readFileSync(join(folder, "log"), "utf8").match(/\b(GET|POST|CONNECT) (http:\/\/)?\w+\.test/g);
  return { name: `http://127.0.0.1:${port}`, url, env: { http_proxy: url, HTTPS_PROXY: url }, asked };
}

/** The same server under TLS, as model.test. */
async function behindTls(url) {
  const certificate = certificateFor("model.test");
  const front = createServer(certificate, (client) => {
    const server = connect(portOf(url), "127.0.0.1").on("error", () => client.destroy());
    client
      .on("error", () => server.destroy())
      .pipe(server)
      .pipe(client);
  });
  return { url: `https://model.test:${await listening(front)}/v1`, caFile: certificate.file };
}

/** It asks its model by the meter, and a web server by curl, which reads the variables that it was given. */
const PROGRAM = `cat >/dev/null
curl -sSf "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" \\
  -H "content-type: application/json" -d '{"model":"m","messages":[{"role":"user","content":"Hi"}]}' >/dev/null &&
curl -sSf "$0"`;

test("two friends, a model, the meter, a runner's program and a webhook all go through it", async () => {
  const [provider, web] = [
    await modelServer(),
    await httpServer((_request, response) => response.end("From the web.")),
  ];
  const model = await behindTls(provider.url);
  const proxy = await tinyproxy(model.url);
  const env = { ...proxy.env, NODE_EXTRA_CA_CERTS: model.caFile };
  const [alice, bob] = await Promise.all(
    ["Alice", "Bob"].map(async (name) => {
      const port = String(await freePort());
      const url = `http://${name.toLowerCase()}.test:${port}`;
      return { ...(await user(name, { env, init: ["--url", url, "--topup", "10"] })), name, port, url };
    }),
  );
  const meet = async (one, other) => {
    await one.befriend(other);
    await one.json(["peer", "set", other.name, "--url", `${other.url}/agent-network/v1`]);
  };
  await Promise.all([meet(alice, bob), meet(bob, alice)]);
  await alice.json(["notify", "set", "--webhook", named(web.url, "hook.test")]);
  await Promise.all([alice, bob].map((each) => each.serve("--port", each.port)));
  const doneBy = async (...runner) => {
    await bob.json(["runner", "set", runner[0], "--no-sandbox", "--api-key-stdin", ...runner.slice(1)], {
      input: REAL_KEY,
    });
    return alice.json(["delegate", "--to", "Bob", "--wait", "List rivals"]);
  };
  expect(await doneBy("model", "--base-url", model.url, "--model", "m")).toMatchObject({ status: "completed" });
  expect(
    await doneBy("command", "--meter", model.url, "--", "sh", "-c", PROGRAM, named(web.url, "scout.test")),
  ).toMatchObject({ status: "completed", result: { content: "From the web." } });
  await eventually(() =>
    expect(new Set(proxy.asked())).toEqual(
      new Set([
        ...["alice", "bob", "hook"].map((name) => `POST http://${name}.test`),
        ...["CONNECT model.test", "GET http://scout.test"],
      ]),
    ),
  );
  expect(web.requests.filter(({ headers }) => headers["proxy-authorization"])).toEqual([]);
});

test("an A2A agent's card is read, and its task done, through it", async () => {
  const {
    card,
    answer,
    expect: wanted,
  } = JSON.parse(readFileSync("test/fixtures/field/agent-behind-proxy.json", "utf8"));
  const agent = await httpServer(({ body, headers }, response) => {
    const reply = body ? { jsonrpc: "2.0", id: body.id, result: answer } : card;
    response.end(JSON.stringify(reply).replaceAll("$ORIGIN", `http://${headers.host}`));
  });
  const alice = await user("Alice", { env: { ALL_PROXY: (await tinyproxy()).url.replace("http://", "") } });
  await alice.json(["peer", "add", named(agent.url, "scout.test")]);
  expect(await alice.json(["delegate", "--to", "Scout", "--wait", "List rivals"])).toMatchObject({
    status: wanted.status,
    result: { content: wanted.content },
  });
});

test("mail is sent and read through it, where it allows those ports", async () => {
  const { account, caFile } = await tlsMailbox();
  const { address, smtp, imap, password } = account;
  const [open, strict, alice] = [await tinyproxy(smtp, imap), await tinyproxy(), await user("Alice")];
  const set = ["mail", "set", "--address", address, "--smtp", smtp, "--imap", imap, "--ca", caFile, "--password-stdin"];
  const refusal = await alice.refusal([...set, "--proxy", strict.url], { input: password });
  expect(refusal).toMatchObject({ code: "proxy_refused", message: expect.stringContaining(strict.name) });
  expect(JSON.stringify(refusal)).not.toContain(PASSWORD);
  await alice.json([...set, "--proxy", open.url], { input: password });
  expect((await alice.json(["doctor"])).checks).toContainEqual(
    expect.objectContaining({ name: "roundTrip", status: "ok" }),
  );
});

test("its own refusals are told from a server's, and only a server's leave a message in doubt", async () => {
  const proxy = await tinyproxy();
  const failing = await httpServer((_request, response) => response.writeHead(500).end());
  const [plain, closed] = [named(failing.url, "scout.test"), `scout.test:${await freePort()}`];
  for (const [through, url, outcome, code] of [
    [proxy.name, plain, "later", "proxy_login_refused"],
    [proxy.url.replace(PASSWORD, "wrong"), plain, "later", "proxy_login_refused"],
    [proxy.url.replace(PASSWORD, "wrong"), `https://${closed}`, "later", "proxy_login_refused"],
    [proxy.url, `http://${closed}`, "later", "proxy_refused"],
    [proxy.url, `https://${closed}`, "later", "proxy_refused"],
    [proxy.url, plain, "unknown", "http_status"],
  ]) {
    useProxies({ ALL_PROXY: through });
    const { signal } = new AbortController();
    const request = {
      url,
      text: "{}",
      headers: {},
      secrets: [],
      maxReplyBytes: 10_000,
      signal,
      keepWaiting: async () => true,
    };
    expect(await post(request), `${url} by ${through}`).toMatchObject({ outcome, problem: { code } });
  }
  expect(failing.requests).toHaveLength(1);
});
