import type { Command } from "commander";
import type { PeerSettings } from "../../api/peers/peers.js";
import { notBlank } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import type { AddedPeer, PeerView } from "../../view/peer.js";
import { readPeerSource, readText } from "../files.js";
import { collect, readSecret } from "../input.js";
import { EXIT, type Shell } from "../shell.js";
import { withProgress } from "./wait.js";

interface SetFlags
  extends Pick<
    PeerSettings,
    "name" | "allowUnsigned" | "allowCustomerMail" | "requireDkim" | "notes" | "clientId" | "tokenUrl"
  > {
  address?: string;
  origin?: string[];
  channel?: string[];
  tools?: string;
  review?: boolean;
  url?: string;
  trust?: PeerSettings["trustLevel"];
  credentialStdin?: boolean;
}

interface AddFlags {
  allowUnsigned?: boolean;
  replaceKey?: boolean;
  customer?: string;
  friendRequest?: boolean;
  message?: string;
  credentialStdin?: boolean;
  clientId?: string;
  tokenUrl?: string;
  id?: string;
  dialect?: string;
  origin?: string[];
  address?: string;
  name?: string;
}

interface Added {
  added: AddedPeer;
  advice: string;
}

function splitChannel(given: string): [name: string, address: string] {
  const [, name, address = ""] = /^(\w+)=(.*)$/s.exec(given) ?? [];
  return name ? [name, address] : fail("channel_address_invalid", { channel: "--channel", address: given });
}

function refuseFlags(shell: Shell, flags: Record<string, unknown>, why: "needsNoCard" | "needsCard"): void {
  const [name] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (name) fail("usage", { detail: shell.say(why, { what: `--${name}` }), command: "errandry peer add" });
}

async function addCard(shell: Shell, source: string, flags: AddFlags): Promise<Added> {
  const {
    allowUnsigned,
    replaceKey,
    customer,
    friendRequest,
    message,
    credentialStdin,
    clientId,
    tokenUrl,
    ...others
  } = flags;
  refuseFlags(shell, others, "needsNoCard");
  if (credentialStdin && source === "-") fail("usage", { detail: shell.say("oneInput"), command: "errandry peer add" });
  const node = await shell.node();
  const added = await node.peers.add(await readPeerSource(source, await node.config.all()), {
    credential: credentialStdin ? await readSecret(shell, true, "--credential-stdin", "askKey") : undefined,
    clientId,
    tokenUrl,
    friendRequest: friendRequest === false ? false : undefined,
    message,
    allowUnsigned,
    replaceKey,
    customer,
  });
  const { name, agentId: id, capabilities, pairing } = added;
  const saved = added.dialect === "a2a" ? "agentSaved" : "peerSaved";
  const said = pairing === "invited" ? "peerInvited" : pairing === "asked" ? "peerAsked" : saved;
  const capability = capabilities[0]?.capability_id;
  return {
    added,
    advice:
      capability && added.traits.needsCapability
        ? shell.say("guestSaved", { name, id, capability })
        : shell.say(said, { name, id }),
  };
}

async function addCaller(
  shell: Shell,
  { origin: origins, customer, replaceKey, message, credentialStdin, clientId, tokenUrl, ...flags }: AddFlags,
): Promise<Added> {
  const id = notBlank("SOURCE / --id", flags.id);
  refuseFlags(
    shell,
    {
      customer,
      message,
      "replace-key": replaceKey,
      "credential-stdin": credentialStdin,
      "client-id": clientId,
      "token-url": tokenUrl,
    },
    "needsCard",
  );
  const added = await (await shell.node()).peers.addCaller({
    ...flags,
    id,
    dialect: notBlank("--dialect", flags.dialect),
    origins,
  });
  return { added, advice: shell.say("callerSaved", { name: added.name, id }) };
}

function addRegistry(registry: Command, shell: Shell): void {
  registry
    .command("load <file>")
    .description(shell.help("registryLoad"))
    .option("--customer <customer>", shell.help("registryCustomer"))
    .action(async (file: string, flags: { customer?: string }) => {
      const node = await shell.node();
      const added = await node.peers.loadRegistry(await readText(file, await node.config.all()), flags);
      await shell.flush();
      await shell.print(added, (screens) =>
        screens.paragraphs(
          added.length > 0 && screens.peerList(shell, added),
          shell.say("registryLoaded", { count: added.length }),
        ),
      );
      for (const warning of added.flatMap(({ warnings }) => warnings)) shell.warn(warning);
    });
}

