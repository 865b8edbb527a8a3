// A task's messages and events, in the order in which they happened.

import { type ReactNode, useState } from "react";
import type { Conversation, FullMessageView } from "../../src/view/shapes/index.js";
import { agentTokens, say, term } from "../lib/words.js";
import { Badge, Facts, Notice, Time, toneOf } from "../parts/basics.js";
import { Plain, Readable, type View, ViewSwitch } from "../parts/content.js";

const PREVIEW_LENGTH = 600;
const AMOUNTS = new Map<string | null, "budget" | "quote" | "paid">([
  ["request", "budget"],
  ["accept", "quote"],
  ["approval", "paid"],
]);

function Summary({ message: { gist, body, type } }: { message: FullMessageView }): ReactNode {
  if (!gist) return body === null ? <p className="note">{say("noBody")}</p> : <Plain of={body} most={PREVIEW_LENGTH} />;
  const { text, format, input, amount } = gist;
  const result = text && type === "result" && <Readable text={text} format={format} />;
  const folded = (
    <details>
      <summary>{say("wholeResult", { count: text?.length ?? 0 })}</summary>
      {result}
    </details>
  );
  return (
    <>
      {result ? (text.length > PREVIEW_LENGTH ? folded : result) : text && <Plain of={text} most={PREVIEW_LENGTH} />}
      {input !== null && <Plain of={input} code most={PREVIEW_LENGTH} />}
      {amount !== null && <Facts of={[[say(AMOUNTS.get(type) ?? "bill"), agentTokens(amount)]]} />}
    </>
  );
}

export function Envelope({ message }: { message: FullMessageView }): ReactNode {
  const { id, address, subject, transportId } = message;
  return (
    <Facts
      of={[
        [say("address"), address],
        [say("subject"), subject],
        ["Message-ID", transportId],
        ["ID", id],
      ]}
    />
  );
}

export function Proof({ message: { channel, proof, sealed, state, copies } }: { message: FullMessageView }): ReactNode {
  return (
    <>
      {channel && <Badge value={channel} />}
      {proof && <Badge value={proof}>{say("proof", { proof: term(proof) })}</Badge>}
      {sealed && <Badge value="sealed" />}
      {state !== "sent" && state !== "applied" && <Badge value={state} />}
      {copies > 1 && <Badge value="copies">×{copies}</Badge>}
    </>
  );
}

function Bubble({ message, peer }: { message: FullMessageView; peer: string }): ReactNode {
  const [view, setView] = useState<View>("readable");
  const { direction, type, time, body, problem } = message;
  return (
    <li className={`bubble ${direction}`}>
      <header className="row">
        <b>{direction === "in" ? peer : say("thisNode")}</b>
        <span>{term(type ?? "message")}</span>
        <Time of={time} exact />
      </header>
      {view === "readable" ? (
        <Summary message={message} />
      ) : (
        <>
          <Envelope message={message} />
          <Plain of={body} code />
        </>
      )}
      <Notice of={problem} tone="warn" />
      <footer className="row">
        <Proof message={message} />
        {body !== null && <ViewSwitch value={view} onChange={setView} />}
      </footer>
    </li>
  );
}

export function Timeline({ task }: { task: Conversation }): ReactNode {
  // At the same instant, a message that came in caused the events, and one that goes out follows from them.
  const entries = [
    ...task.messages.map((message) => ({
      time: message.time,
      order: message.direction === "in" ? 0 : 2,
      shown: <Bubble key={message.id} message={message} peer={task.counterpartyName} />,
    })),
    ...Object.entries(task.timeline).map(([index, { time, event, note, remedy, code }]) => ({
      time,
      order: 1,
      shown: (
        <li key={index} className={`event ${code ? "bad" : toneOf(event)}`}>
          <Time of={time} exact /> <span>{[note, remedy].filter(Boolean).join(" ")}</span>
        </li>
      ),
    })),
  ].sort((a, b) => a.time.localeCompare(b.time) || a.order - b.order);
  return <ol className="conversation">{entries.map(({ shown }) => shown)}</ol>;
}
