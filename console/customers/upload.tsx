// Loading a collection from a file, after seeing how the file is read.

import { type ReactNode, useState } from "react";
import { type Address, type Answer, urlOf } from "../lib/api.js";
import { go, linkTo } from "../lib/location.js";
import { useCustomers, useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Facts, Heading, Notice } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Button, type Choice, Field } from "../parts/forms.js";
import { More, PageForm, trimmed, upload } from "../setup/parts.js";
import { Records } from "./records.js";

const MAX_SKIPPED_SHOWN = 10;
/** No customer's id is empty, or has a space. */
const PUBLIC = "for everyone";
const READING = ["sheet", "encoding", "delimiter", "headerLine", "skipLines", "keepLines"] as const;

type Reading = Answer<"POST /data/{collection}/preview">;

function Preview({ of, load }: { of: Reading; load(): Promise<void> }): ReactNode {
  const skipped = of.skipped
    .slice(0, MAX_SKIPPED_SHOWN)
    .map((text, index) => say("skippedRow", { line: of.skippedLines[index] ?? 0, text }));
  const more = of.skipped.length - skipped.length;
  return (
    <>
      <h2>{say("dataPreview")}</h2>
      <Facts
        of={[
          [say("dataRecords"), figure(of.records)],
          [say("fileFormat"), of.sheet === null ? `${of.format} · ${of.encoding}` : of.format],
          [say("sheetRead"), of.sheet],
          [say("sheetsNotRead"), of.otherSheets.join(", ")],
          [say("textReadAs"), of.encodingSample.length > 0 && say("ifGarbled", { words: of.encodingSample.join(" ") })],
          [say("rowsSkipped"), [...skipped, ...(more > 0 ? [say("moreRowsSkipped", { count: more })] : [])].join("\n")],
        ]}
      />
      <Records name={say("dataPreview")} items={of.sample} offset={0} />
      <Notice
        of={of.replaces === null ? null : { message: say("replacesRecords", { count: figure(of.replaces) }) }}
        tone="warn"
      />
      <Notice of={of.customerId === null ? { message: say("becomesPublic") } : null} tone="warn" />
      <div className="row">
        <Button label={say("loadRecords")} look="primary" act={load} />
        <small>{say("nothingStoredYet")}</small>
      </div>
    </>
  );
}

export function UploadPage({ customer }: { customer?: string }): ReactNode {
  const [file, setFile] = useState<File>();
  const [{ isOwner }, customers] = [useRights(), useCustomers()];
  const preview = async (form: Filled): Promise<ReactNode> => {
    const whose = form.text("whose");
    const address: Address<"PUT /data/{collection}"> = {
      collection: trimmed(form, "collection"),
      ...(whose === PUBLIC ? { public: true } : { customer: whose }),
      ...Object.fromEntries(READING.map((name) => [name, trimmed(form, name)])),
    };
    const of = await upload<Reading>("POST", urlOf("POST /data/{collection}/preview", address), file ?? "");
    const load = async (): Promise<void> => {
      await upload("PUT", urlOf("PUT /data/{collection}", address), file ?? "");
      go(linkTo(["data", of.collection], { customer: of.customerId }));
    };
    return <Preview of={of} load={load} />;
  };
  return (
    <div className="setup">
      <Heading title={say("uploadData")} note={say("uploadDataHint")} />
      <div className="card">
        <PageForm verb={say("showPreview")} act={preview}>
          <Field label={say("dataFile")} type="file" onChange={({ target }) => setFile(target.files?.[0])} required />
          <div className="pair">
            <Field label={say("dataCollection")} hint={say("collectionNameHint")} name="collection" required />
            {isOwner && (
              <Field
                key={customers.length}
                label={say("whoseData")}
                name="whose"
                defaultValue={customer}
                choices={[
                  ["", say("chooseWhose")],
                  ...customers.map((id): Choice => [id, id]),
                  [PUBLIC, say("publicData")],
                ]}
                required
              />
            )}
          </div>
          <More>
            <div className="pair">
              {READING.map((name) => (
                <Field key={name} label={say(`reading_${name}`)} hint={say(`reading_${name}_hint`)} name={name} />
              ))}
            </div>
          </More>
        </PageForm>
      </div>
    </div>
  );
}
