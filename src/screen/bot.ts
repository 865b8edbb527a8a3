import type { BotsView } from "../view/shapes/index.js";
import { explained, list, localTime, paragraphs, shortId } from "./layout.js";
import type { Wording } from "./wording.js";

export function botList(words: Wording, { bots, users }: BotsView): string {
  if (bots.length === 0) return words.say("noBots");
  const people = users.map(({ id, name, customerId, platform, userId, codeExpiresAt }) => ({
    id: shortId(id),
    name,
    actsAs: customerId ?? words.say("theOwner"),
    chatAccount: codeExpiresAt ? words.say("codeWaits", { time: localTime(codeExpiresAt) }) : `${platform} ${userId}`,
  }));
  return paragraphs(
    list(
      words,
      bots.map(({ platform, name }) => ({ platform, name })),
    ),
    ...bots.map(({ problem }) => explained(problem)),
    list(words, people) || words.say("noChatUsers"),
  );
}
