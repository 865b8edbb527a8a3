import type { ReactNode } from "react";
import type { AuditView } from "../../src/view/shapes/index.js";
import { urlOf } from "../lib/api.js";
import { linkTo, useLocation } from "../lib/location.js";
import { usePeers, useRights } from "../lib/session.js";
import { ACTIONS, actionName, say, term } from "../lib/words.js";
import { Empty, Heading, Time } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import { Download } from "../parts/forms.js";
import { CustomerFilter, DateFilter, Filter, PagedTable, Search, useDates, usePage } from "../parts/table.js";
import { detailsOf } from "./details.js";
import { Verification } from "./verification.js";

const LONGEST_ID = 24;

/** A numbered id is told from others by its date and number, and a random one by its first digits. */
const shortened = (id: string): string =>
  id.length <= LONGEST_ID ? id : (/^[a-z]+-\d{8}-\d+/.exec(id)?.[0] ?? id.slice(0, 8));

function summary(entry: AuditView, names: Map<string | null, string>): ReactNode {
  const { action, details, agent_id, ip_address, task_id } = entry;
  const facts = detailsOf({ agent: names.get(agent_id) ?? agent_id, ...details, ip_address }, action);
  return (
    <>
      <a href={linkTo(["audit"], { action })}>{actionName(action)}</a>
      {task_id !== null && (
        <small className="narrow">
          {say(details.run_id === task_id ? "run" : "task")} {subjectOf(entry)}
        </small>
      )}
      <small>{facts.map(([name, value]) => say("detail", { name, value })).join(" · ")}</small>
      <details>
        <summary>
          <small>{say("entryAsRecorded")}</small>
        </summary>
        <Plain of={entry} code />
      </details>
    </>
  );
}

function subjectOf({ task_id: id, details: { run_id, role }, agent_id }: AuditView): ReactNode {
  if (id === null) return "–";
  const which = {
    role: typeof role === "string" ? role : null,
    peer: role === "provider" && agent_id ? `@${agent_id}` : null,
  };
  return (
    <a href={run_id === id ? linkTo(["workflows", id]) : linkTo(["tasks", id], which)} title={id}>
      <code>{shortened(id)}</code>
    </a>
  );
}

export function AuditPage(): ReactNode {
  const { action, task, run, customer } = useLocation().query;
  const names = new Map<string | null, string>(usePeers().map(({ agentId, name }) => [agentId, name]));
  const filter = { action, task: task?.trim(), run, customer, ...useDates() };
  return (
    <>
      <Heading title={say("audit")}>
        {Object.entries({ csv: "CSV", jsonl: "JSON Lines" }).map(([format, name]) => (
          <Download
            key={format}
            url={urlOf("GET /audit/export", { ...filter, format })}
            name={`audit.${format}`}
            label={say("exportAs", { format: name })}
          />
        ))}
      </Heading>
      {useRights().isOwner && <Verification of="audit" />}
      <search className="filters">
        <Search name="task" label={say("taskId")} />
        <Filter name="action" label={say("action")} of={[...ACTIONS.keys()].map((each) => [each, actionName(each)])} />
        <Filter name="run" label={say("run")} of={[]} />
        <CustomerFilter />
        <DateFilter />
      </search>
      <div className="card">
        <PagedTable
          of={usePage("GET /audit", filter)}
          empty={<Empty title={say("noEntries")} hint={say("noEntriesHint")} />}
          keyOf={({ log_id }) => log_id}
          columns={[
            [say("time"), ({ timestamp }) => <Time of={timestamp} exact />],
            [say("action"), (entry) => summary(entry, names), "main wraps"],
            [say("task"), subjectOf, "wide"],
            [say("channel"), ({ channel }) => (channel ? term(channel) : "–"), "wide"],
          ]}
        />
      </div>
    </>
  );
}
