// What an operation takes: its fields, the form that each has on a face, and the one check of their values.

import { z } from "zod";
import { fail, NodeError, type Problem, problem, problemOf } from "../base/error.js";
import { isObject } from "../base/json/json.js";
import { FIRST_ISSUE_ONLY, shaped } from "../base/schema/shape.js";
import { help } from "../catalogue/help.js";

export type HelpKey = keyof typeof help;

export interface Flag {
  /** Such as `--peer <peer>`. One that ends in `-stdin` reads a secret from there. That of a list may be repeated. */
  usage: string;
  help: HelpKey;
  /** The help of its `--no-` form, if it has one. */
  no?: HelpKey;
}

/** A face's own form of a field is read first. What that gives is then checked by `schema`, as any caller's value is. */
export interface Field<Schema extends z.ZodType = z.ZodType, Http extends z.ZodType | null = z.ZodType | null> {
  schema: Schema;
  /** Null keeps it from the admin API. */
  http: Http;
  mcp?: z.ZodType;
  flag?: Flag;
}

export type Fields = Record<string, z.ZodType | Field>;

export type AsField<Each> = Each extends z.ZodType ? Field<Each, Each> : Each extends Field ? Each : never;
type Whole<Each extends Fields> = z.ZodObject<{ [Name in keyof Each]: AsField<Each[Name]>["schema"] }>;
export type Given<Each extends Fields> = z.input<Whole<Each>>;
export type Checked<Each extends Fields> = z.output<Whole<Each>>;
export type GivenByHttp<Each extends Fields> = z.input<
  z.ZodObject<{
    [Name in keyof Each as AsField<Each[Name]>["http"] extends null ? never : Name]: NonNullable<
      AsField<Each[Name]>["http"]
    >;
  }>
>;

export function asField<Each extends z.ZodType | Field>(each: Each): AsField<Each> {
  return ("schema" in each ? each : { schema: each, http: each }) as AsField<Each>;
}

/** A phrase of --help as a sentence for a program's author, less what holds only on a command line. */
export function sentenceOf(key: HelpKey): string {
  const phrase = help[key][0].replace(/; repeat for more| \(- for standard input\)/, "");
  return `${phrase.charAt(0).toUpperCase()}${phrase.slice(1)}.`;
}

/** What a program's author is told of a field, in the form that one face gives it. */
export function descriptionOf(form: z.ZodType, flag: Flag | undefined): string | undefined {
  return form.description ?? (flag && sentenceOf(flag.help));
}

/** The schema under whatever makes it optional, or reads it from text. */
export function coreOf(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodPipe) return coreOf(schema.out);
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault ? coreOf(schema.unwrap()) : schema;
}

/** Fields whose values no error may repeat. */
const SECRETS = ["password", "apiKey", "credential", "secret", "token", "passphrase"];

/** Names the range or the choices. Null where the field's name and its value are all that there is to say. */
function faultOf(name: string, schema: z.ZodType, given: unknown): Problem | null {
  if (given === undefined) return problem("value_missing", { name });
  if (typeof given === "object") return null;
  const [core, value] = [coreOf(schema), String(given)];
  if (core instanceof z.ZodEnum) return problem("choice_invalid", { name, value, choices: core.options.join(", ") });
  if (!(core instanceof z.ZodNumber)) return null;
  const range = { name, value, least: String(core.minValue), most: String(core.maxValue) };
  return problem(core.isInt ? "number_invalid" : "decimal_invalid", range);
}

/**
 * Fails for the first field that is wrong or unknown: a misspelt `budget` must not quietly become the default one.
 * With `advice`, the caller has the schema, and is told only which field does not fit it.
 */
export function checkInput(schema: z.ZodObject, input: unknown, advice?: Problem): Record<string, unknown> {
  if (!isObject(input)) throw new NodeError({ ...misfitOf(schema, input, "$"), advice });
  const given = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined));
  const stray = Object.keys(given).find((field) => !Object.hasOwn(schema.shape, field));
  if (stray !== undefined) fail("request_field_unknown", { field: stray });
  const { data, error } = schema.safeParse(given, FIRST_ISSUE_ONLY);
  const issue = error?.issues[0];
  if (!issue) return data ?? {};
  const name = String(issue.path[0]);
  if (issue.code === "unrecognized_keys")
    fail("request_field_unknown", { field: [...issue.path, issue.keys[0]].join(".") });
  if (issue.code === "custom" && issue.params?.fault) throw new NodeError(issue.params.fault(name));
  const fault = advice ? null : faultOf(name, schema.shape[name], given[name]);
  throw new NodeError(fault ?? { ...misfitOf(schema, given, name), advice });
}

function misfitOf(schema: z.ZodType, given: unknown, name: string): Problem {
  try {
    if (!SECRETS.includes(name)) shaped(schema, given);
    return problem("field_missing", { field: name });
  } catch (error) {
    return problemOf(error);
  }
}
