// The library's face: a method for each operation.

import type { Json } from "../base/json/json.js";
import type { Context } from "../runtime/context.js";
import { type Operation, perform } from "./operation.js";
import { type Name, OPERATIONS, type TypesOf } from "./operations.js";
import { Page } from "./paging.js";
import type { ConfigKey, ConfigView } from "./setup/config.js";
import type { RunnerOptions } from "./setup/runners.js";

type Options<Given> = { [Key in keyof Given]: Given[Key] };

type Params<Given, Args, NeedsOptions> = Args extends readonly [infer First extends keyof Given, ...infer Rest]
  ? undefined extends Given[First]
    ? [value?: Given[First], ...Params<Omit<Given, First>, Rest, NeedsOptions>]
    : [value: Given[First], ...Params<Omit<Given, First>, Rest, NeedsOptions>]
  : string extends keyof Given
    ? []
    : [keyof Given] extends [never]
      ? []
      : [Record<never, never>, NeedsOptions] extends [Given, false]
        ? [options?: Options<Given>]
        : [options: Options<Given>];

type Method<Each extends Name> = (
  ...args: Params<
    string extends keyof TypesOf<Each>["given"] ? object : Omit<TypesOf<Each>["given"], "cursor">,
    TypesOf<Each>["args"],
    TypesOf<Each>["needsOptions"]
  >
) => Promise<TypesOf<Each>["result"]>;

type Public = { [Each in Name]: TypesOf<Each>["internal"] extends true ? never : Each }[Name];
type GroupOf<Each> = Each extends `${infer Group}.${string}` ? Group : never;

// biome-ignore lint/suspicious/noEmptyInterface: scripts/write-methods.mjs fills it in the published types.
interface Written {}

/** The operations whose names start with `Prefix`, and have no dot after it. */
type Methods<Prefix extends string> = Prefix extends keyof Written
  ? Written[Prefix]
  : {
      readonly [Each in keyof typeof OPERATIONS as Each extends Public & `${Prefix}${string}`
        ? Each extends `${Prefix}${infer Verb}`
          ? Verb extends `${string}.${string}`
            ? never
            : Verb
          : never
        : never]: Method<Each>;
    };

type Groups = { readonly [Group in GroupOf<Public>]: Methods<`${Group}.`> };

/** An open node. Its methods fail with a NodeError, and have then changed nothing. */
export interface Node extends Omit<Methods<"">, "setRunner">, Groups {
  // These have closer types than the table can give them.
  readonly config: {
    all: Method<"config.all">;
    get<Key extends ConfigKey>(key: Key): Promise<ConfigView[Key]>;
    /** Takes effect at once, also in a running `serve`. Gives the value as it was understood. */
    set<Key extends ConfigKey>(key: Key, value: Json): Promise<ConfigView[Key]>;
  };
  /** Chooses what does the tasks of one `capability`, or else all the others. */
  setRunner(options: RunnerOptions): ReturnType<Method<"setRunner">>;
  readonly audit: Groups["audit"] & {
    /** The whole log, oldest first, as pieces of text. Each entry also has its `position` and `hash` in the chain. */
    export(options?: TypesOf<"audit.pieces">["given"]): AsyncGenerator<string>;
  };
  /** Stops what runs in the background and closes the store. Work that was cut short is started again next time. */
  close(): Promise<void>;
  /** @internal */
  readonly context: Context;
  /** @internal Any operation, with all its fields by name. */
  call<Each extends Name>(name: Each, given: TypesOf<Each>["given"]): Promise<TypesOf<Each>["result"]>;
}

/** @internal */
export function nodeOf(context: Context): Node {
  const call = async (name: string, given: Record<string, unknown>): Promise<unknown> => {
    const result = await perform(context, OPERATIONS[name as Name], given);
    return result instanceof Page ? result.items : result;
  };
  const close = async (): Promise<void> => {
    await context.lifetime.end();
    for (const channel of context.channels) channel.close();
    await context.store.close();
  };
  let closed: Promise<void> | undefined;
  const node: Record<string, unknown> = {
    call,
    close: () => (closed ??= close()),
    audit: {
      async *export(options: Record<string, unknown> = {}): AsyncGenerator<string> {
        yield* (await call("audit.pieces", options)) as AsyncIterable<string>;
      },
    },
  };
  for (const [name, { args, input, internal }] of Object.entries<Operation>(OPERATIONS)) {
    if (internal) continue;
    const hasOptions = Object.keys(input).length > args.length;
    const method = (...values: unknown[]): Promise<unknown> =>
      call(name, {
        ...(hasOptions && Object(values[args.length])),
        ...Object.fromEntries(args.map((field, index) => [field, values[index]])),
      });
    const [group = "", verb] = name.split(".");
    node[group] = verb ? { ...Object(node[group]), [verb]: method } : method;
  }
  // Or printing a node would print its settings and its passphrase.
  return Object.defineProperty(node, "context", { value: context }) as unknown as Node;
}
