// An operation is declared once: what it takes, who may call it, what it does and how each face shows it. Every face
// runs it through `perform`, so its input is checked, and its caller judged, in one place.

import { z } from "zod";
import { fail } from "../base/error.js";
import type { screens } from "../catalogue/screens.js";
import type { Context } from "../runtime/context.js";
import type { Wording } from "../screen/wording.js";
import type { Token } from "../settings/tokens.js";
import { asField, type Checked, checkInput, type Fields, type Given, type GivenByHttp, type HelpKey } from "./input.js";
import { confirmOwner } from "./owner.js";
import type { Page } from "./paging.js";
import { confirmMachine } from "./remote/proof.js";

// These are loaded only by the face that needs them, which then hands them in.
export type Shapes = typeof import("../view/shapes/index.js");
export type Screens = typeof import("../screen/index.js");
export type AgentViews = typeof import("../view/agent.js");

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
export type Question = Extract<keyof typeof screens, `ask${string}`>;

/** An answer that a browser saves, and never shows. */
export class Download {
  constructor(
    readonly name: string,
    readonly type: string,
    readonly content: string | Uint8Array | AsyncIterable<string>,
  ) {}
}

export interface Access {
  /** A customer's token may call it, and its context is then confined to that customer. */
  forCustomers?: boolean;
  /** A vendor's token may call it. `only` keeps everyone else from it, and `invited` all but the holder of an invite. */
  forVendors?: true | "only" | "invited";
  /**
   * A read-only token may call only what `reads`. With an Idempotency-Key, what `writes` is one commit with its answer,
   * which it cannot be if it waits for the network, or works for long, after it has written. Such an operation must be
   * `idempotent`: doing it twice does no harm. The default is `reads` for a GET, and otherwise `writes`.
   */
  effect?: "reads" | "idempotent" | "writes";
  /** It always takes the owner's passphrase, under this name. One that does so only at times asks by itself. */
  passphrase?: string;
  /**
   * It is as good as a shell on the node's machine, so a token is not enough. This is its name in the audit log. That
   * entry is a commit of its own, so the operation must be `idempotent`.
   */
  onMachine?: string;
}

export interface HttpFace<Input, Result, Route = `${Method} ${string}`, Query = string, Answer = unknown> {
  /** A field in its braces comes from the path. The others are in the query of a GET or a DELETE, or else in the body. */
  route: Route;
  /** Its `operationId`. */
  id: string;
  /** In place of the operation's help. */
  summary?: string;
  status?: 201;
  /** The fields that are in the query, although it has a body. */
  query?: readonly Query[];
  /** The body is this field's bytes, up to the size that the setting names. */
  upload?: [field: keyof Input, limit: "maxMessageBytes" | "maxDataBytes"];
  /** The media types of what it gives besides JSON. */
  downloads?: string[];
  /** Gives a list that is read whole a page at a time, in the order of this key. */
  pagedBy?(item: Result extends (infer Item)[] ? Item : never): string;
  /** In place of the result. */
  answer?(result: Result, input: Input, context: Context): Answer | Promise<Answer>;
}

export type Paragraph = string | false | null | undefined;

export type Show<Result> = (result: Result, screens: Screens, wording: Wording) => Paragraph | Paragraph[];

/** A plain command. It prints the result, with its warnings, and exits with 1 if the result has `ok: false`. */
export interface CliFace<Input, Result, Screen = keyof Screens> {
  /**
   * An argument is the field at its place in `args`, or else the one of its name. The first word is a phrase of the
   * help, which describes its group.
   */
  usage: HelpKey | `${HelpKey} ${string}`;
  /** What follows its words in each example of --help. The default is nothing. */
  examples?: string[];
  /** What a terminal asks for if it is missing. As an argument, `-` then stands for standard input. */
  asks?: { [Name in keyof Input]?: Question };
  /** The phrase that stands in for it, if it is missing. */
  defaults?: { [Name in keyof Input]?: "noReason" };
  /** The fields whose argument is the name of a file. */
  reads?: { [Name in keyof Input]?: "text" | "bytes" | "records" };
  /** It sends what it has queued, so that this leaves without `serve`. */
  sends?: boolean;
  exit?(result: Result, input: Input): "failed" | "unfinished" | false | null;
  /** The screen that shows the result, or a function that makes its paragraphs. */
  show: Screen | Show<Result>;
}

/** A plain tool, for what an agent may do unasked. */
export interface McpFace<Input, Result> {
  tool: string;
  description: string;
  /** The fields that an agent may give. */
  takes: (keyof Input)[];
  /** Without this, the whole result is marked as untrusted. */
  show?(result: Result, views: AgentViews, offset: number): object;
}

/** Outside the admin API, a page is its items. */
export type Unpaged<Result> = Result extends Page<infer Item> ? Item[] : Result;

