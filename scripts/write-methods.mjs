// Writes the library's methods out in its published types. Derived from the table, they would have neither their
// comments nor their parameters' names, which is all that an editor shows of them.
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { asField, descriptionOf, sentenceOf } from "../dist/api/input.js";
import { OPERATIONS } from "../dist/api/operations.js";

/** By name, the members that tsc has written at this depth: the lines of each one's comment, and its type. */
function membersOf(text, depth) {
  const indent = `\\n {${4 * depth}}`;
  const member = `(?:${indent}/\\*\\*((?:(?!\\*/)[^])*)\\*/)?${indent}"?([\\w.]+)"?: (.*(?:${indent}[ }].*)*)`;
  return [...text.matchAll(new RegExp(member, "g"))].map(([, comment = "", name, type]) => [
    name,
    { comment: comment.replace(/^ +\* ?/gm, "").trim(), type },
  ]);
}

const declared = new Map(
  readdirSync("dist/api", { recursive: true })
    .filter((file) => /[/\\].*\.d\.ts$/.test(file))
    .flatMap((file) => membersOf(readFileSync(`dist/api/${file}`, "utf8"), 1))
    .filter(([, { type }]) => type.includes("Operation<")),
);

function methodOf(name, verb, { args, input, help, needsOptions }) {
  const isOptional = (field) => asField(input[field]).schema._zod.optin !== undefined;
  const options = Object.keys(input).filter((field) => !args.includes(field) && field !== "cursor");
  const parameters = args.map((field) => (isOptional(field) ? `${field}?` : field));
  if (options.length > 0) parameters.push(needsOptions || !options.every(isOptional) ? "options" : "options?");
  const { comment, type } = declared.get(name);
  const fields = new Map(membersOf(type, 2));
  const lines = [comment || (help ? sentenceOf(help) : "")];
  for (const field of options) {
    const { schema, flag } = asField(input[field]);
    const about = fields.get(field)?.comment || descriptionOf(schema, flag);
    if (about) lines.push(`@param options.${field} ${about}`);
  }
  return `/**
 * ${lines.join("\n").replaceAll("\n", "\n * ")}
 */
readonly ${verb}: Named<Method<"${name}">, [${parameters.map((each) => `${each}: 0`).join(", ")}]>;
`;
}

const groups = {};
for (const [name, operation] of Object.entries(OPERATIONS).filter(([, { internal }]) => !internal)) {
  const [, prefix = "", verb] = /^(\w+\.)?(\w+)$/.exec(name);
  groups[prefix] = (groups[prefix] ?? "") + methodOf(name, verb, operation);
}
const written = Object.entries(groups).map(([prefix, methods]) => `"${prefix}": {\n${methods}};\n`);
appendFileSync(
  "dist/api/node.d.ts",
  `type Labelled<Args, Labels extends unknown[]> = { [Index in keyof Labels]: Args[Index & keyof Args] };
type Named<Each, Labels extends unknown[]> = Each extends (...args: infer Args) => infer Result
  ? (...args: Labelled<Args, Labels>) => Result
  : never;
interface Written {\n${written.join("")}}\n`,
);
