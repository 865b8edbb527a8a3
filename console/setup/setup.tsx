// The set-up pages, and the list of them.

import type { ComponentType, ReactNode } from "react";
import type { StatusView } from "../../src/view/shapes/index.js";
import { linkTo } from "../lib/location.js";
import { say, term } from "../lib/words.js";
import { Heading, NoPage } from "../parts/basics.js";
import { ByHand } from "./by-hand.js";
import { OwnCard } from "./card.js";
import { Channels } from "./channels.js";
import { Doctor } from "./doctor.js";
import { Guide } from "./guide.js";
import { Machine } from "./machine.js";
import { Mailbox } from "./mailbox.js";
import { Notices } from "./notices.js";
import { Acting, WithStatus } from "./parts.js";
import { Planning } from "./planning.js";
import { runnerName } from "./runner-form.js";
import { Runners } from "./runners.js";
import { Settings } from "./settings.js";
import "./setup.css";

const PAGES = {
  mailbox: Mailbox,
  runners: Runners,
  card: OwnCard,
  notices: Notices,
  channels: Channels,
  planning: Planning,
  settings: Settings,
  machine: Machine,
  hand: ByHand,
  doctor: Doctor,
} satisfies Record<string, ComponentType>;

type Name = keyof typeof PAGES;
const NAMES = Object.keys(PAGES) as Name[];

function statesOf({ name, mail, runner, channels, hasPassphrase }: StatusView): Partial<Record<Name, string>> {
  return {
    mailbox: mail?.address ?? say("notSetUp"),
    runners: runnerName(runner),
    card: name,
    channels: channels.map(({ channel }) => term(channel)).join(" · "),
    machine: say(hasPassphrase ? "passphraseIsSet" : "noPassphrase"),
  };
}

export function SetupIndex(): ReactNode {
  return (
    <>
      <Heading title={say("setup")}>
        <a className="button onward" href={linkTo(["setup", "guide"])}>
          {say("openGuide")}
        </a>
      </Heading>
      <WithStatus>
        {(status) => (
          <ul className="setup-pages">
            {NAMES.map((name) => (
              <li key={name} className="card">
                <a href={linkTo(["setup", name])}>{say(`page_${name}`)}</a>
                <p className="note">{say(`page_${name}_hint`)}</p>
                <b>{statesOf(status)[name]}</b>
              </li>
            ))}
          </ul>
        )}
      </WithStatus>
    </>
  );
}

function Page({ name }: { name: Name }): ReactNode {
  const Body = PAGES[name];
  return (
    <>
      <a className="up" href={linkTo(["setup"])}>
        {say("allSetup")}
      </a>
      <Heading title={say(`page_${name}`)} note={say(`page_${name}_hint`)} />
      <Acting>
        <Body />
      </Acting>
    </>
  );
}

export function SetupPage({ id }: { id: string }): ReactNode {
  const name = NAMES.find((each) => each === id);
  return <div className="setup">{id === "guide" ? <Guide /> : name ? <Page name={name} /> : <NoPage />}</div>;
}
