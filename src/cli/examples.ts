// The examples at the end of --help. A test checks that each one parses, and that every command has one.

import type { Command } from "commander";

const TOUR = [
  "demo",
  "init --name Alice --topup 10",
  "mail set",
  "invite",
  "peer add errandry-invite:…",
  'delegate --to Bob --wait "List our three main rivals"',
  "serve",
];

const MOST_OF_A_GROUP = 5;

export const EXAMPLES = `
init --name Alice --skill "research=Finds and compares sources" --topup 10
init --name Platform --url https://host.test
config get maxTokensPerDay
config set confirmBeforePaying true
mail set
mail set --address alice@example.test --smtp smtps://mail.example.test:465 --imap imaps://mail.example.test:993
doctor
doctor --try-runner
channel set telegram --chat=-1001234567890 --token-stdin < token.txt
channel set openclaw
channel list
channel remove telegram
runner set command -- python3 agent.py
runner set command --preset claude-code
runner set openclaw
runner set model --base-url http://127.0.0.1:11434/v1 --model qwen3
runner set manual
runner list
runner remove web-search
passphrase set
passphrase remove
card
card --dialect bossagents > card.json
invite
invite --expires 1d
key rotate
capability add capability.json
capability list
capability remove web-search
peer add errandry-invite:…
peer add card.json --customer acme
peer add https://scout.test --credential-stdin < token.txt
peer add --id acme --dialect a2a
peer list
peer find "Translate a contract"
peer show Bob
peer test Bob
peer set Bob --trust ask
peer set Scout --credential-stdin < token.txt
peer block Bob
peer remove Bob
peer key acme
registry load agent_registry.json --customer acme
customer add acme
customer list
customer bind acme Scout
customer unbind acme Scout
data put orders orders.csv --customer acme
data list --customer acme
data remove orders --customer acme
delegate --to Bob --budget 0.5 --wait "List our three main rivals"
delegate --file report.pdf --deadline 2h "Summarise the report"
delegate --capability web-search --input @input.json --customer acme --wait
task list
task list --status failed --peer Bob
task show 3f2a
task wait 3f2a --timeout 600
task cancel 3f2a "No longer needed"
task redo 3f2a "Name your sources"
task answer 3f2a "The European market"
task files 3f2a --out results
task receipt 3f2a --out receipt.json
task receipt --verify receipt.json
task next
task complete 3f2a - --tokens 5234 < answer.md
task ask 3f2a "Which market?"
task fail 3f2a "The source is offline"
task reject 3f2a "Not my field"
ask --wait "Analyse the cold-chain logistics market"
ask --dry-run "Analyse the cold-chain logistics market"
workflow run market.yaml --param topic="cold chains" --wait
workflow list --status running
workflow show 7c1e
workflow wait 7c1e
workflow report 7c1e --out report.html
workflow start 7c1e search
workflow complete 7c1e search - < findings.json
workflow retry 7c1e search --to Scout
workflow set 7c1e --budget 5
workflow cancel 7c1e
template add market.yaml
template list
template remove market
planner add --base-url http://127.0.0.1:11434/v1 --model qwen3
planner list
planner remove qwen3
approval list
approval approve 9b4d
approval deny 9b4d
bill dispute 3f2a "Too many tokens for one paragraph"
bill revise 3f2a --tokens 4000
bill withdraw 3f2a
bill settle 3f2a --amount 0.05
ledger show
ledger show --csv --out ledger.csv
ledger topup 10
ledger withdraw 2.5
ledger verify
notify set --email me@example.test
notify set --webhook https://hooks.example.test/errandry
notify show
notify test
audit list --customer acme
audit export --out audit.csv
audit verify
message import result.eml
message export --peer Bob
message list --unreadable
message show 5e8f --out mended.txt
message apply 5e8f mended.txt
message dismiss 5e8f
serve
serve --host 0.0.0.0 --port 7420
console
sync
status
demo
demo notes.md --once
skill install
skill import --all
mcp
service install
service uninstall
backup errandry-backup.db
restore errandry-backup.db --key master.key
database move
token issue --name dashboard --read-only
token list
token revoke 2d6c
import workspace --allow-unsigned
export workspace
`
  .trim()
  .split("\n");

function wordsOf(command: Command): string[] {
  return command.parent ? [...wordsOf(command.parent), command.name()] : [];
}

/** A group shows the first few of its commands' examples. */
export function examplesOf(command: Command): string[] {
  const path = wordsOf(command).join(" ");
  const lines = path ? EXAMPLES.filter((line) => `${line} `.startsWith(`${path} `)).slice(0, MOST_OF_A_GROUP) : TOUR;
  return lines.map((line) => `errandry ${line}`);
}
