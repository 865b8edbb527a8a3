import type { Wording } from "../base/error.js";
import { iso } from "../base/time.js";
import { channelNames, customerWords, notes } from "../catalogue/notes.js";
import { fill } from "../catalogue/phrase.js";
import { ratingWords } from "../catalogue/ratings.js";
import type { FeedEvent, Note } from "../feed/types.js";
import { explainTo, isCustomer, langFor, type Reader, wordsFor } from "./reader.js";
import type { EventView } from "./shapes/index.js";

/** A chosen peer's record counts every customer's tasks, so a customer is told nothing of it. */
export function whyChosen(note: Extract<Note, { name: "chosen" | "routed" }>, reader: Reader): string {
  const phrases = isCustomer(reader)
    ? [customerWords[note.name]]
    : [
        notes[note.name],
        ...(note.score === undefined ? [] : [ratingWords.standing]),
        ...(note.turn ? [ratingWords.turn] : []),
      ];
  const lang = langFor(reader);
  return phrases.map((phrase) => fill(phrase, lang, note)).join(lang === "zh" ? "" : " ");
}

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
  return {
    seq,
    time: iso(atMs),
    taskId,
    ...(runId !== null && { runId }),
    ...(stepId !== null && { stepId }),
    event: note.name === "noted" ? note.event : note.name,
    note:
      note.name === "chosen" || note.name === "routed"
        ? whyChosen(note, reader)
        : fill(notes[note.name], langFor(reader), blanks),
    ...(code && { code }),
    ...remedy,
  };
}
