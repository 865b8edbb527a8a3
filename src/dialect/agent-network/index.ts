// The agent-network/v1 dialect. docs/protocol.md describes it.

import type { Dialect } from "../dialect.js";
import { readCard, writeCard } from "./card.js";
import { NAME, ROUTE, readSubject } from "./names.js";
import { read } from "./read.js";
import { write } from "./write.js";

export const agentNetwork: Dialect = {
  name: NAME,
  route: ROUTE,
  claimsSubject: (subject) => readSubject(subject) !== null,
  read,
  write,
  readCard,
  writeCard,
};
