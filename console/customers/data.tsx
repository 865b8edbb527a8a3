// The records that guests read.

import type { ReactNode } from "react";
import type { CollectionView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { go, linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Empty, Heading, LoadedPage, Time } from "../parts/basics.js";
import { Action } from "../parts/forms.js";
import { CustomerFilter, PagedTable, usePage } from "../parts/table.js";
import { Records } from "./records.js";
import { UploadPage } from "./upload.js";

const PAGE = 25;
/** No collection's name begins so. */
const UPLOAD = "_upload";

const whose = (customer: string | null | undefined) => (customer ? { customer } : { public: true });

function summary({ collection, customerId }: CollectionView): ReactNode {
  return (
    <>
      <a href={linkTo(["data", collection], { customer: customerId })}>{collection}</a>
      <small>{customerId ?? say("publicData")}</small>
    </>
  );
}

export function DataPage(): ReactNode {
  const [{ customer }, { mayAct }] = [useLocation().query, useRights()];
  return (
    <>
      <Heading title={say("data")} note={say("dataHint")}>
        <CustomerFilter />
        {mayAct && (
          <a className="button" href={linkTo(["data", UPLOAD], { customer })}>
            {say("uploadData")}
          </a>
        )}
      </Heading>
      <div className="card">
        <PagedTable
          of={usePage("GET /data", { customer })}
          empty={<Empty title={say("noData")} hint={say("noDataHint")} />}
          keyOf={({ collection, customerId }) => `${customerId} ${collection}`}
          columns={[
            [say("dataCollection"), summary, "main"],
            [say("dataRecords"), ({ records }) => figure(records), "number"],
            [say("loadedAt"), ({ updatedAt }) => <Time of={updatedAt} />, "wide number"],
          ]}
        />
      </div>
    </>
  );
}

function Collection({ collection }: { collection: string }): ReactNode {
  const [{ path, query }, { mayAct }] = [useLocation(), useRights()];
  const [address, offset] = [{ collection, ...whose(query.customer) }, Number(query.offset) || 0];
  const page = (label: string, from: number): ReactNode => (
    <a className="button" href={linkTo(path, { ...query, offset: from })}>
      {label}
    </a>
  );
  const remove = (): Promise<void> => send("DELETE /data/{collection}", address).then(() => go(linkTo(["data"])));
  return (
    <LoadedPage of={useRead("GET /data/{collection}", { ...address, offset, limit: PAGE })}>
      {(of) => (
        <>
          <Heading
            title={of.collection}
            note={`${of.customerId ?? say("publicData")} · ${say("dataRecords")}: ${figure(of.records)}`}
          >
            {mayAct && (
              <Action label={say("remove")} tone="danger" about={{ key: collection, title: collection }} act={remove}>
                <p>{say("removeDataHint")}</p>
              </Action>
            )}
          </Heading>
          <div className="card">
            <Records name={of.collection} items={of.items} offset={offset} />
            {(offset > 0 || of.next !== null) && (
              <nav className="pages" aria-label={say("pages")}>
                {offset > 0 && page(say("previous"), Math.max(offset - PAGE, 0))}
                {of.next !== null && page(say("next"), of.next)}
              </nav>
            )}
          </div>
        </>
      )}
    </LoadedPage>
  );
}

export function CollectionPage({ id }: { id: string }): ReactNode {
  const { customer } = useLocation().query;
  return id === UPLOAD ? <UploadPage customer={customer} /> : <Collection collection={id} />;
}
