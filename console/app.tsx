// The frame around every page, and which page an address means.

import { useQuery } from "@tanstack/react-query";
import { type ComponentType, type ReactNode, useEffect, useRef } from "react";
import type { SessionView } from "../src/view/shapes/index.js";
import { findSession, SignIn, signOut } from "./access/sign-in.js";
import { reachOf, TokensPage } from "./access/tokens.js";
import { ApprovalsPage } from "./approvals/list.js";
import { AccountPage, CustomerPage } from "./customers/customer.js";
import { CollectionPage, DataPage } from "./customers/data.js";
import { CustomersPage } from "./customers/list.js";
import icon from "./icon.svg";
import { InvoicePage } from "./invoices/invoice.js";
import { InvoicesPage } from "./invoices/list.js";
import { type Refusal, useRead } from "./lib/api.js";
import { useLive } from "./lib/live.js";
import { linkTo, useLocation } from "./lib/location.js";
import { lang } from "./lib/preferences.js";
import { type Role, TokenContext, useRights } from "./lib/session.js";
import { useStore } from "./lib/store.js";
import { say } from "./lib/words.js";
import { OverviewPage } from "./overview/overview.js";
import { NoPage, Notice } from "./parts/basics.js";
import { Guarded } from "./parts/content.js";
import { ActionDialog, announced, Button, PassphraseDialog } from "./parts/forms.js";
import { Preferences } from "./parts/preferences.js";
import { CataloguePage } from "./peers/catalogue.js";
import { PeersPage } from "./peers/list.js";
import { PeerPage } from "./peers/peer.js";
import { AuditPage } from "./records/audit.js";
import { LedgerPage } from "./records/ledger.js";
import { SchedulesPage } from "./schedules/list.js";
import { SchedulePage } from "./schedules/schedule.js";
import { SetupIndex, SetupPage } from "./setup/setup.js";
import { TasksPage } from "./tasks/list.js";
import { MessagePage } from "./tasks/message.js";
import { TaskPage } from "./tasks/task.js";
import { VendorsPage } from "./vendors/list.js";
import { PortalPage } from "./vendors/portal.js";
import { SignUp } from "./vendors/sign-up.js";
import { VendorPage } from "./vendors/vendor.js";
import { WebhooksPage } from "./webhooks/list.js";
import { WebhookPage } from "./webhooks/webhook.js";
import { WorkflowsPage } from "./workflows/list.js";
import { RunPage } from "./workflows/run.js";

interface Section {
  name:
    | "overview"
    | "tasks"
    | "approvals"
    | "peers"
    | "workflows"
    | "schedules"
    | "webhooks"
    | "customers"
    | "vendors"
    | "catalogue"
    | "data"
    | "account"
    | "portal"
    | "invoices"
    | "ledger"
    | "audit"
    | "access"
    | "setup"
    | "messages";
  /** Without one, it is not in the menu. */
  List?: ComponentType;
  One?: ComponentType<{ id: string }>;
  /** The default is the owner alone. */
  roles?: Role[];
}

const AND_CUSTOMERS: Role[] = ["owner", "customer"];

const SECTIONS: Section[] = [
  { name: "overview", List: OverviewPage },
  { name: "tasks", List: TasksPage, One: TaskPage, roles: AND_CUSTOMERS },
  { name: "approvals", List: ApprovalsPage },
  { name: "peers", List: PeersPage, One: PeerPage },
  { name: "workflows", List: WorkflowsPage, One: RunPage, roles: AND_CUSTOMERS },
  { name: "schedules", List: SchedulesPage, One: SchedulePage },
  { name: "customers", List: CustomersPage, One: CustomerPage },
  { name: "vendors", List: VendorsPage, One: VendorPage },
  { name: "catalogue", List: CataloguePage, roles: AND_CUSTOMERS },
  { name: "data", List: DataPage, One: CollectionPage, roles: AND_CUSTOMERS },
  { name: "account", List: AccountPage, roles: ["customer"] },
  { name: "portal", List: PortalPage, roles: ["vendor"] },
  { name: "invoices", List: InvoicesPage, One: InvoicePage, roles: [...AND_CUSTOMERS, "vendor"] },
  { name: "ledger", List: LedgerPage },
  { name: "audit", List: AuditPage, roles: AND_CUSTOMERS },
  { name: "webhooks", List: WebhooksPage, One: WebhookPage, roles: AND_CUSTOMERS },
  { name: "access", List: TokensPage },
  { name: "setup", List: SetupIndex, One: SetupPage },
  { name: "messages", One: MessagePage },
];

function pageOf(section: Section | undefined, id: string | undefined): ReactNode {
  if (id !== undefined && section?.One) return <section.One id={id} />;
  if (id === undefined && section?.List) return <section.List />;
  return <NoPage />;
}

function Frame({ session }: { session: SessionView }): ReactNode {
  const [{ role, isOwner }, isLive, { path }] = [useRights(), useLive(), useLocation()];
  const sections = SECTIONS.filter(({ roles = ["owner"] }) => roles.includes(role));
  const [name = sections[0]?.name, id] = path;
  const waiting = useRead("GET /status", {}, isOwner).data?.approvals ?? 0;
  const [main, address] = [useRef<HTMLElement>(null), path.join("/")];
  const shown = useRef(address);
  // As after following a link to another document.
  useEffect(() => {
    if (shown.current === address) return;
    shown.current = address;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [address]);
  return (
    <div className="frame">
      <button type="button" className="skip" onClick={() => main.current?.focus()}>
        {say("skip")}
      </button>
      <header className="brand-line">
        <img src={icon} alt="" width="28" height="28" />
        <div>
          <b>{session.node}</b>
          <small>{reachOf(session.token) || "Errandry"}</small>
        </div>
        <span className={isLive ? "live good" : "live bad"} role="status">
          {say(isLive ? "live" : "reconnecting")}
        </span>
      </header>
      <nav aria-label={say("menu")}>
        {sections.map(
          (section) =>
            section.List && (
              <a
                key={section.name}
                href={linkTo([section.name])}
                aria-current={section.name === name ? "page" : undefined}
              >
                {say(section.name)}
                {section.name === "approvals" && waiting > 0 && <span className="count">{waiting}</span>}
              </a>
            ),
        )}
      </nav>
      <main ref={main} tabIndex={-1}>
        <Notice of={isLive ? null : { message: say("offline"), remedy: say("stale") }} tone="warn" />
        <Guarded
          key={address}
          fallback={<Notice of={{ message: say("pageFailed"), remedy: say("pageFailedRemedy") }} />}
        >
          {pageOf(
            sections.find((section) => section.name === name),
            id,
          )}
        </Guarded>
      </main>
      <footer className="settings">
        <Preferences />
        <Button label={say("signOut")} look="quiet" act={signOut} />
      </footer>
      <div className="unseen" role="status">
        {useStore(announced)}
      </div>
      <ActionDialog />
      <PassphraseDialog />
    </div>
  );
}

export function App(): ReactNode {
  const language = useStore(lang);
  // Being signed out is an answer, which stays on the screen while the question is asked again.
  const { data, error } = useQuery<SessionView | Refusal, Refusal>({ queryKey: ["session"], queryFn: findSession });
  const [page, invite] = useLocation().path;
  if (page === "sign-up" && invite) return <SignUp invite={invite} />;
  if (data && "token" in data) {
    return (
      <TokenContext value={data.token}>
        <Frame session={data} />
      </TokenContext>
    );
  }
  const refusal = data ?? error;
  return refusal && <SignIn key={language} refusal={refusal} />;
}
