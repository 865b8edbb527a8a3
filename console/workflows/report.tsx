// A run's report, from the same outline as its Markdown and its HTML.

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Outline } from "../../src/view/shapes/index.js";
import { call, urlOf, useRead } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { fileSize, say } from "../lib/words.js";
import { Card, Loaded } from "../parts/basics.js";
import { Download, Field } from "../parts/forms.js";
import { Blocks, PictureUrls } from "./report-blocks.js";
import "./report.css";

const FORMATS = [
  { format: "html", label: "HTML", extension: "html" },
  { format: "markdown", label: "Markdown", extension: "md" },
  { format: "json", label: "JSON", extension: "json" },
];

/** What is not chosen is left to the workflow's file. */
interface Choices {
  forCustomer?: boolean;
  chain?: boolean;
  vendors?: boolean;
}

/** A query leaves out what is false, but here that is a choice, so it goes as text. */
function queryOf(choices: Choices): Choices {
  return Object.fromEntries(Object.entries(choices).map(([name, isOn]) => [name, String(isOn)]));
}

/** The outline is read again at every change, and its pictures only when they are other ones. */
function Shown({ address, outline }: { address: Choices & { id: string }; outline: Outline }): ReactNode {
  const hashes = outline.pictures.map(({ sha256 }) => sha256);
  const { data = new Map() } = useQuery({
    queryKey: ["pictures", address.id, ...hashes],
    async queryFn() {
      const { pictures } = await call<Outline>(urlOf("GET /runs/{id}/outline", { ...address, pictures: true }));
      return new Map(pictures.map(({ sha256, url }) => [sha256, url]));
    },
    enabled: hashes.length > 0,
    placeholderData: (earlier) => earlier,
    staleTime: Number.POSITIVE_INFINITY,
    refetchInterval: false,
  });
  return (
    <PictureUrls value={data}>
      <div className="prose report">
        <Blocks of={outline.blocks} />
      </div>
    </PictureUrls>
  );
}

function Files({ runId, files }: { runId: string; files: Outline["files"] }): ReactNode {
  if (files.length === 0) return null;
  return (
    <details className="report-files">
      <summary>{say("reportFiles", { count: files.length })}</summary>
      <div className="row">
        {files.map(({ uniqueName, sha256, sizeBytes }) => (
          <Download
            key={uniqueName}
            url={urlOf("GET /runs/{id}/files/{sha256}", { id: runId, sha256 })}
            name={uniqueName}
            label={`${uniqueName} · ${fileSize(sizeBytes)}`}
          />
        ))}
      </div>
    </details>
  );
}

export function Report({ runId }: { runId: string }): ReactNode {
  const [choices, setChoices] = useState<Choices>({});
  const { isOwner } = useRights();
  const address = { id: runId, ...queryOf(choices) };
  const reading = useRead("GET /runs/{id}/outline", address);
  const downloads = FORMATS.map(({ format, label, extension }) => (
    <Download
      key={format}
      url={urlOf("GET /runs/{id}/report", { ...address, format })}
      name={`${runId}.${extension}`}
      label={label}
    />
  ));
  const tick = (label: string, checked: boolean, choose: (checked: boolean) => Choices): ReactNode => (
    <Field
      type="checkbox"
      label={label}
      checked={checked}
      onChange={({ target }) => setChoices(choose(target.checked))}
    />
  );
  return (
    <Card title={say("report")} tools={downloads}>
      <Loaded of={reading}>
        {(outline) => (
          <>
            {isOwner && (
              <div className="report-choices">
                {tick(say("reportForCustomer"), choices.forCustomer ?? false, (forCustomer) => ({ forCustomer }))}
                {tick(say("reportChain"), choices.chain ?? outline.shows.chain, (chain) => ({ ...choices, chain }))}
                {tick(say("reportVendors"), choices.vendors ?? outline.shows.vendors, (vendors) => ({
                  ...choices,
                  vendors,
                }))}
              </div>
            )}
            <Shown address={address} outline={outline} />
            <Files runId={runId} files={outline.files} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
