// Walks the table of operations: each refuses the callers that it should, and the same bad input, on every face.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { flag, text } from "../src/api/fields.js";
import { asField, coreOf } from "../src/api/input.js";
import { nodeOf } from "../src/api/node.js";
import { operation } from "../src/api/operation.js";
import { OPERATIONS } from "../src/api/operations.js";
import { allCommands, runCli } from "../src/cli/program.js";
import { allTools } from "../src/mcp/tools.js";
import { operationRoutes } from "../src/server/admin/routes.js";
import { callerOf, operationsOf, served } from "./support/admin.js";
import { cardOf } from "./support/guests.js";
import { connect } from "./support/mcp.js";
import { scratch } from "./support/scratch.js";

/** No library, command or tool has the vendors' own operations. */
const TABLE = Object.entries(OPERATIONS).filter(([name]) => !name.startsWith("vendor."));

// Who may call what is written out here, so that a slip in a declaration fails.
const FOR_CUSTOMERS = `delegate tasks.page tasks.show tasks.wait tasks.file tasks.cancel tasks.answer peers.providers
  data.put data.preview data.list data.remove audit.list audit.pieces workflows.planEither workflows.runEither workflows.list
  workflows.line workflows.wait workflows.download workflows.outline workflows.retry workflows.cancel
  workflows.answer workflows.files workflows.file webhooks.add webhooks.list webhooks.show webhooks.test
  webhooks.deliveries webhooks.resend webhooks.remove tasks.thread tasks.tree
  customers.show invoices.list invoices.download catalogue tasks.rate data.show customers.export`.split(/\s+/);
const FOR_VENDORS =
  "vendor.show vendor.tasks vendor.propose vendor.pause vendor.resume invoices.list invoices.download";
const READING_BY_POST = ["audit.verify", "ledger.verify", "receipts.verify"];
const ALWAYS_THE_OWNERS =
  `setMail setPassphrase rotateKeys peers.issueKey peers.mend peers.settle customers.bind customers.topup
  customers.remove invoices.credit ledger.topup tokens.issue vendors.invite vendors.approve bots.pair`.split(/\s+/);
/** These name a path, or sign a browser in. */
const ONLY_ON_THIS_MACHINE = [
  "backup",
  "importWorkspace",
  "exportWorkspace",
  "tasks.saveFiles",
  "workflows.saveFiles",
  "tokens.link",
];

/** The operations behind the commands and the tools that have code of their own. */
const COMMANDS = {
  delegate: ["delegate"],
  setMail: ["mail set"],
  setRunner: ["runner set command", "runner set model"],
  setPassphrase: ["passphrase remove"],
  "bots.set": ["bot set"],
  "tasks.wait": ["task wait"],
  "tasks.saveFiles": ["task files"],
  "tasks.receipt": ["task receipt"],
  "tasks.complete": ["task complete"],
  "peers.add": ["peer add"],
  "peers.set": ["peer set"],
  "peers.test": ["peer test"],
  "peers.issueKey": ["peer key"],
  "workflows.ask": ["ask"],
  "workflows.run": ["workflow run"],
  "workflows.wait": ["workflow wait"],
  "workflows.retry": ["workflow retry"],
  "workflows.set": ["workflow set"],
  "workflows.answer": ["workflow answer"],
  "workflows.saveFiles": ["workflow files"],
  "schedules.add": ["schedule add"],
  "schedules.run": ["schedule run"],
  "ledger.show": ["ledger show"],
  "audit.pieces": ["audit export"],
  "customers.export": ["customer export"],
};
const TOOLS = { delegate: ["delegate", {}], "tasks.list": ["tasks", {}], "tasks.cancel": ["cancel", { taskId: "x" }] };

const SAMPLES = {
  amount: "1",
  file: Buffer.from("x"),
  key: "name",
  kind: "manual",
  platform: "telegram",
  stars: 5,
  listener() {},
};

