import type { Command } from "commander";
import type { PeerSettings, PeerView } from "../../node/api/peers.js";
import { readSecret, readText } from "../input.js";
import type { Shell } from "../shell.js";

interface SetFlags extends Pick<PeerSettings, "name" | "email" | "allowUnsigned" | "notes"> {
  url?: string;
  trust?: PeerSettings["trustLevel"];
  credentialStdin?: boolean;
}

export function addPeerCommands(program: Command, shell: Shell): void {
  const peer = program.command("peer").description(shell.help("peer"));
  const show = (view: PeerView): Promise<void> => shell.print(view, (screens) => screens.peerCard(shell, view));
  const change = async (name: string, settings: PeerSettings): Promise<void> => {
    const changed = await (await shell.node()).peers.set(name, settings);
    await shell.flush();
    await show(changed);
  };

  peer
    .command("add <source>")
    .description(shell.help("peerAdd"))
    .option("--allow-unsigned", shell.help("peerAllowUnsigned"))
    .option("--replace-key", shell.help("peerReplaceKey"))
    .action(async (source: string, flags: { allowUnsigned?: boolean; replaceKey?: boolean }) => {
      const node = await shell.node();
      const added = await node.peers.add(await readText(source, await node.config.all()), flags);
      await shell.flush();
      await shell.print(added, (screens) =>
        screens.paragraphs(
          screens.peerCard(shell, added),
          shell.say("peerSaved", { name: added.name }),
          !added.fingerprint && !added.allowUnsigned && shell.say("peerHasNoKey", { id: added.agentId }),
        ),
      );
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
    .command("show <peer>")
    .description(shell.help("peerShow"))
    .action(async (name: string) => show(await (await shell.node()).peers.show(name)));
  peer
    .command("set <peer>")
    .description(shell.help("peerSet"))
    .option("--name <name>", shell.help("peerName"))
    .option("--email <address>", shell.help("peerEmail"))
    .option("--url <url>", shell.help("peerUrl"))
    .option("--trust <level>", shell.help("peerTrust"))
    .option("--allow-unsigned", shell.help("peerAllowUnsigned"))
    .option("--no-allow-unsigned", shell.help("peerNoAllowUnsigned"))
    .option("--notes <text>", shell.help("peerNotes"))
    .option("--credential-stdin", shell.help("peerCredential"))
    .action(async (name: string, { url, trust, credentialStdin, ...same }: SetFlags) => {
      const credential = credentialStdin ? await readSecret(shell, true, "--credential-stdin", "askKey") : undefined;
      await change(name, { ...same, gatewayUrl: url, trustLevel: trust, credential });
    });
  peer
    .command("block <peer>")
    .description(shell.help("peerBlock"))
    .action((name: string) => change(name, { trustLevel: "blocked" }));
  peer
    .command("remove <peer>")
    .description(shell.help("peerRemove"))
    .action(async (name: string) => {
      const removed = await (await shell.node()).peers.remove(name);
      await shell.print(removed, () => shell.say("peerRemoved", { name: removed.name }));
    });
  peer
    .command("key <peer>")
    .description(shell.help("peerKey"))
    .action(async (name: string) => {
      const issued = await (await shell.node()).peers.issueKey(name);
      await shell.print(issued, () => shell.say("keyIssued", issued));
    });
}
