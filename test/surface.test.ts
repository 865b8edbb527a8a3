// What programs may rely on. A line may be added to the snapshot, and none may change or go: see CONTRIBUTING.md.

import { API } from "typescript/sync";
import { expect, onTestFinished, test } from "vitest";
import { asField, coreOf } from "../src/api/input.js";
import { OPERATIONS } from "../src/api/operations.js";
import { endpointsOf } from "../src/api/remote/endpoints.js";
import { problems } from "../src/catalogue/problems.js";
import { PROVIDERS } from "../src/channel/mail/providers.js";
import { EXIT } from "../src/cli/shell.js";
import { actionOf } from "../src/engine/task/record.js";
import { served } from "./support/admin.js";
import { commandsOf } from "./support/commands.js";
import { connect } from "./support/mcp.js";
import { libraryLines } from "./support/surface-library.js";
import { shapeLister } from "./support/surface-shapes.js";
import { readSource } from "./support/surface-source.js";

function commandLines() {
  return commandsOf().flatMap(({ command, path }) => {
    const name = ["errandry", ...path].join(" ");
    const given = command.registeredArguments;
    const needed = [
      ...given.flatMap((each, index) => (each.required ? `argument ${index + 1}` : [])),
      ...command.options.flatMap(({ mandatory, long }) => (mandatory ? long : [])),
    ];
    return [
      `${name} requires ${needed.sort().join(", ") || "nothing"}`,
      ...given.map((each, index) => `${name} argument ${index + 1}: ${each.name()}${each.variadic ? "..." : ""}`),
      ...command.options.map(({ flags }) => `${name} ${flags}`),
    ];
  });
}

function choiceLines() {
  return Object.values(OPERATIONS).flatMap(({ input }) =>
    Object.entries(input).flatMap(([name, field]) => {
      const { type, options } = coreOf(asField(field).schema);
      return type === "enum" ? options.map((value) => `${name === "kind" ? "runner" : name} = ${value}`) : [];
    }),
  );
}

function adminLines({ paths, components }) {
  const { given, read } = shapeLister(components.schemas);
  const contentLines = (path, { content = {} }, list) =>
    Object.entries(content).flatMap(([type, { schema }]) => (schema ? list(path, schema) : `${path} as ${type}`));
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters, requestBody = {}, responses, ...operation }]) => {
      const name = `${method.toUpperCase()} ${path}`;
      const all = parameters.map((each) => (each.$ref ? components.parameters[each.$ref.split("/").at(-1)] : each));
      const sent = all
        .filter((each) => each.in !== "path")
        .map((each) => ({ ...each, key: `${each.in}.${each.name}` }));
      const needed = [...sent, { ...requestBody, key: "body" }].flatMap(({ required, key }) => (required ? key : []));
      return [
        `${name} requires ${needed.sort().join(", ") || "nothing"}`,
        ...Object.keys(operation).flatMap((key) => (operation[key] === true ? `${name} allows ${key}` : [])),
        ...sent.flatMap(({ key, schema }) => given(`${name} ${key}`, schema)),
        ...contentLines(`${name} body`, requestBody, given),
        ...Object.entries(responses).flatMap(([status, answer]) =>
          contentLines(status === "default" ? "any refusal" : `${name} ${status}`, answer, read),
        ),
      ];
    }),
  );
}

function toolLines({ name, inputSchema, outputSchema }) {
  const { given, read } = shapeLister();
  return [...given(name, inputSchema), ...(outputSchema ? read(`${name} answer`, outputSchema) : [])];
}

/** A feed event is audited under its own name, except for these. */
function renamedInAudit(events) {
  return ["requester", "provider"].flatMap((role) =>
    events.flatMap((name) => {
      const action = actionOf({ role }, { name });
      return action === name ? [] : `${action} for a ${role}'s ${name}`;
    }),
  );
}

test("the public surface is as released", async () => {
  const self = await served("Alice");
  const { tools } = await (await connect(self)).client.listTools();
  const openApi = await (await fetch(`${self.url}/openapi.json`)).json();
  const compiler = new API();
  onTestFinished(() => compiler.close());
  const source = readSource(compiler);
  const events = source.valuesOfField("src/feed/types.ts", "Note", "name");
  const sections = {
    commands: commandLines(),
    choices: [...source.choices(), ...choiceLines(), ...PROVIDERS.map(({ name }) => `mail provider = ${name}`)],
    "exit codes": [
      ...Object.entries(EXIT).map(([name, code]) => `${name} = ${code}`),
      ...source.usageCodes().map((code) => `usage for ${code}`),
    ],
    "agent-network": source.scripts(),
    "environment variables": source.variables(),
    settings: Object.keys(await self.node.config.all()),
    routes: (await endpointsOf(self.node.context)).map(({ method, path }) => `${method} ${path}`),
    "admin API": adminLines(openApi),
    "MCP tools": tools.flatMap(toolLines),
    library: libraryLines(compiler),
    "error codes": [...Object.keys(problems), ...source.refusalStatuses()],
    "feed events": events,
    "audit actions": [...source.auditActions(), ...renamedInAudit(events)],
    notices: source.valuesOfField("src/runtime/channel.ts", "Notice", "type"),
  };
  const text = Object.entries(sections).map(([title, lines]) => {
    // Or else an update would quietly accept a reader that has lost its way in the source.
    expect(lines, title).not.toEqual([]);
    return `# ${title}\n${[...new Set(lines)].sort().join("\n")}\n`;
  });
  await expect(text.join("\n")).toMatchFileSnapshot("fixtures/surface.txt");
});
