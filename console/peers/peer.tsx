import type { ReactNode } from "react";
import { useState } from "react";
import type { PeerTest, RatedPeer } from "../../src/view/shapes/index.js";
import { type Body, send, useRead } from "../lib/api.js";
import { go, linkTo } from "../lib/location.js";
import { useCustomers, useRights } from "../lib/session.js";
import { dateText, duration, percent, say, signed, term } from "../lib/words.js";
import { Badge, Card, Facts, Heading, LoadedPage, Notice, Tiles, Time } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Button, Field, type Subject } from "../parts/forms.js";
import { CapabilityList, cardFacts } from "../parts/particulars.js";
import { Delegate } from "../tasks/delegate.js";
import { LatestTasks } from "../tasks/table.js";
import { Addresses } from "./addresses.js";
import { Prices } from "./prices.js";
import { Standings } from "./standing.js";
import { Statement } from "./statement.js";

/** A button that tries the peer, and what came of that. */
function Tested({ peer }: { peer: RatedPeer }): ReactNode {
  const [test, setTest] = useState<PeerTest | null>(null);
  const run = async (): Promise<void> => {
    setTest(null);
    setTest(await send("POST /peers/{peer}/test", { peer: `@${peer.agentId}` }));
  };
  if (!useRights().mayDecide || peer.trustLevel === "blocked") return null;
  return (
    <div className="stack" aria-live="polite">
      <div className="row">
        <Button label={say("testPeer")} act={run} />
      </div>
      {test?.tries.map(({ way, problem }) => (
        <Notice
          key={way}
          of={problem ?? { message: say("testPassed", { peer: test.name }) }}
          tone={problem ? "bad" : "good"}
        />
      ))}
    </div>
  );
}

function Resting({ peer: { name, standing } }: { peer: RatedPeer }): ReactNode {
  if (!standing.restingUntil) return null;
  const time = dateText(standing.restingUntil, { dateStyle: "medium", timeStyle: "medium" });
  return <Notice of={{ message: say("peerRests", { peer: name, time }), remedy: say("peerRestsHint") }} tone="warn" />;
}

const FLAGS = ["reviewResults", "allowUnsigned", "requireDkim", "allowCustomerMail"] as const;

const subjectOf = ({ agentId, name }: RatedPeer): Subject => ({ key: `@${agentId}`, title: name, note: agentId });

/** Only what was changed: the rest may have been set elsewhere meanwhile, and to give a token URL is to vouch for it. */
function changesOf(peer: RatedPeer, form: Filled): Body<"PATCH /peers/{peer}"> {
  const { oauth } = peer;
  const [clientId = "", tokenUrl] = [form.text("clientId"), form.text("tokenUrl")];
  const given = {
    trustLevel: form.text("trustLevel"),
    notes: form.text("notes") ?? "",
    ...Object.fromEntries([...FLAGS, "subcontract"].map((flag) => [flag, form.flag(flag)])),
  };
  return {
    ...Object.fromEntries(Object.entries(given).filter(([name, value]) => value !== peer[name as keyof RatedPeer])),
    credential: form.text("credential") ?? (form.flag("forgetCredential") ? "" : undefined),
    ...(clientId !== (oauth?.clientId ?? "") && { clientId }),
    ...(clientId && tokenUrl !== oauth?.tokenUrl && { tokenUrl }),
  };
}

function Trust({ peer }: { peer: RatedPeer }): ReactNode {
  const save = (form: Filled): Promise<unknown> =>
    send("PATCH /peers/{peer}", { peer: `@${peer.agentId}` }, changesOf(peer, form));
  const change = useRights().mayDecide && (
    <Action label={say("change")} verb={say("save")} about={subjectOf(peer)} act={save}>
      <Field
        label={say("trust")}
        hint={say("trustHint")}
        name="trustLevel"
        defaultValue={peer.trustLevel}
        choices={["normal", "ask", "blocked"].map((level) => [level, term(level)])}
      />
      <Field
        label={say("subcontract")}
        hint={say("subcontractHint")}
        name="subcontract"
        type="checkbox"
        defaultChecked={peer.subcontract}
      />
      {FLAGS.map((flag) => (
        <Field key={flag} label={say(flag)} name={flag} type="checkbox" defaultChecked={peer[flag]} />
      ))}
      <Field label={say("credential")} hint={say("credentialHint")} name="credential" type="password" />
      <Field label={say("forgetCredential")} name="forgetCredential" type="checkbox" />
      {peer.dialect !== "agent-network" && (
        <>
          <Field
            label={say("oauthClient")}
            hint={say("oauthClientHint")}
            name="clientId"
            defaultValue={peer.oauth?.clientId}
          />
          <Field
            label={say("tokenUrl")}
            name="tokenUrl"
            defaultValue={peer.oauth?.tokenUrl}
            placeholder={peer.cardTokenUrl ?? undefined}
          />
        </>
      )}
      <Field label={say("notes")} name="notes" rows={2} defaultValue={peer.notes} />
    </Action>
  );
  const yesOrNo = (isSo: boolean): string => say(isSo ? "yes" : "no");
  return (
    <Card title={say("trust")} tools={change}>
      <Facts
        of={[
          [say("level"), <Badge key="level" value={peer.trustLevel} />],
          [say("maySendWork"), yesOrNo(peer.maySendWork)],
          [say("subcontract"), yesOrNo(peer.subcontract)],
          [say("sealing"), yesOrNo(peer.sealed)],
          [
            say("also"),
            FLAGS.filter((flag) => peer[flag])
              .map((flag) => say(flag))
              .join("\n"),
          ],
          [say("notes"), peer.notes],
        ]}
      />
    </Card>
  );
}