/** Values for what it cannot do without, which pass the check of its input. */
function sampleOf({ input }) {
  const needed = Object.entries(input).filter(([, each]) => {
    const { schema, http } = asField(each);
    return coreOf(schema).type === "unknown"
      ? schema.type === "unknown"
      : !(http ?? schema).safeParse(undefined).success;
  });
  return Object.fromEntries(needed.map(([name]) => [name, SAMPLES[name] ?? "x"]));
}

/** What a field's own schema refuses, of the values that every face can carry. */
function badValuesOf(field) {
  const { schema } = asField(field);
  const { type, minValue, maxValue } = coreOf(schema);
  const tried = {
    enum: ["nonsense"],
    number: [minValue - 1, maxValue + 1, "many"],
    string: ["  ", "x".repeat(30_000)],
    union: ["-1"],
  };
  return (tried[type] ?? []).filter((value) => {
    try {
      return !schema.safeParse(value).success;
    } catch {
      return true;
    }
  });
}

const codeOf = (calling) => calling.then(() => "done").catch(({ code }) => code);

function byLibrary(node, name, input) {
  const { internal, args } = OPERATIONS[name];
  if (internal) return codeOf(node.call(name, input));
  const options = Object.fromEntries(Object.entries(input).filter(([field]) => !args.includes(field)));
  const method = name.split(".").reduce((parent, word) => parent[word], node);
  return codeOf(method(...args.map((field) => input[field]), options));
}

function byHttp(call, name, input) {
  const [{ method, path, inQuery, upload }] = operationRoutes().find(([, each]) => each === OPERATIONS[name]);
  const sent = Object.entries(input).filter(([field]) => !path.includes(`{${field}}`) && field !== upload?.[0]);
  const isInQuery = ([field]) => upload || /GET|DELETE/.test(method) || field in inQuery.shape;
  const address = path.replace(/\{(\w+)\}/g, (_all, field) => encodeURIComponent(input[field]));
  const body = upload ? "x" : Object.fromEntries(sent.filter((each) => !isInQuery(each)));
  return call(`${method} ${address}?${new URLSearchParams(sent.filter(isInQuery))}`, body);
}

async function cli(home, args) {
  let printed = "";
  const write = vi.spyOn(process.stdout, "write").mockImplementation((piece) => {
    printed += piece;
    return true;
  });
  const exit = await runCli(["--home", home, ...args]).finally(() => write.mockRestore());
  return { exit, printed };
}

