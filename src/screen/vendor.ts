import { asText } from "../base/json/json.js";
import type { VendorCard, VendorView } from "../view/shapes/index.js";
import { facts, list, paragraphs, percent, section, shortId } from "./layout.js";
import { capabilityList, standings, tariffs } from "./peer.js";
import type { Wording } from "./wording.js";

export function vendorList(words: Wording, vendors: VendorView[]): string {
  const rows = vendors.map(({ agentId, name, status, trial, earned, proposal }) => ({
    id: shortId(agentId),
    name,
    status: words.say(`vendor_${status}`),
    trial: words.word(trial?.status ?? null),
    earned,
    waitsForYou: proposal ? words.say("yes") : "",
  }));
  return list(words, rows) || words.say("noVendors");
}

function cardOf(words: Wording, card: VendorCard): string {
  const { name, description, url, tokenUrl, ratePerKToken: rate } = card;
  const price =
    rate === null ? tariffs(words, card.prices) : words.say("priceOf", { rate, margin: percent(card.profitMargin) });
  const mail = [card.email ?? [], card.allowedAddresses].flat().join(", ");
  const owner = [card.ownerName, card.contact].filter(Boolean).join(", ");
  return paragraphs(
    facts(words, { name, owner, description, url, mail, tokenUrl, cardPrice: price }),
    card.capabilities.length > 0 && capabilityList(words, card.capabilities),
  );
}

export function vendorInFull(words: Wording, vendor: VendorView): string {
  const { agentId: id, name, invitedAs, status, earned, proposal, trial } = vendor;
  const tried =
    trial &&
    paragraphs(
      facts(words, { task: shortId(trial.taskId), status: words.word(trial.status), reason: trial.error?.message }),
      section(words.say("input"), trial.input === null ? null : asText(trial.input)),
      section(words.say("result"), trial.result),
    );
  return paragraphs(
    facts(words, {
      name,
      id,
      invitedAs,
      status: words.say(`vendor_${status}`),
      price: tariffs(words, vendor.prices),
      earned,
    }),
    status !== "pending" && section(words.say("itsCard"), cardOf(words, vendor.card)),
    proposal && section(words.say("proposedCard"), cardOf(words, proposal.card)),
    status !== "active" && section(words.say("trial"), tried),
    section(words.say("standing"), standings(words, vendor.standings)),
    proposal && words.say("decideVendor", { id, number: proposal.number }),
  );
}
