// Proxies on loopback. Whatever host they are asked for is at 127.0.0.1, so they alone know the names under .test.

import { execFileSync } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer, request } from "node:http";
import { connect, createServer, isIP } from "node:net";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { PROXY_VARIABLES } from "../../src/base/net/proxy.js";
import { scratch } from "./scratch.js";

const NO_PROXIES = Object.fromEntries(PROXY_VARIABLES.map((name) => [name, ""]));

/** These are the only proxy variables until the test ends. */
export function useProxies(variables) {
  for (const [name, value] of Object.entries({ ...NO_PROXIES, ...variables })) vi.stubEnv(name, value);
}

/** DNS knows these names, each with a list of addresses, and no others. */
export function useNames(known = {}) {
  vi.spyOn(dns, "lookup").mockImplementation((name, options, done = options) => {
    const found = (isIP(name) ? [name] : (known[name] ?? [])).map((address) => ({ address, family: isIP(address) }));
    const unknown = Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: "ENOTFOUND" });
    const answer = options.all ? [found] : [found[0]?.address, found[0]?.family];
    process.nextTick(done, ...(found.length > 0 ? [null, ...answer] : [unknown]));
  });
}

/** Gives its port. It ends with the test, and so do its connections. */
export async function listening(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

function splice(client, port, yes, no) {
  const server = connect(port, "127.0.0.1", () => {
    client.write(yes);
    client.pipe(server).pipe(client);
  });
  server.on("error", () => client.end(no));
  client.on("close", () => server.destroy());
}

/** `login` is USER:PASSWORD. `asked` lists each request's method and target. */
export async function httpProxy({ login, tunnels = true } = {}) {
  const asked = [];
  const admits = ({ method, url, headers }) => {
    asked.push(`${method} ${url}`);
    return !login || headers["proxy-authorization"] === `Basic ${Buffer.from(login).toString("base64")}`;
  };
  const server = createHttpServer((incoming, response) => {
    if (!admits(incoming)) return response.writeHead(407).end();
    const { port, pathname, search } = new URL(incoming.url);
    const { "proxy-authorization": _, ...headers } = incoming.headers;
    const options = { host: "127.0.0.1", port, path: pathname + search, method: incoming.method, headers };
    const onward = request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    incoming.pipe(onward.on("error", () => response.headersSent || response.writeHead(502).end()));
    response.on("close", () => onward.destroy());
  }).on("connect", (incoming, client) => {
    const line = (status) => `HTTP/1.1 ${status}\r\n\r\n`;
    if (!admits(incoming)) client.end(line("407 Proxy Authentication Required"));
    else if (!tunnels) client.end(line("403 Forbidden"));
    else splice(client, Number(incoming.url.split(":").at(-1)), line("200 OK"), line("502 Bad Gateway"));
  });
  const address = `127.0.0.1:${await listening(server)}`;
  return { address, url: `http://${address}`, asked };
}

/** RFC 1928 and RFC 1929, for names alone. */
export async function socksProxy({ login } = {}) {
  const asked = [];
  const talk = async (client) => {
    const exchange = async (...bytes) => {
      client.write(Buffer.from(bytes));
      return (await once(client, "data"))[0];
    };
    await once(client, "data");
    let said = await exchange(5, login ? 2 : 0);
    if (login) {
      const end = 2 + said[1];
      if (`${said.subarray(2, end)}:${said.subarray(end + 1)}` !== login) return client.end(Buffer.from([1, 1]));
      said = await exchange(1, 0);
    }
    const port = said.readUInt16BE(said.length - 2);
    asked.push(`${said.subarray(5, -2)}:${port}`);
    const reply = (code) => Buffer.from([5, code, 0, 1, 0, 0, 0, 0, 0, 0]);
    splice(client, port, reply(0), reply(5));
  };
  const address = `127.0.0.1:${await listening(createServer((client) => talk(client).catch(() => {})))}`;
  return { address, url: `socks5://${address}`, asked };
}

/** A self-signed certificate for these names, and its key. */
export function certificateFor(...names) {
  const [file, keyFile] = [join(scratch(), "cert.pem"), join(scratch(), "key.pem")];
  const alternatives = names.map((name) => `${isIP(name) ? "IP" : "DNS"}:${name}`).join();
  const how = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test".split(" ");
  execFileSync("openssl", [...how, "-addext", `subjectAltName=${alternatives}`, "-keyout", keyFile, "-out", file], {
    stdio: "ignore",
  });
  return { file, cert: readFileSync(file, "utf8"), key: readFileSync(keyFile, "utf8") };
}
