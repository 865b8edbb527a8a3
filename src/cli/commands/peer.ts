// Our card and invites, and adding and changing peers.

import { flag, texts } from "../../api/fields.js";
import type { Fields } from "../../api/input.js";
import type { TypesOf } from "../../api/operations.js";
import { OPERATIONS } from "../../api/operations.js";
import { notBlank } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { jsonText } from "../../base/escape.js";
import type { AddedPeer } from "../../view/shapes/index.js";
import { command, type Declared, withSecrets } from "../command.js";
import { readPeerSource } from "../files.js";
import { EXIT, type Shell } from "../shell.js";
import { withProgress } from "./wait.js";

const [BY_CARD, BY_ID] = [OPERATIONS["peers.add"].input, OPERATIONS["peers.addCaller"].input];

type Adding = Partial<TypesOf<"peers.add">["given"] & TypesOf<"peers.addCaller">["given"]>;

/** A peer is added by its card or by its id, and each way has flags that the other has not. */
function refuseOthers(shell: Shell, given: object, own: Fields, why: "needsNoCard" | "needsCard"): void {
  const stray = Object.keys(given).find((name) => !(name in own));
  if (stray)
    fail("usage", {
      detail: shell.say(why, { what: shell.spellings.get(stray) ?? stray }),
      command: "errandry peer add",
    });
}

async function addCard(shell: Shell, source: string, given: Adding): Promise<[AddedPeer, advice: string]> {
  refuseOthers(shell, given, BY_CARD, "needsNoCard");
  if (given.credential && source === "-")
    fail("usage", { detail: shell.say("oneInput"), command: "errandry peer add" });
  const node = await shell.node();
  const added = await node.peers.add(
    await readPeerSource(source, await node.config.all()),
    await withSecrets(shell, given),
  );
  const { name, agentId: id, capabilities, pairing, traits } = added;
  const capability = capabilities[0]?.capability_id;
  if (capability && traits.needsCapability) return [added, shell.say("guestSaved", { name, id, capability })];
  const saved = (await shell.isPolled(added)) ? "agentSaved" : "peerSaved";
  return [
    added,
    shell.say(pairing === "invited" ? "peerInvited" : pairing === "asked" ? "peerAsked" : saved, { name, id }),
  ];
}

async function addCaller(
  shell: Shell,
  { friendRequest: _none, ...given }: Adding,
): Promise<[AddedPeer, advice: string]> {
  const id = notBlank("SOURCE / --id", given.id);
  refuseOthers(shell, given, BY_ID, "needsCard");
  const added = await (await shell.node()).peers.addCaller({
    ...given,
    id,
    dialect: notBlank("dialect", given.dialect),
  });
  return [added, shell.say("callerSaved", { name: added.name, id })];
}

function splitChannel(given: string): [name: string, address: string] {
  const [, name, address = ""] = /^(\w+)=(.*)$/s.exec(given) ?? [];
  return name ? [name, address] : fail("channel_address_invalid", { channel: "--channel", address: given });
}

async function change(shell: Shell, given: TypesOf<"peers.set">["given"]): Promise<void> {
  const changed = await (await shell.node()).call("peers.set", await withSecrets(shell, given));
  await shell.flush(changed.agentId);
  await shell.print(changed, (screens) => screens.peerCard(shell, changed));
}

export const peerCommands: Declared[] = [
  command(
    { usage: "card", help: "card", fields: OPERATIONS.card.input, examples: ["", "--dialect bossagents > card.json"] },
    async (shell, given) => {
      const card = await (await shell.node()).card(given);
      await shell.print(card, () => jsonText(card));
      await shell.warnIfUnreachable();
    },
  ),
  command(
    { usage: "invite", help: "invite", fields: OPERATIONS.invite.input, examples: ["", "--expires 1d"] },
    async (shell, given) => {
      const made = await (await shell.node()).invite(given);
      await shell.print(made, () => made.invite);
      const { localTime } = await import("../../screen/index.js");
      if (!shell.json) shell.aside(shell.say("inviteAdvice", { time: localTime(made.expiresAt) }));
      await shell.warnIfUnreachable();
    },
  ),
  command(
    {
      usage: "peer add [source]",
      help: "peerAdd",
      fields: { ...BY_CARD, ...BY_ID },
      examples: [
        "errandry-invite:…",
        "card.json --customer acme",
        "https://scout.test --credential-stdin < token.txt",
        "--id acme --dialect a2a",
      ],
    },
    async (shell, { source, ...given }) => {
      const [added, advice] = await (source === undefined ? addCaller(shell, given) : addCard(shell, source, given));
      await shell.flush(added.agentId);
      await shell.print(added, (screens) => [screens.peerCard(shell, added), advice]);
      shell.warn(...added.warnings);
    },
  ),
  command(
    { usage: "peer test <peer>", help: "peerTest", fields: OPERATIONS["peers.test"].input, examples: ["Bob"] },
    async (shell, { peer, timeoutSeconds }) => {
      const { peers } = await shell.node();
      const test = await withProgress(shell, (signal) => peers.test(peer, { timeoutSeconds, signal }));
      if (!test.ok) shell.exitCode = EXIT.failed;
      await shell.print(test, (screens) => screens.peerTest(shell, test));
    },
  ),
  command(
    {
      usage: "peer set <peer>",
      help: "peerSet",
      fields: {
        ...OPERATIONS["peers.set"].input,
        channels: flag("--channel <name=address>", "peerChannel", texts),
        tools: flag("--tools <names>", "peerTools"),
      },
      examples: ["Bob --trust ask", "Scout --credential-stdin < token.txt"],
    },
    (shell, { channels, tools, ...same }) =>
      change(shell, {
        ...same,
        channels: channels && Object.fromEntries(channels.map(splitChannel)),
        tools: tools?.split(/[,，\s]+/).filter(Boolean),
      }),
  ),
  command({ usage: "peer block <peer>", help: "peerBlock", examples: ["Bob"] }, (shell, { peer }) =>
    change(shell, { peer, trustLevel: "blocked" }),
  ),
  command({ usage: "peer key <peer>", help: "peerKey", examples: ["acme"] }, async (shell, { peer }) => {
    const { peers } = await shell.node();
    const issued = await peers.issueKey(peer);
    const header = (await peers.show(peer)).dialect === "bossagents" ? "X-Agent-Key:" : "Authorization: Bearer";
    await shell.print(issued, () => shell.say("keyIssued", { ...issued, header }));
  }),
];