/** One answer for each of the operation's commands that can carry `field`. */
async function byCommands(home, name, field, value) {
  const { cli: plain, args, input } = OPERATIONS[name];
  const own = allCommands().filter(({ usage }) => COMMANDS[name]?.includes(usage.replace(/ [<[].*/, "")));
  const file = join(scratch(), "x");
  writeFileSync(file, "x");
  const answers = [];
  for (const { usage, fields = {} } of plain ? [{ ...plain, fields: input }] : own) {
    const given = [...usage.matchAll(/[<[](\w+)/g)].map(([, word], index) =>
      plain && (args[index] ?? word) === field ? String(value) : /file|source/.test(word) ? file : "1",
    );
    const long = fields[field]?.flag?.usage.split(" ")[0];
    if (field && !long && !given.includes(String(value))) continue;
    const needed = Object.values(fields).flatMap(({ flag }) => {
      const [option] = /^--(address|base-url|model) /.exec(flag?.usage) ?? [];
      return option && !usage.startsWith("peer") ? [option.trim(), "a@b.test"] : [];
    });
    const words = usage.replace(/ [<[].*/, "").split(" ");
    const flags = [...needed, ...(long ? [`${long}=${value}`] : [])];
    const { exit, printed } = await cli(home, ["--json", ...words, ...flags, "--", ...given]);
    answers.push({ exit, code: JSON.parse(printed).error?.code });
  }
  return answers;
}

test("a bad value is refused with the same code on every face, and changes nothing", async () => {
  const self = await served("Alice");
  const [call, mcp] = [await self.as(), await connect(self)];
  const tools = Object.fromEntries(allTools());
  const before = await self.node.audit.verify();
  const tried = { library: 0, http: 0, cli: 0, mcp: 0 };
  for (const [name, declared] of TABLE) {
    for (const [field, each] of Object.entries(declared.input)) {
      for (const value of badValuesOf(each)) {
        const [input, about] = [
          { ...sampleOf(declared), [field]: value },
          `${name} ${field}=${`${value}`.slice(0, 9)}`,
        ];
        const code = await byLibrary(self.node, name, input);
        expect(code, about).toMatch(/^(value_missing|text_too_long|(choice|number|decimal|amount|field)_invalid)$/);
        tried.library++;
        // A query of 30,000 characters never reaches a route.
        if (declared.http && asField(each).http && !(declared.http.route.startsWith("GET") && value.length > 999)) {
          const { status, json } = await byHttp(call, name, input);
          // What does not fit the OpenAPI document is 400, under the codes that it was released with.
          if (status === 400) expect(json.error.message, about).toContain(field);
          else expect([status, json.error?.code], about).toEqual([422, code]);
          tried.http++;
        }
        for (const answer of await byCommands(self.home, name, field, value)) {
          expect(answer, about).toEqual({ exit: 2, code });
          tried.cli++;
        }
        const [tool, usual] = declared.mcp ? [declared.mcp.tool, sampleOf(declared)] : (TOOLS[name] ?? []);
        if (tool && field in tools[tool].input.shape) {
          expect(await mcp.call(tool, { ...usual, [field]: value }), about).toMatchObject({
            isError: true,
            error: { code },
          });
          tried.mcp++;
        }
      }
    }
  }
  expect(await self.node.audit.verify()).toEqual(before);
  for (const [face, least] of Object.entries({ library: 190, http: 140, cli: 130, mcp: 15 }))
    expect(tried[face], face).toBeGreaterThan(least);
});

test("an unknown field is refused, and so by HTTP is any that names a path or a program", async () => {
  const self = await served("Alice");
  const [call, mcp] = [await self.as(), await connect(self)];
  for (const [name, declared] of TABLE) {
    const input = { ...sampleOf(declared), budjet: "1" };
    expect(await codeOf(self.node.call(name, input)), name).toBe("request_field_unknown");
    if (declared.http) expect((await byHttp(call, name, input)).code, name).toBe("request_field_unknown");
  }
  for (const [tool] of allTools())
    expect((await mcp.call(tool, { budjet: 1 })).error.code).toBe("request_field_unknown");
  for (const [name, fields] of Object.entries({
    setRunner: "program args env read write network meter preset configFile",
    setMail: "tokenCommand",
    "notices.set": "openclaw",
    "peers.set": "tools",
  })) {
    for (const field of fields.split(" ")) {
      const { code } = await byHttp(call, name, { ...sampleOf(OPERATIONS[name]), [field]: "x" });
      expect(code, `${name} ${field}`).toBe("request_field_unknown");
    }
  }
  expect(ONLY_ON_THIS_MACHINE.filter((name) => OPERATIONS[name].http || OPERATIONS[name].mcp)).toEqual([]);
});

test("a customer and a read-only token are refused all but what is theirs, before any input is read", async () => {
  const { node, as } = await served("Platform");
  await node.customers.add("acme");
  const [customer, reader] = [await as({ customer: "acme" }), await as({ readOnly: true })];
  const confined = nodeOf({ ...node.context, customerId: "acme" });
  for (const [name, declared] of TABLE) {
    const input = { ...sampleOf(declared), budjet: "1" };
    const toCustomer = FOR_CUSTOMERS.includes(name) ? "request_field_unknown" : "token_out_of_scope";
    expect(await codeOf(confined.call(name, input)), name).toBe(toCustomer);
    if (!declared.http) continue;
    expect((await byHttp(customer, name, input)).code, name).toBe(toCustomer);
    const reads = declared.http.route.startsWith("GET") || READING_BY_POST.includes(name);
    expect((await byHttp(reader, name, input)).code, name).toBe(reads ? "request_field_unknown" : "token_read_only");
  }
});

test("a vendor, an invite and everyone else are each refused all but what is theirs", async () => {
  const { node, url, as } = await served("Platform");
  await node.customers.add("acme");
  const bearing = ({ token }) => callerOf(url, { Authorization: `Bearer ${token}` });
  const card = cardOf("scout", { type: "email", address: "scout@vendor.test" }, { auth: null });
  const used = bearing(await node.vendors.invite());
  const vendor = bearing((await used("POST /vendor", { card, trialInput: { topic: "x" } })).json);
  const callers = [vendor, bearing(await node.vendors.invite()), await as(), await as({ customer: "acme" })];
  const reached = callers.map(() => []);
  for (const [name, declared] of Object.entries(OPERATIONS).filter(([, { http }]) => http))
    for (const [index, call] of callers.entries()) {
      const { code } = await byHttp(call, name, { ...sampleOf(declared), budjet: "1" });
      if (code === "request_field_unknown") reached[index].push(name);
      else expect(code, name).toMatch(/^(token_out_of_scope|token_refused|rate_limited)$/);
    }
  const [ofVendor, ofInvite, ...ofOthers] = reached;
  expect([ofVendor.sort(), ofInvite]).toEqual([FOR_VENDORS.split(" ").sort(), ["vendor.signUp"]]);
  expect(ofOthers.flat().filter((name) => name.startsWith("vendor."))).toEqual([]);
});

test("what is always the owner's needs the passphrase on every face, and is no tool", async () => {
  const self = await served("Alice");
  const call = await self.as();
  await self.node.setPassphrase("correct horse");
  const stranger = nodeOf({ ...self.node.context, owner: { ask: async () => undefined, proven: null } });
  const guarded = TABLE.filter(([, { passphrase }]) => passphrase);
  expect(guarded.map(([name]) => name).sort()).toEqual(ALWAYS_THE_OWNERS.toSorted());
  for (const [name, declared] of guarded) {
    const input = sampleOf(declared);
    expect(await byLibrary(stranger, name, input), name).toBe("passphrase_needed");
    if (declared.http) expect((await byHttp(call, name, input)).code, name).toBe("passphrase_needed");
    expect(await byCommands(self.home, name), name).toEqual([{ exit: 1, code: "passphrase_needed" }]);
    expect(declared.mcp, name).toBeUndefined();
  }
});

test("each declaration is whole, and none hides another", () => {
  for (const [name, { help, input, args, output, http, cli }] of TABLE) {
    if (http) expect(output ?? http.downloads, `${name} needs an output`).toBeDefined();
    if (!cli) continue;
    expect(help, `${name} needs a help`).toBeDefined();
    for (const [index, [, word]] of [...cli.usage.matchAll(/[<[](\w+)/g)].entries())
      expect(input, name).toHaveProperty([args[index] ?? word]);
  }
  const subjects = Object.values(import.meta.glob("../src/api/*/*.ts", { eager: true })).flatMap(Object.entries);
  const names = subjects.flatMap(([name, table]) => (name.endsWith("Operations") ? Object.keys(table) : []));
  expect(names.sort()).toEqual(Object.keys(OPERATIONS).sort());
  const routes = operationRoutes().flatMap(([{ id, route }]) => [id, route.replace(/\{\w+\}/g, "{}")]);
  expect(routes).toEqual([...new Set(routes)]);
});

test("one entry in the table is a method, a route, a command and a tool", async () => {
  OPERATIONS["peers.greet"] = operation({
    help: "peerShow",
    input: { peer: text, word: flag("--word <word>", "peerName", text.default("Hello")) },
    args: ["peer"],
    run: (_context, { peer, word }) => ({ greeting: `${word}, ${peer}` }),
    output: ({ object, text }) => object({ greeting: text }),
    http: { route: "GET /peers/{peer}/greeting", id: "greetPeer" },
    cli: { usage: "peer greet <peer>", examples: ["Bob"], show: ({ greeting }) => greeting },
    mcp: { tool: "greet", description: "Greets a peer.", takes: ["peer"] },
  });
  onTestFinished(() => delete OPERATIONS["peers.greet"]);
  const { node, home, url, as } = await served("Alice");
  expect(await node.peers.greet("Bob", { word: "Hi" })).toEqual({ greeting: "Hi, Bob" });
  expect((await (await as())("GET /peers/Bob/greeting?word=Hi")).json).toEqual({ greeting: "Hi, Bob" });
  expect((await operationsOf(url)).operations.map(({ operationId }) => operationId)).toContain("greetPeer");
  expect(await cli(home, ["peer", "greet", "Bob", "--word", "Hi"])).toEqual({ exit: 0, printed: "Hi, Bob\n" });
  const { call, isReadOnly } = Object.fromEntries(allTools()).greet;
  expect(await call(node, { peer: "Bob", offset: 0 })).toEqual({ untrusted: { result: { greeting: "Hello, Bob" } } });
  expect(isReadOnly).toBe(true);
});

test("a list or an object is no number and no choice", async () => {
  const { node, as } = await served("Alice");
  const call = await as();
  for (const value of [[5], { toString: 1 }]) {
    for (const field of ["maxRetries", "priority"]) {
      const order = { description: "x", [field]: value };
      expect(await codeOf(node.delegate(order))).toBe("field_invalid");
      expect(await call("POST /tasks", order)).toMatchObject({ status: 400, code: "field_invalid" });
    }
  }
});

test("a long list is read no further than its first wrong entry", async () => {
  const { node } = await served("Alice");
  const get = vi.fn(() => "");
  const requirements = Object.defineProperty(["", "", ""], 2, { get });
  expect(await codeOf(node.delegate({ description: "x", requirements }))).toBe("value_missing");
  expect(get).not.toHaveBeenCalled();
});

test("a command spells its own fields as flags, but not a workflow's parameter of the same name", async () => {
  const { home } = await served("Alice");
  const file = join(scratch(), "flow.yaml");
  writeFileSync(file, "name: flow\nparameters: { input: {} }\nsteps: [{ id: a, description: '{{input}}' }]\n");
  const errorOf = async (...args) => JSON.parse((await cli(home, ["--json", ...args])).printed).error;
  expect((await errorOf("workflow", "run", file)).remedy).toContain("--param input=VALUE");
  expect((await errorOf("delegate", "--max-retries", "many", "x")).message).toContain("--max-retries");
});

test("the owner as runner keeps no model's key", async () => {
  const { node, as } = await served("Alice");
  expect((await (await as())("PUT /runner", { kind: "manual", apiKey: "sk-1" })).status).toBe(200);
  expect(await node.context.store.read((db) => node.context.vault.read(db, "modelKey:"))).toBeNull();
});

test("the admin API is described in its own terms, and never in a command line's", async () => {
  const { url } = await served("Alice");
  const described = (await (await fetch(`${url}/openapi.json`)).text()).match(/"(summary|description)":"[^"]*"/g);
  expect(described.filter((each) => /standard input|--\w|repeat for more|:"Print/.test(each))).toEqual([]);
  for (const [{ id, summary, inBody }, { input }] of operationRoutes()) {
    expect(summary, id).toMatch(/^[A-Z].*\.$/);
    // The help of `--no-sandbox` says the opposite of what `sandbox: true` does.
    for (const [name, { flag }] of Object.entries(input))
      if (flag?.usage.startsWith("--no-") && name in inBody.shape)
        expect(inBody.shape[name].description, name).toMatch(/^False /);
  }
});
