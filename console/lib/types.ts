// The admin API's answers, from the schemas that describe them.

import type { z } from "zod";
import type * as shapes from "../../src/view/shapes.js";

export type { Json } from "../../src/base/json.js";
export type { Block, Item } from "../../src/view/shapes/index.js";

export interface Page<Row> {
  items: Row[];
  next: string | null;
}

/** The console has a few codes of its own. */
export type Explanation = Record<keyof z.output<typeof shapes.explanation>, string>;
export type Session = z.output<typeof shapes.session>;
export type Status = z.output<typeof shapes.status>;
export type Period = z.output<typeof shapes.period>;
export type TaskLine = z.output<typeof shapes.taskLine>;
export type Task = z.output<typeof shapes.task>;
export type Bill = NonNullable<Task["bill"]>;
export type MessageLine = z.output<typeof shapes.message>;
export type Message = z.output<typeof shapes.fullMessage>;
export type Imported = z.output<typeof shapes.imported>;
export type Approval = z.output<typeof shapes.approval>;
export type Peer = z.output<typeof shapes.ratedPeer>;
export type AddedPeer = z.output<typeof shapes.addedPeer>;
export type PeerTest = z.output<typeof shapes.peerTest>;
export type Provider = z.output<typeof shapes.provider>;
export type Customer = z.output<typeof shapes.customer>;
export type Run = z.output<typeof shapes.runLine>;
export type Step = Run["steps"][number];
export type Plan = z.output<typeof shapes.plan>;
export type Ledger = z.output<typeof shapes.ledger>;
export type Transaction = z.output<typeof shapes.transaction>;
export type AuditEntry = z.output<typeof shapes.auditEntry>;
export type Check = z.output<typeof shapes.check>;
export type Token = z.output<typeof shapes.token>;
