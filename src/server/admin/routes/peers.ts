// Peers, customers and their data.

import { z } from "zod";
import { sliceOf } from "../../../api/paging.js";
import {
  addedPeer,
  collection,
  customer,
  foundPeer,
  page,
  peer,
  peerTest,
  provider,
  ratedPeer,
  trustLevel,
} from "../../../view/shapes.js";
import { ALL, document, jsonObject, optionalFlag, optionalText, PAGING, switchedOn, text } from "../fields.js";
import { type Route, route } from "../route.js";

const texts = z.array(text).optional();
const ADDING = { allowUnsigned: optionalFlag, replaceKey: optionalFlag, customer: optionalText };
const KEYS = { credential: optionalText, clientId: optionalText, tokenUrl: optionalText };
const WHOSE = { customer: optionalText, public: switchedOn };

const peers: Route[] = [
  route(
    "GET /peers",
    { id: "listPeers", summary: "List peers, by name.", query: PAGING, gives: page(ratedPeer) },
    (node, { query }) => node.peers.page(query),
  ),
  route(
    "POST /peers",
    {
      id: "addPeer",
      summary: "Add or update the peer in an invite, on a card or at an A2A URL.",
      gives: addedPeer,
      body: {
        source: document,
        ...ADDING,
        friendRequest: optionalFlag,
        message: optionalText,
        ...KEYS,
      },
    },
    (node, { body: { source, ...options } }) => node.peers.add(source, options),
  ),
  route(
    "POST /callers",
    {
      id: "addCaller",
      summary: "Register a caller that has no card.",
      gives: addedPeer,
      body: {
        id: text,
        dialect: text,
        name: optionalText,
        address: optionalText,
        origins: texts,
        allowUnsigned: optionalFlag,
      },
    },
    (node, { body }) => node.peers.addCaller(body),
  ),
  route(
    "POST /registry",
    {
      id: "loadRegistry",
      summary: "Add or update every agent of a registry.",
      body: { source: document, ...ADDING },
      gives: z.array(addedPeer),
    },
    (node, { body: { source, ...options } }) => node.peers.loadRegistry(source, options),
  ),
  route(
    "GET /providers",
    {
      id: "listProviders",
      summary: "List the peers that can be given a task, and what they offer.",
      forCustomers: true,
      query: { ...PAGING, customer: optionalText },
      gives: page(provider),
    },
    async (node, { query }) =>
      sliceOf(await node.peers.providers(query.customer), query, ({ name, agentId }) => `${name} ${agentId}`),
  ),
  route(
    "GET /matches",
    {
      id: "findPeers",
      summary: "Rank peers for a task, the best first.",
      query: { task: text, limit: PAGING.limit },
      gives: z.array(foundPeer),
    },
    (node, { query }) => node.peers.find(query.task, query),
  ),
  route(
    "GET /peers/{peer}",
    { id: "showPeer", summary: "A peer, and how it is doing.", gives: ratedPeer },
    (node, { params }) => node.peers.show(params.peer),
  ),
  route(
    "PATCH /peers/{peer}",
    {
      id: "setPeer",
      summary: "Change a peer's settings, or block it.",
      gives: peer,
      body: {
        name: optionalText,
        email: optionalText,
        gatewayUrl: optionalText,
        origins: texts,
        trustLevel: trustLevel.optional(),

        allowUnsigned: optionalFlag,
        reviewResults: optionalFlag,
        allowCustomerMail: optionalFlag,
        requireDkim: optionalFlag,
        notes: optionalText,
        ...KEYS,
        channels: z.record(text, z.string()).optional(),
      },
    },
    (node, { params, body }) => node.peers.set(params.peer, body),
  ),
  route(
    "POST /peers/{peer}/test",
    {
      id: "testPeer",
      summary: "Try a peer, without giving it a task.",
      body: { timeoutSeconds: z.number().optional() },
      gives: peerTest,
      isRepeatable: true,
    },
    (node, { params, body, signal }) => node.peers.test(params.peer, { ...body, signal }),
  ),
  route("DELETE /peers/{peer}", { id: "removePeer", summary: "Remove a peer.", gives: peer }, (node, { params }) =>
    node.peers.remove(params.peer),
  ),
  route(
    "POST /peers/{peer}/key",
    {
      id: "issuePeerKey",
      summary: "Issue a peer's HTTP key, in place of any earlier one.",
      gives: z.object({ key: text }),
    },
    (node, { params }) => node.peers.issueKey(params.peer),
  ),
  route(
    "POST /invites",
    {
      id: "invite",
      summary: "Make a one-use invite.",
      body: { expires: optionalText },
      gives: z.object({ invite: text, expiresAt: text }),
      status: 201,
    },
    (node, { body }) => node.invite(body),
  ),
];

const customers: Route[] = [
  route(
    "GET /customers",
    { id: "listCustomers", summary: "List customers, by id.", query: PAGING, gives: page(customer) },
    async (node, { query }) => sliceOf(await node.customers.list(ALL), query, ({ customerId }) => customerId),
  ),
  route(
    "PUT /customers/{customer}",
    { id: "addCustomer", summary: "Add a customer.", gives: customer },
    (node, { params }) => node.customers.add(params.customer),
  ),
  route(
    "PUT /customers/{customer}/peers/{peer}",
    { id: "bindPeer", summary: "Let a peer work for a customer.", gives: customer },
    (node, { params }) => node.customers.bind(params.customer, params.peer),
  ),
  route(
    "DELETE /customers/{customer}/peers/{peer}",
    { id: "unbindPeer", summary: "Stop a peer working for a customer.", gives: customer },
    (node, { params }) => node.customers.unbind(params.customer, params.peer),
  ),
];

const data: Route[] = [
  route(
    "GET /data",
    {
      id: "listData",
      summary: "List collections.",
      query: { ...PAGING, ...WHOSE },
      gives: page(collection),
      forCustomers: true,
    },
    async (node, { query }) =>
      sliceOf(
        await node.data.list({ ...query, ...ALL }),
        query,
        (each) => `${each.customerId ?? ""}/${each.collection}`,
      ),
  ),
  route(
    "PUT /data/{collection}",
    {
      id: "putData",
      summary: "Make or replace a collection from a JSON, JSON Lines, CSV or .xlsx file.",
      file: "maxDataBytes",
      isRepeatable: true,
      forCustomers: true,
      query: {
        ...WHOSE,
        encoding: optionalText,
        delimiter: optionalText,
        sheet: optionalText,
        skipLines: optionalText,
        keepLines: optionalText,
        headerLine: z.coerce.number().int().min(1).optional(),
      },
      gives: collection.extend({
        format: text,
        encoding: text,
        columns: z.array(text).nullable(),
        skipped: z.array(text),
        encodingSample: z.array(text),
        sheet: text.nullable(),
        otherSheets: z.array(text),
        skippedLines: z.array(z.number()),
        firstRecord: jsonObject.nullable(),
      }),
    },
    (node, { params, query, bytes }) => node.data.put(params.collection, bytes, query),
  ),
  route(
    "DELETE /data/{collection}",
    { id: "removeData", summary: "Remove a collection.", query: WHOSE, gives: collection, forCustomers: true },
    (node, { params, query }) => node.data.remove(params.collection, query),
  ),
];

export const peerRoutes: Route[] = [...peers, ...customers, ...data];
