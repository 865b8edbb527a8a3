import type { CostTree } from "../view/shapes/index.js";
import { type Cell, paragraphs, table } from "./layout.js";
import type { Wording } from "./wording.js";

const isInDoubt = ({ proven, amount }: CostTree): boolean => !proven && amount > 0;
const hasDoubt = (node: CostTree): boolean => isInDoubt(node) || node.children.some(hasDoubt);

function rowsOf(words: Wording, node: CostTree, branch: string, indent: string): Cell[][] {
  const { agentName, amount, tokenCount, fingerprint, task, children } = node;
  const tokens = tokenCount === null ? "" : words.say("treeTokens", { count: tokenCount.toLocaleString("en") });
  const unpaid = task?.billStatus && task.billStatus !== "approved" ? task.billStatus : null;
  const state = task && (task.status === "completed" ? unpaid : task.status);
  const proof = isInDoubt(node) ? words.say("treeUnsigned") : fingerprint && `${words.say("key")} ${fingerprint}`;
  const about = task ? [state && `(${words.word(state)})`, task.title].filter(Boolean).join(" ") : proof;
  return [
    [branch + agentName, amount, tokens, about],
    ...children.flatMap((child, index) => {
      const [own, below] = index === children.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
      return rowsOf(words, child, indent + own, indent + below);
    }),
  ];
}

export function costTree(words: Wording, tree: CostTree): string {
  return paragraphs(table(rowsOf(words, tree, "", "")), hasDoubt(tree) && words.say("treeUnproven"));
}
