// What is paid to a peer that sends no bills, and what its card asks for.

import type { ReactNode } from "react";
import type { RatedPeer } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { agentTokens, say } from "../lib/words.js";
import { Card } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, Field, type Subject } from "../parts/forms.js";

type Price = RatedPeer["prices"][number];

const keyOf = (prices: Price[]): string =>
  prices
    .map(({ capability, per, amount }) => JSON.stringify([capability, per, amount]))
    .sort()
    .join();

export const priceText = ({ per, amount }: Omit<Price, "capability">): string =>
  amount === 0 ? say("free") : say(`tariff_${per}`, { amount: agentTokens(amount) });

export function PriceList({ of }: { of: Price[] }): ReactNode {
  const general = say(of.some(({ capability }) => capability !== null) ? "otherWork" : "allWork");
  return (
    <dl className="facts">
      {of
        .toSorted((one, other) => Number(one.capability === null) - Number(other.capability === null))
        .map(({ capability, per, amount }) => (
          <div key={capability ?? ""}>
            <dt>{capability === null ? general : <code>{capability}</code>}</dt>
            <dd>{priceText({ per, amount })}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Prices({ peer, about }: { peer: RatedPeer; about: Subject }): ReactNode {
  const [{ prices, cardPrices, capabilities }, { mayDecide }] = [peer, useRights()];
  if (peer.traits.bills) return null;
  const address = { peer: `@${peer.agentId}` };
  const save = (form: Filled): Promise<unknown> => {
    const amount = form.text("amount") ?? "";
    const price = form.text("per") === "task" ? { pricePerTask: amount } : { pricePerKtoken: amount };
    return send("PATCH /peers/{peer}", address, { ...price, capability: form.text("capability") });
  };
  const set = mayDecide && (
    <Action label={say("setPrice")} verb={say("save")} about={about} act={save}>
      {capabilities.length > 0 && (
        <Field
          label={say("priceIsFor")}
          hint={say("priceIsForHint")}
          name="capability"
          choices={[
            ["", say("allWork")],
            ...capabilities.map(({ capability_id: id, name }): Choice => [id, name === id ? id : `${name} (${id})`]),
          ]}
        />
      )}
      <Field
        label={say("pricedBy")}
        name="per"
        defaultValue={prices.find(({ capability }) => capability === null)?.per}
        choices={(["task", "ktoken"] as const).map((per) => [per, say(`per_${per}`)])}
      />
      <Field label={say("priceIn")} hint={say("priceHint")} name="amount" inputMode="decimal" required />
    </Action>
  );
  const isAccepted = keyOf(prices) === keyOf(cardPrices);
  return (
    <Card title={say("prices")} tools={set}>
      {prices.length > 0 ? <PriceList of={prices} /> : <p className="note">{say("worksForFree")}</p>}
      {cardPrices.length > 0 && isAccepted && <small>{say("paidAsOnCard")}</small>}
      {cardPrices.length > 0 && !isAccepted && (
        <>
          <h3>{say("cardPricesOpen")}</h3>
          <PriceList of={cardPrices} />
          {mayDecide && (
            <div>
              <Action
                label={say("acceptPrices")}
                about={about}
                act={() => send("PATCH /peers/{peer}", address, { acceptPrice: true })}
              >
                <PriceList of={cardPrices} />
                <p>{say("acceptPricesHint")}</p>
              </Action>
            </div>
          )}
        </>
      )}
    </Card>
  );
}