export function addPeerCommands(program: Command, shell: Shell): void {
  const peer = program.command("peer").description(shell.help("peer"));
  const show = (view: PeerView): Promise<void> => shell.print(view, (screens) => screens.peerCard(shell, view));
  const change = async (name: string, settings: PeerSettings): Promise<void> => {
    const changed = await (await shell.node()).peers.set(name, settings);
    await shell.flush(changed.agentId);
    await show(changed);
  };

  peer
    .command("add [source]")
    .description(shell.help("peerAdd"))
    .option("--allow-unsigned", shell.help("peerAllowUnsigned"))
    .option("--replace-key", shell.help("peerReplaceKey"))
    .option("--customer <customer>", shell.help("peerCustomer"))
    .option("--message <text>", shell.help("peerMessage"))
    .option("--no-friend-request", shell.help("peerNoRequest"))
    .option("--credential-stdin", shell.help("peerCredential"))
    .option("--client-id <id>", shell.help("peerClientId"))
    .option("--token-url <url>", shell.help("peerTokenUrl"))
    .option("--id <id>", shell.help("peerId"))
    .option("--dialect <dialect>", shell.help("peerDialect"))
    .option("--origin <url>", shell.help("peerOrigin"), collect)
    .option("--address <address>", shell.help("peerAddress"))
    .option("--name <name>", shell.help("peerName"))
    .action(async (source: string | undefined, flags: AddFlags) => {
      const { added, advice } = await (source === undefined ? addCaller(shell, flags) : addCard(shell, source, flags));
      await shell.flush(added.agentId);
      await shell.print(added, (screens) => screens.paragraphs(screens.peerCard(shell, added), advice));
      for (const warning of added.warnings) shell.warn(warning);
    });
  peer
    .command("list")
    .description(shell.help("peerList"))
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ limit }: { limit?: string }) => {
      const peers = await (await shell.node()).peers.list({ limit: shell.limit(limit) });
      await shell.print(peers, (screens) => screens.peerList(shell, peers));
    });
  peer
    .command("find <text...>")
    .description(shell.help("peerFind"))
    .option("--limit <count>", shell.help("limit"))
    .action(async (words: string[], { limit }: { limit?: string }) => {
      const found = await (await shell.node()).peers.find(words.join(" "), { limit: shell.limit(limit) });
      await shell.print(found, (screens) => screens.foundPeers(shell, found));
    });
  peer
    .command("show <peer>")
    .description(shell.help("peerShow"))
    .action(async (name: string) => show(await (await shell.node()).peers.show(name)));
  peer
    .command("test <peer>")
    .description(shell.help("peerTest"))
    .option("--timeout <seconds>", shell.help("peerTestTimeout"))
    .action(async (name: string, { timeout }: { timeout?: string }) => {
      const { peers } = await shell.node();
      const test = await withProgress(shell, (signal) => peers.test(name, { timeoutSeconds: timeout, signal }));
      if (!test.ok) shell.exitCode = EXIT.failed;
      await shell.print(test, (screens) => screens.peerTest(shell, test));
    });
  peer
    .command("set <peer>")
    .description(shell.help("peerSet"))
    .option("--name <name>", shell.help("peerName"))
    .option("--address <address>", shell.help("peerEmail"))
    .option("--url <url>", shell.help("peerUrl"))
    .option("--channel <name=address>", shell.help("peerChannel"), collect)
    .option("--trust <level>", shell.help("peerTrust"))
    .option("--allow-unsigned", shell.help("peerAllowUnsigned"))
    .option("--no-allow-unsigned", shell.help("peerNoAllowUnsigned"))
    .option("--require-dkim", shell.help("peerRequireDkim"))
    .option("--no-require-dkim", shell.help("peerNoRequireDkim"))
    .option("--origin <url>", shell.help("peerOrigin"), collect)
    .option("--review", shell.help("peerReview"))
    .option("--no-review", shell.help("peerNoReview"))
    .option("--allow-customer-mail", shell.help("peerAllowCustomerMail"))
    .option("--no-allow-customer-mail", shell.help("peerNoAllowCustomerMail"))
    .option("--tools <names>", shell.help("peerTools"))
    .option("--notes <text>", shell.help("peerNotes"))
    .option("--credential-stdin", shell.help("peerCredential"))
    .option("--client-id <id>", shell.help("peerClientId"))
    .option("--token-url <url>", shell.help("peerTokenUrl"))
    .action(
      async (
        name: string,
        { address, url, trust, origin, review, tools, channel, credentialStdin, ...same }: SetFlags,
      ) => {
        const credential = credentialStdin ? await readSecret(shell, true, "--credential-stdin", "askKey") : undefined;
        await change(name, {
          ...same,
          email: address,
          gatewayUrl: url,
          trustLevel: trust,
          origins: origin,
          channels: channel && Object.fromEntries(channel.map(splitChannel)),
          reviewResults: review,
          tools: tools?.split(/[,，\s]+/).filter(Boolean),
          credential,
        });
      },
    );
  peer
    .command("block <peer>")
    .description(shell.help("peerBlock"))
    .action((name: string) => change(name, { trustLevel: "blocked" }));
  peer
    .command("remove <peer>")
    .description(shell.help("peerRemove"))
    .action(async (name: string) => {
      const removed = await (await shell.node()).peers.remove(name);
      await shell.print(removed, () => shell.say("removed", { name: removed.name }));
    });
  peer
    .command("key <peer>")
    .description(shell.help("peerKey"))
    .action(async (name: string) => {
      const { peers } = await shell.node();
      const header = (await peers.show(name)).dialect === "bossagents" ? "X-Agent-Key:" : "Authorization: Bearer";
      const issued = await peers.issueKey(name);
      await shell.print(issued, () => shell.say("keyIssued", { ...issued, header }));
    });
  addRegistry(program.command("registry").description(shell.help("registry")), shell);
}
