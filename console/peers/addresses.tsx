// What a peer is called, where it is reached, and the key by which it calls this node.

import type { ReactNode } from "react";
import type { RatedPeer } from "../../src/view/shapes/index.js";
import { type Body, send } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { say, term } from "../lib/words.js";
import { Card, Facts, Secret } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field, type Subject } from "../parts/forms.js";

const RELAYS = ["openclaw", "telegram", "discord"];

const relaysOf = ({ dialect, channels }: RatedPeer): string[] =>
  dialect === "agent-network" ? [...new Set([...RELAYS, ...Object.keys(channels)])] : [];

/** Only what was changed: to give a URL is to vouch for it. */
function changesOf(peer: RatedPeer, form: Filled): Body<"PATCH /peers/{peer}"> {
  const changed = (name: string, before?: string | null): string | undefined => {
    const given = form.text(name)?.trim() ?? "";
    return given === (before ?? "") ? undefined : given;
  };
  const channels = relaysOf(peer).flatMap((relay) => {
    const address = changed(relay, peer.channels[relay]);
    return address === undefined ? [] : [[relay, address]];
  });
  const origins = form.lines("origins");
  return {
    name: changed("name", peer.name),
    email: changed("email", peer.email),
    gatewayUrl: changed("url", form.flag("confirmUrl") ? null : peer.gatewayUrl) ?? changed("url", peer.gatewayUrl),
    origins: origins.join() === peer.origins.join() ? undefined : origins,
    channels: channels.length > 0 ? Object.fromEntries(channels) : undefined,
  };
}

export function Addresses({ peer, about }: { peer: RatedPeer; about: Subject }): ReactNode {
  const [address, { mayDecide }] = [{ peer: `@${peer.agentId}` }, useRights()];
  const issue = async (): Promise<ReactNode> => (
    <Secret text={(await send("POST /peers/{peer}/key", address)).key} hint={say("keyMade")} />
  );
  const tools = mayDecide && (
    <>
      {peer.maySendWork && (
        <Action label={say("issueKey")} verb={say("issue")} about={about} act={issue}>
          <p>{say("issueKeyHint")}</p>
        </Action>
      )}
      <Action
        label={say("editAddresses")}
        verb={say("save")}
        about={about}
        act={(form) => send("PATCH /peers/{peer}", address, changesOf(peer, form))}
      >
        <Field label={say("name")} name="name" defaultValue={peer.name} required />
        <Field
          label={say("email")}
          hint={say("addressHint")}
          name="email"
          defaultValue={peer.email ?? ""}
          inputMode="email"
        />
        <Field label="URL" hint={say("addressHint")} name="url" defaultValue={peer.gatewayUrl ?? ""} inputMode="url" />
        {peer.gatewayUrl && <Field label={say("confirmUrl")} name="confirmUrl" type="checkbox" />}
        {relaysOf(peer).map((relay) => (
          <Field
            key={relay}
            label={say("addressOn", { channel: term(relay) })}
            name={relay}
            defaultValue={peer.channels[relay]}
          />
        ))}
        <Field
          label={say("callbackOrigins")}
          hint={say("callbackOriginsHint")}
          name="origins"
          rows={2}
          defaultValue={peer.origins.join("\n")}
        />
      </Action>
    </>
  );
  return (
    <Card title={say("addresses")} tools={tools}>
      <Facts
        of={[
          [say("email"), peer.email],
          ["URL", peer.gatewayUrl],
          ...Object.entries(peer.channels).map(([relay, each]): [string, string] => [term(relay), each]),
          [say("callbackOrigins"), peer.origins.join("\n")],
        ]}
      />
    </Card>
  );
}
