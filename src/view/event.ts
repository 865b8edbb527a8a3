import type { Wording } from "../base/error.js";
import { iso } from "../base/time.js";
import { channelNames, customerWords, notes } from "../catalogue/notes.js";
import { fill } from "../catalogue/phrase.js";
import type { FeedEvent } from "../feed/types.js";
import { explainTo, isCustomer, langFor, type Reader, wordsFor } from "./reader.js";
import type { EventView } from "./shapes/index.js";

export function viewEvent({ seq, atMs, taskId, runId, stepId, note }: FeedEvent, reader: Reader): EventView {
  const fields = Object.entries(note) as [string, Wording | number][];
  const blanks = Object.fromEntries(
    fields.map(([name, value]) => [name, typeof value === "number" ? value : wordsFor(reader, value)]),
  );
  const channel = "channel" in note && channelNames[String(note.channel)];
  if (channel) blanks.channel = fill(channel, langFor(reader));
  const trouble =
    "trouble" in note ? note.trouble : (note.name === "failed" || note.name === "step_failed") && note.reason;
  const code = "code" in note ? note.code : "trouble" in note && note.trouble.code;
  const remedy = typeof trouble === "object" && { remedy: explainTo(reader, trouble).remedy };
  // A chosen peer's record counts every customer's tasks.
  const phrase = note.name === "chosen" && isCustomer(reader) ? customerWords.chosen : notes[note.name];
  return {
    seq,
    time: iso(atMs),
    taskId,
    ...(runId !== null && { runId }),
    ...(stepId !== null && { stepId }),
    event: note.name === "noted" ? note.event : note.name,
    note: fill(phrase, langFor(reader), blanks),
    ...(code && { code }),
    ...remedy,
  };
}
