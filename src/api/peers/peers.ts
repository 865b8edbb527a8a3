// Looking at peers. One is named by its id, its name or its address.

import assert from "node:assert";
import { checkCustomer, mayWorkFor, termsOfCustomer } from "../../customer/queries.js";
import { boundTo } from "../../engine/customer/customers.js";
import { rankPeers } from "../../engine/task/choose.js";
import { takesTasks } from "../../peer/peer.js";
import { listPeers, resolvePeer } from "../../peer/queries.js";
import { charges } from "../../peer/tariff.js";
import { needsCapability } from "../../peer/traits.js";
import { confined } from "../../runtime/context.js";
import { viewCatalogue } from "../../view/catalogue.js";
import { whyChosen } from "../../view/event.js";
import { ratePeers } from "../../view/health.js";
import { viewCapability, viewPeer } from "../../view/peer.js";
import type { FoundPeer, ProviderView } from "../../view/shapes/index.js";
import { flag, limit, optionalText, PAGING, signal, someText, text, whole } from "../fields.js";
import { operation } from "../operation.js";
import { Page, sliceOf } from "../paging.js";

export const peerOperations = {
  "peers.list": operation({
    help: "peerList",
    input: { limit },
    effect: "reads",
    run: ({ store, lang, world }, { limit }) =>
      store.read(async (db) => ratePeers(db, (await listPeers(db)).slice(0, limit), lang, world.nowMs())),
    cli: { usage: "peer list", show: "peerList" },
  }),

  /** Rating a peer reads its tasks, so only those on the page are rated. */
  "peers.page": operation({
    internal: true,
    input: PAGING,
    run: ({ store, lang, world }, paging) =>
      store.read(async (db) => {
        const { items, next } = sliceOf(await listPeers(db), paging, ({ name, id }) => `${name.toLowerCase()} ${id}`);
        return new Page(await ratePeers(db, items, lang, world.nowMs()), next);
      }),
    output: ({ page, ratedPeer }) => page(ratedPeer),
    http: { route: "GET /peers", id: "listPeers", summary: "List peers, by name." },
  }),

  "peers.providers": operation({
    internal: true,
    input: { customer: optionalText },
    forCustomers: true,
    run: (context, { customer }) =>
      context.store.read(async (db) => {
        const named = confined(context, customer);
        const customerId = named === undefined ? null : await checkCustomer(db, named);
        const providers: ProviderView[] = [];
        for (const peer of (await listPeers(db)).filter(takesTasks)) {
          const { id: agentId, name, description, skills, capabilities } = peer;
          if (!(await mayWorkFor(db, agentId, customerId))) continue;
          const offered = { skills: skills.map((skill) => skill.name), capabilities: capabilities.map(viewCapability) };
          providers.push({
            agentId,
            name,
            description,
            ...offered,
            bills: [null, ...capabilities.map(({ id }) => id)].some((id) => charges(peer, id)),
            needsCapability: needsCapability(peer.traits),
          });
        }
        return providers;
      }),
    output: ({ page, provider }) => page(provider),
    http: {
      route: "GET /providers",
      id: "listProviders",
      summary: "List the peers that can be given a task, and what they offer.",
      pagedBy: ({ name, agentId }) => `${name} ${agentId}`,
    },
  }),

  /** What the providers offer, with their prices and standings. For a customer: its providers, its markup and its own tasks. */
  catalogue: operation({
    help: "catalogue",
    input: { customer: flag("--customer <customer>", "catalogueCustomer") },
    forCustomers: true,
    run: (context, { customer }) =>
      context.store.read(async (db) => {
        const named = confined(context, customer);
        const id = named === undefined ? null : await checkCustomer(db, named);
        const peers = (await listPeers(db)).filter(takesTasks).filter(await boundTo(db, id));
        const whose = id === null ? undefined : { id, ...(await termsOfCustomer(db, id)) };
        return viewCatalogue(db, peers, context.world.nowMs(), whose);
      }),
    output: ({ catalogueEntry }) => catalogueEntry.array(),
    http: { route: "GET /catalogue", id: "showCatalogue" },
    cli: { usage: "catalogue", examples: ["", "--customer acme"], show: "catalogue" },
  }),

  /** The peers whose skills plausibly fit a task: the best fit first, then the best standing for its price. */
  "peers.find": operation({
    help: "peerFind",
    input: { task: someText, limit },
    args: ["task"],
    run: ({ store, lang, world }, { task, limit }) =>
      store.read(async (db) =>
        Promise.all(
          (await rankPeers(db, [task], world.nowMs())).slice(0, limit).map(async (ranked): Promise<FoundPeer> => {
            const { peer, score, skills: matchedSkills, standing, why } = ranked;
            const { completed, tasks: ended, ratings, stars } = standing;
            const record = { completed, ended, score: standing.score, ratings, stars };
            return { ...(await viewPeer(db, peer)), score, matchedSkills, record, why: whyChosen(why, lang) };
          }),
        ),
      ),
    output: ({ foundPeer }) => foundPeer.array(),
    http: { route: "GET /matches", id: "findPeers" },
    cli: { usage: "peer find <text...>", examples: ['"Translate a contract"'], show: "foundPeers" },
  }),

  "peers.show": operation({
    help: "peerShow",
    input: { peer: text },
    args: ["peer"],
    run: ({ store, lang, world }, { peer }) =>
      store.read(async (db) => {
        const [rated] = await ratePeers(db, [await resolvePeer(db, peer)], lang, world.nowMs());
        assert(rated, "one peer was rated");
        return rated;
      }),
    output: ({ ratedPeer }) => ratedPeer,
    http: { route: "GET /peers/{peer}", id: "showPeer" },
    cli: { usage: "peer show <peer>", examples: ["Bob"], show: "peerCard" },
  }),

  /** Tries a peer without giving it a task. A pass clears its failures. */
  "peers.test": operation({
    help: "peerTest",
    input: {
      peer: text,
      /** How long each way may take. The default is 60. */
      timeoutSeconds: flag("--timeout <seconds>", "peerTestTimeout", whole(1, 3600).default(60)),
      signal,
    },
    args: ["peer"],
    effect: "idempotent",
    run: (context, { peer, timeoutSeconds, signal }) =>
      context.lifetime.run(
        async (stop) => (await import("./peer-test.js")).testPeer(context, peer, timeoutSeconds, stop),
        signal,
      ),
    output: ({ peerTest }) => peerTest,
    http: { route: "POST /peers/{peer}/test", id: "testPeer" },
  }),
};
