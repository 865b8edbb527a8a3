// The parts of the surface that the code keeps no list of, found by asking the compiler about the source.

import { resolve } from "node:path";
import * as ast from "typescript/ast";
import { PROTOCOLS } from "../../src/protocol/index.js";

function nodesOf(node, all = []) {
  all.push(node);
  node.forEachChild((child) => void nodesOf(child, all));
  return all;
}

const textsIn = (node) => nodesOf(node).flatMap((each) => (ast.isStringLiteral(each) ? each.text : []));
const calleeOf = (node) => ast.isCallExpression(node) && (node.expression.name ?? node.expression).text;

export function readSource(compiler) {
  const { fileNames, options } = compiler.parseConfigFile(resolve("tsconfig.json"));
  const program = compiler.createProgram(fileNames, options);
  const { checker } = program.getProject();
  const nodes = fileNames.flatMap((file) => nodesOf(program.getSourceFile(file)));
  const callsOf = (name) => nodes.filter((node) => calleeOf(node) === name);

  /** A function, constant or type at the top of a file. */
  const declared = (file, name) =>
    program
      .getSourceFile(resolve(file))
      .statements.flatMap((each) => each.declarationList?.declarations ?? each)
      .find((each) => each.name?.text === name);

  const literalsOf = (type) =>
    (type.isUnionType() ? type.getTypes() : [type]).flatMap((each) => (each.isLiteralType() ? each.value : []));

  /** Each text that an expression can be, as far as its type tells. */
  function valuesOf(node) {
    if (!ast.isTemplateExpression(node)) return literalsOf(checker.getTypeAtLocation(node));
    return node.templateSpans.reduce(
      (heads, { expression, literal }) =>
        heads.flatMap((head) => valuesOf(expression).map((value) => head + value + literal.text)),
      [node.head.text],
    );
  }

  /** From the type of a call of `oneOf`, or else from the constant that it is given. */
  function choicesOf(call) {
    const typed = literalsOf(checker.getResolvedSignature(call).getReturnType());
    const list = call.arguments[2];
    if (typed.length > 0 || !ast.isIdentifier(list)) return typed;
    const constant = declared(call.getSourceFile().fileName, list.text);
    return constant ? textsIn(constant) : [];
  }

  const isEnvironment = (node) => checker.getTypeAtLocation(node).getSymbol()?.name === "ProcessEnv";

  /** The flags that a piece of the `agent-network` program asks for, and the `NAME=value` lines that it prints. */
  function scriptLines(file, start) {
    return nodesOf(start).flatMap((node) => {
      const method = calleeOf(node);
      if (method && node.expression.expression?.text === "flags")
        return valuesOf(node.arguments[0]).map((flag) => `--${flag}${method === "has" ? "" : " <value>"}`);
      if (ast.isPropertyAssignment(node) && /^[A-Z_]+$/.test(node.name.text)) return `prints ${node.name.text}`;
      const used = ast.isIdentifier(node) && node !== node.parent.name && declared(file, node.text);
      if (used && node.text.startsWith("EXIT_")) return `exits with ${valuesOf(used.initializer)}`;
      return used && ast.isFunctionDeclaration(used) ? scriptLines(file, used) : [];
    });
  }

  return {
    /** By the name under which a wrong value is complained of. */
    choices: () => [
      ...callsOf("oneOf").flatMap((call) => {
        const name = valuesOf(call.arguments[0])[0] ?? "setting";
        return choicesOf(call).map((value) => `${name} = ${value}`);
      }),
      // These are in no type, since the runtime is given its protocols.
      ...PROTOCOLS.map((make) => `dialect = ${make().name}`),
    ],

    scripts() {
      const [program, verbs] = ["src/scripts/program.ts", "src/scripts/verbs.ts"];
      const entries = declared(verbs, "VERBS").initializer.arguments[0].elements;
      return [
        ...scriptLines(program, declared(program, "runScripts")),
        ...entries.flatMap(({ elements: [{ text: verb }, action] }) => [
          verb,
          ...scriptLines(verbs, action).map((line) => `${verb} ${line}`),
        ]),
      ].map((line) => `agent-network ${line}`);
    },

    variables: () =>
      nodes.flatMap((node) => {
        if (ast.isPropertyAccessExpression(node) && /^[A-Z]\w+$|_/.test(node.name.text))
          return isEnvironment(node.expression) ? node.name.text : [];
        if (ast.isObjectBindingPattern(node) && isEnvironment(node))
          return node.elements.map((each) => (each.propertyName ?? each.name).text);
        return [];
      }),

    /** Without the calls that pass on the name of a feed event. */
    auditActions: () =>
      [
        ...callsOf("audit").map((call) => call.arguments[0]),
        ...callsOf("auditRateLimited").map((call) => call.arguments[1]),
      ].flatMap((action) => (ast.isPropertyAccessExpression(action) ? [] : valuesOf(action))),

    usageCodes: () => ["FIELD_CODES", "USAGE_CODES"].flatMap((name) => textsIn(declared("src/cli/program.ts", name))),

    refusalStatuses: () =>
      declared("src/server/admin/answer.ts", "STATUSES").initializer.properties.flatMap(({ name, initializer }) =>
        textsIn(initializer).map((code) => `${code} answers ${name.text}`),
      ),

    /** The values that a field of a type can have. */
    valuesOfField(file, name, field) {
      const type = checker.getTypeAtLocation(declared(file, name).name);
      return literalsOf(checker.getTypeOfSymbol(type.getProperty(field)));
    },
  };
}
