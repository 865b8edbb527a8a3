// The library's published declarations, which leave out whatever is marked `@internal`.

import { resolve } from "node:path";
import { SymbolFlags, TypeFlags } from "typescript/sync";
import { problems } from "../../src/catalogue/problems.js";
import { shapeLister } from "./surface-shapes.js";

const OPAQUE = ["Json", "JsonObject"];

/** The error codes have a section of their own. */
function isErrorCode(type) {
  const values = new Set(type.isUnionType() ? type.getTypes().map(({ value }) => value) : []);
  return values.size === Object.keys(problems).length && Object.keys(problems).every((code) => values.has(code));
}

const isOptional = (symbol) => Boolean(symbol.flags & SymbolFlags.Optional);
const mayBeUndefined = (type) => type.isUnionType() && type.getTypes().some(({ flags }) => flags & TypeFlags.Undefined);
const isOurs = (symbol) => symbol.declarations.every(({ path }) => !path.includes("/node_modules/"));

function listOf(schemas, needed) {
  const properties = Object.fromEntries(schemas.map((schema, index) => [`#${index + 1}`, schema]));
  return { properties, required: Object.keys(properties).slice(0, needed) };
}

/**
 * Turns types into JSON Schemas, with `takes` and `gives` for a function. Those that are exported gather in `named`.
 * Any other is written out where it is met, since no program can use its name.
 */
function translator(checker, exportedAs) {
  const [named, path] = [{}, new Set()];

  function schemaOf(type) {
    if (type.flags & TypeFlags.BooleanLike) return { type: "boolean" };
    if (type.isLiteralType()) return { const: type.value };
    if (type.isIntrinsicType() || type.isTemplateLiteralType()) return { type: checker.typeToString(type) };
    if (type.isTypeParameter()) return type.getConstraint() ? schemaOf(type.getConstraint()) : {};
    const [alias, symbol] = [type.getAliasSymbol(), type.getSymbol()];
    if (OPAQUE.includes(alias?.name)) return { type: alias.name };
    if (isErrorCode(type)) return { type: "error code" };
    if (type.isUnionType()) return { anyOf: type.getTypes().map(schemaOf) };
    const within = type.isTypeReference() ? checker.getTypeArguments(type) : [];
    if (checker.isTupleType(type)) return { type: "tuple", ...listOf(within.map(schemaOf), within.length) };
    if (symbol && !isOurs(symbol) && !symbol.name.startsWith("__")) {
      const holds = /^(Promise|\w*(Array|Iterable|Generator))$/.test(symbol.name) && symbol.name !== "Uint8Array";
      return { type: symbol.name, ...(holds && { items: schemaOf(within[0]) }) };
    }
    if (path.has(type.id)) return exportedAs.has(type.id) ? { $ref: exportedAs.get(type.id) } : { type: "itself" };
    const name = exportedAs.get(type.id);
    path.add(type.id);
    const body = named[name] ?? bodyOf(type);
    path.delete(type.id);
    if (!name) return body;
    named[name] = body;
    return { $ref: name };
  }

  function bodyOf(type) {
    const signatures = type.getCallSignatures();
    if (signatures.length > 0) return { anyOf: signatures.map(functionOf) };
    const isClass = Boolean(type.getSymbol()?.flags & SymbolFlags.Class);
    const fields = type.getProperties().filter((each) => (!isClass || isOurs(each)) && !each.name.includes("#"));
    const rest = type.getStringIndexType();
    return {
      type: "object",
      readOnly: fields.some(({ name }) => name === "close"),
      properties: Object.fromEntries(
        fields.map((each) => [each.name, schemaOfValue(checker.getTypeOfSymbol(each), isOptional(each))]),
      ),
      required: fields.filter((each) => !isOptional(each)).map(({ name }) => name),
      ...(rest && { additionalProperties: schemaOf(rest) }),
    };
  }

  function schemaOfValue(type, mayLack) {
    const schema = schemaOf(type);
    return mayLack && schema.anyOf ? { anyOf: schema.anyOf.filter(({ type }) => type !== "undefined") } : schema;
  }

  /** Parameters go by position, since no caller sees their names. */
  function functionOf(signature) {
    const parameters = signature.getParameters().flatMap((each) => {
      const [type, declared] = [checker.getTypeOfSymbol(each), each.valueDeclaration.resolve()];
      if (!declared.dotDotDotToken) return { type, mayLack: checker.isOptionalParameter(declared) };
      return checker.getTypeArguments(type).map((element) => ({ type: element, mayLack: mayBeUndefined(element) }));
    });
    const needed = parameters.filter(({ mayLack }) => !mayLack).length;
    const schemas = parameters.map(({ type, mayLack }) => schemaOfValue(type, mayLack));
    return { type: "function", takes: listOf(schemas, needed), gives: schemaOf(signature.getReturnType()) };
  }

  return { named, schemaOf };
}

export function libraryLines(compiler) {
  const file = resolve("dist/index.d.ts");
  const program = compiler.createProgram([file], compiler.parseConfigFile(resolve("tsconfig.json")).options);
  const { checker } = program.getProject();
  const exports = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))).map((each) => {
    const symbol = checker.getAliasedSymbol(each);
    const isType = symbol.flags & SymbolFlags.Type;
    return {
      name: each.name,
      type: isType ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol),
    };
  });
  const { named, schemaOf } = translator(checker, new Map(exports.map(({ name, type }) => [type.id, name])));
  const { read } = shapeLister(named);
  // A function or class comes with all that it takes and gives. Any other type is met on the way.
  return exports.flatMap(({ name, type }) => {
    const isEntry = type.getSymbol()?.flags & (SymbolFlags.Function | SymbolFlags.Class);
    return [`export ${name}`, ...(isEntry ? read(name, schemaOf(type)).slice(1) : [])];
  });
}