function Customers({ peer }: { peer: RatedPeer }): ReactNode {
  const { agentId, customers } = peer;
  const [known, { mayDecide }] = [useCustomers(), useRights()];
  const others = known.filter((id) => !customers.includes(id));
  const bind = (method: "PUT" | "DELETE", customer: string = ""): Promise<unknown> =>
    send(`${method} /customers/{customer}/peers/{peer}`, { customer, peer: `@${agentId}` });
  const add = mayDecide && others.length > 0 && (
    <Action label={say("bind")} about={subjectOf(peer)} act={(form) => bind("PUT", form.text("customer"))}>
      <Field label={say("customer")} hint={say("bindHint")} name="customer" choices={others.map((id) => [id, id])} />
    </Action>
  );
  return (
    known.length > 0 && (
      <Card title={say("customers")} tools={add}>
        {customers.length === 0 && <p className="note">{say("notBound")}</p>}
        {customers.map((id) => (
          <div key={id} className="row spread">
            <a href={linkTo(["customers", id])}>{id}</a>
            {mayDecide && <Button label={say("unbind")} act={() => bind("DELETE", id)} />}
          </div>
        ))}
      </Card>
    )
  );
}

function Shown({ peer }: { peer: RatedPeer }): ReactNode {
  const { agentId, standing, sla } = peer;
  const filter = { peer: `@${agentId}` };
  return (
    <>
      <Heading
        title={peer.name}
        note={
          <>
            <Badge value={standing.health} />
            {standing.restingUntil && <Badge value="resting" />}
            <span>{peer.dialect}</span>
            {peer.vendor && <a href={linkTo(["vendors", agentId])}>{say("vendor")}</a>}
          </>
        }
      >
        {useRights().mayDecide && (
          <Action
            label={say("remove")}
            tone="danger"
            act={() => send("DELETE /peers/{peer}", filter).then(() => go(linkTo(["peers"])))}
          >
            <p>{say("removeHint", { peer: peer.name })}</p>
          </Action>
        )}
        {standing.health !== "blocked" && standing.health !== "inactive" && <Delegate to={agentId} />}
      </Heading>
      <Notice of={standing.problem} tone="warn" />
      <Resting peer={peer} />
      <Tested key={agentId} peer={peer} />
      <Tiles
        of={[
          [say("successRate"), percent(standing.successRate), say("ofTasks", { count: standing.ended })],
          [say("latency"), duration(standing.latencySeconds), say("median")],
          [say("net"), signed(standing.net), say("netHint")],
        ]}
      />
      <div className="columns">
        <div className="stack">
          <Card title={say("card")}>
            <Facts
              of={[
                ...cardFacts({ ...peer, email: null, gatewayUrl: null }),
                [
                  say("signedBy"),
                  peer.cardSignature && `${peer.cardSignature.fingerprint}\n${peer.cardSignature.keysUrl}`,
                ],
                [say("oauthClient"), peer.oauth?.clientId],
                [say("tokenUrl"), peer.oauth?.tokenUrl ?? peer.cardTokenUrl],
                [say("version"), peer.version],
                [say("contact"), [peer.contact, peer.contactChannel, peer.contactAddress].filter(Boolean).join(" ")],
                [say("status"), peer.status !== "active" && peer.status],
                [say("answersWithin"), sla.responseTimeoutSeconds !== null && duration(sla.responseTimeoutSeconds)],
                [say("atOnce"), sla.maxConcurrentTasks],
                [say("availability"), sla.availability],
                [say("added"), <Time key="added" of={peer.addedAt} />],
              ]}
            />
          </Card>
          {peer.capabilities.length > 0 && (
            <Card title={say("capabilities")}>
              <CapabilityList of={peer.capabilities} />
            </Card>
          )}
          <LatestTasks filter={filter} />
        </div>
        <div className="stack">
          <Trust peer={peer} />
          <Addresses peer={peer} about={subjectOf(peer)} />
          <Prices peer={peer} about={subjectOf(peer)} />
          <Standings of={standing.capabilities} />
          <Statement key={agentId} peer={peer} about={subjectOf(peer)} />
          <Customers peer={peer} />
        </div>
      </div>
    </>
  );
}

export function PeerPage({ id }: { id: string }): ReactNode {
  return (
    <LoadedPage of={useRead("GET /peers/{peer}", { peer: `@${id}` })}>{(peer) => <Shown peer={peer} />}</LoadedPage>
  );
}