interface Declaration<Input, Result, Screen = keyof Screens> extends Access {
  /** What it does, for --help and the OpenAPI document. */
  help?: HelpKey;
  run(context: Context, input: Input): Result | Promise<Result>;
  cli?: CliFace<Input, Unpaged<Result>, Screen>;
  mcp?: McpFace<Input, Unpaged<Result>>;
}

/** `Types` is for the compiler alone: the library's methods and the console's calls are typed from it. */
export interface Operation<Types = unknown, Each extends Fields = Fields>
  extends Declaration<Record<string, unknown>, unknown> {
  input: Each;
  /** The library's method takes these fields by position, and the others as its options. */
  args: readonly string[];
  /** The library's types leave it out. */
  internal?: boolean;
  /** The shape of its answer by HTTP. */
  output?(shapes: Shapes): z.ZodType;
  http?: HttpFace<Record<string, unknown>, unknown>;
  types?: Types;
}

type InPath<Route> = Route extends `${string}{${infer Name}}${infer Rest}` ? Name | InPath<Rest> : never;
type InAddress<Route, Query> = Route extends `${"GET" | "DELETE"} ${string}` ? string : InPath<Route> | Query;
type Sent<Result, Answer, Shown> = [Answer] extends [never]
  ? [Result, Shown] extends [(infer Item)[], Page<unknown>]
    ? Page<Item>
    : Result
  : Answer;

/** Makes the compiler refuse the declaration, and say why. */
type Unless<Given, Wanted, Why extends string> = [Given] extends [Wanted] ? unknown : Record<Why, never>;

export function operation<
  Result,
  Each extends Fields = Record<never, never>,
  const Args extends readonly (keyof Each)[] = [],
  const Internal extends boolean = false,
  const NeedsOptions extends boolean = false,
  const Route extends `${Method} ${string}` = never,
  const Query extends keyof Each = never,
  const Screen extends keyof Screens = never,
  Answer = never,
  Shown = unknown,
>(
  declared: Declaration<Checked<Each>, Result, Screen> & {
    input?: Each;
    args?: Args;
    internal?: Internal;
    /** Each of its options may be left out, but not all of them. */
    needsOptions?: NeedsOptions;
    output?(shapes: Shapes): z.ZodType<Shown>;
    http?: HttpFace<Checked<Each>, Result, Route, Query, Answer>;
  } & NoInfer<
      // The compiler first tries the declaration without its functions, and so without its result.
      unknown extends Result
        ? unknown
        : Unless<Sent<Result, Answer, Shown>, Shown | Download, "what `run` gives must fit `output`"> &
            Unless<
              keyof Screens extends Screen ? never : Screens[Screen],
              (wording: Wording, result: Unpaged<Result>) => string,
              "what `run` gives must fit the screen in `show`"
            > &
            Unless<InPath<Route>, keyof Each, "each name in the route's braces must be in `input`">
    >,
): Operation<
  {
    given: Given<Each>;
    result: Unpaged<Result>;
    args: Args;
    internal: Internal;
    needsOptions: NeedsOptions;
    route: Route;
    inAddress: InAddress<Route, Query>;
    request: GivenByHttp<Each>;
    answer: Exclude<Sent<Result, Answer, Shown>, Download>;
  },
  Each
> {
  const effect = declared.http?.route.startsWith("GET ") ? "reads" : "writes";
  return { input: {}, args: [], effect, ...declared } as never;
}

type Caller = Pick<Token, "customerId"> & Partial<Token>;

export function authorize({ forCustomers, forVendors, effect }: Access, caller: Caller): void {
  const isOwnerOrCustomers = (forVendors ?? true) === true && (caller.customerId === null || forCustomers);
  const mayCall =
    caller.kind === "invite"
      ? forVendors === "invited"
      : caller.vendorId
        ? forVendors === true || forVendors === "only"
        : isOwnerOrCustomers;
  if (!mayCall) fail("token_out_of_scope");
  if (caller.readOnly && effect !== "reads") fail("token_read_only");
}

/** Each is built on first use, since a command uses few. */
const schemas = new WeakMap<Operation, z.ZodObject>();

export function inputOf(operation: Operation, given: Record<string, unknown>): Record<string, unknown> {
  const schema =
    schemas.get(operation) ??
    z.strictObject(
      Object.fromEntries(Object.entries(operation.input).map(([name, each]) => [name, asField(each).schema])),
    );
  schemas.set(operation, schema);
  return checkInput(schema, given);
}

export async function perform(
  context: Context,
  operation: Operation,
  given: Record<string, unknown>,
): Promise<unknown> {
  authorize(operation, { ...context.token, customerId: context.customerId });
  const input = inputOf(operation, given);
  if (operation.onMachine) await confirmMachine(context, operation.onMachine);
  if (operation.passphrase) await confirmOwner(context, operation.passphrase);
  return operation.run(context, input);
}
