// Keeping the node going, and seeing how it is doing.

import { z } from "zod";
import { lastEventSeq, readEvents } from "../../feed/queries.js";
import { runForGood, runOneRound, sendWhatIsDue } from "../../runtime/background.js";
import { type Context, report } from "../../runtime/context.js";
import { until } from "../../runtime/until.js";
import { servedAt } from "../../settings/queries.js";
import { viewEvent } from "../../view/event.js";
import type { EventView } from "../../view/shapes/index.js";
import { callback, optionalText, signal, text } from "../fields.js";
import { operation } from "../operation.js";
import { viewChannels } from "./channels.js";
import { viewStatus, whyUnsent } from "./status.js";

const EVENTS_PAGE = 500;

async function passOnEvents(
  context: Context,
  listener: (event: EventView) => void,
  after: number | undefined,
  stop: AbortSignal,
): Promise<void> {
  const { store, lang } = context;
  let seen = after ?? (await store.read(lastEventSeq));
  const passOn = async (): Promise<boolean> => {
    const events = await store.read((db) => readEvents(db, { after: seen, limit: EVENTS_PAGE }));
    for (const event of events) listener(viewEvent(event, lang));
    seen = events.at(-1)?.seq ?? seen;
    return events.length === EVENTS_PAGE && passOn();
  };
  await until(context, passOn, Number.POSITIVE_INFINITY, stop);
  // What was committed just before the end.
  await passOn().catch((error: unknown) => report(context, error));
}

export const runningOperations = {
  /** One round: send, fetch, do the work that is due, send. It gives what happened, and why anything is still unsent or unread. */
  sync: operation({
    help: "sync",
    input: { signal },
    async run(context, { signal }) {
      const { store, lifetime, lang } = context;
      const after = await store.read(lastEventSeq);
      await lifetime.run((stop) => runOneRound(context, stop), signal);
      const events = await store.read((db) => readEvents(db, { after }));
      const unread = (await store.read((db) => viewChannels(db, lang))).flatMap(({ problem }) => problem ?? []);
      return {
        events: events.map((event) => viewEvent(event, lang)),
        problems: [...(await whyUnsent(context)), ...unread],
      };
    },
    cli: {
      usage: "sync",
      exit: ({ problems }, { signal }) => (problems.length > 0 || Boolean(signal?.aborted)) && "unfinished",
      show: ({ events, problems }, screens, wording) =>
        screens.paragraphs(
          events.map((event) => screens.eventLine(event)).join("\n"),
          ...problems.map(screens.explained),
        ) || wording.say("nothingNew"),
    },
  }),

  status: operation({
    help: "status",
    run: viewStatus,
    output: ({ status }) => status,
    http: { route: "GET /status", id: "showStatus" },
    cli: {
      usage: "status",
      exit: ({ masterKeyProblem }) => masterKeyProblem && "failed",
      show: (status, screens, wording) => [
        screens.status(wording, status),
        status.masterKeyProblem && screens.explained(status.masterKeyProblem),
      ],
    },
  }),

  /**
   * Tries the messages that are due, and gives the reasons why any are still unsent. It makes no HTTP call if the node
   * is served, and with `peerId` calls nobody else.
   */
  flush: operation({
    input: { peerId: optionalText, signal },
    async run(context, { peerId, signal }) {
      await context.lifetime.run((stop) => sendWhatIsDue(context, stop, { peerId }), signal);
      return whyUnsent(context, peerId);
    },
  }),

  /** Fetches what has come, unless `serve` does, and starts no runner. */
  catchUp: operation({
    internal: true,
    input: { signal },
    async run(context, { signal }) {
      if (!(await viewStatus(context)).serving)
        await context.lifetime.run((stop) => runOneRound(context, stop, false), signal);
    },
  }),

  /**
   * Reads mail, does tasks and sends. `serve` adds HTTP to this. When `signal` aborts, it first finishes what is under
   * way, for `drainSeconds` at most. Closing the node ends it at once.
   */
  run: operation({
    input: { signal },
    run: (context, { signal }) => context.lifetime.run((halt) => runForGood(context, signal ?? halt, halt)),
  }),

  /** Calls `listener` with each event that any process commits: from now on, or from after the `seq` given. */
  follow: operation({
    input: { listener: callback<(event: EventView) => void>(), after: z.number().optional(), signal },
    args: ["listener"],
    effect: "reads",
    run: (context, { listener, after, signal }) =>
      context.lifetime.run((stop) => passOnEvents(context, listener, after, stop), signal),
  }),

  /** An instance without the key would claim its share of the jobs, and fail them all. */
  checkMasterKey: operation({
    internal: true,
    run: async ({ store, vault }) => void (await store.read((db) => vault.read(db, "signingKey"))),
  }),

  /** Notes where the console is, for `tokens.link`. */
  servedAt: operation({
    internal: true,
    input: { url: text },
    run: ({ store }, { url }) => store.transaction((tx) => servedAt.write(tx, url)),
  }),
};
