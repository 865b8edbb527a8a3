// A BossAgents guest on the library. Run it as: node guest.mjs HOST_ID HOST_URL [PORT] > card.json
// Each start issues a new key, so the host needs the card that the latest start printed.
import { createNode, openNode, serve } from "errandry";

const [hostId, hostUrl, port = 7421] = process.argv.slice(2);
const provider = ({ input }) => ({ result: { words: input.text.match(/\S+/g)?.length ?? 0 } });
const options = { home: "guest-home", name: "Counter", url: `http://127.0.0.1:${port}`, provider };
const node = await openNode(options).catch(() => createNode(options));

await node.capabilities.add({ capability_id: "word-count", input_schema: { text: "string (required)" } });
await node.peers.addCaller({ id: hostId, dialect: "bossagents", origins: [hostUrl] });
const { key } = await node.peers.issueKey(hostId);
const card = await node.card({ dialect: "bossagents" });
await serve(node);
console.log(JSON.stringify({ ...card, auth: { ...card.auth, key_value: key } }));
