import { explain, problem } from "../../base/error.js";
import { iso } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import type { RelayName } from "../../channel/index.js";
import { readingOf } from "../../message/chat.js";
import { readRelays } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import type { ChannelView } from "../../view/shapes/index.js";

export async function viewChannels(db: Db, lang: Lang): Promise<ChannelView[]> {
  const views: ChannelView[] = [];
  for (const { channel, address, chat, url } of await readRelays(db)) {
    const reading = chat ? await readingOf(channel).read(db) : null;
    const within = problem("on_channel", { channel });
    const trouble = reading?.problem ? explain({ ...reading.problem, within }, lang) : null;
    views.push({
      channel: channel as RelayName,
      address,
      chat: chat || null,
      url,
      lastReadAt: reading && iso(reading.readAtMs),
      problem: trouble,
    });
  }
  return views;
}
