import { createContext, useContext } from "react";
import type { RatedPeer, TokenView } from "../../src/view/shapes/index.js";
import { useRead } from "./api.js";

export const TokenContext = createContext<TokenView | null>(null);

/** What to offer. It is the server that enforces it. */
export function useRights(): { isOwner: boolean; mayAct: boolean; mayDecide: boolean } {
  const token = useContext(TokenContext);
  const [isOwner, mayAct] = [token?.customerId === null, token?.readOnly === false];
  return { isOwner, mayAct, mayDecide: isOwner && mayAct };
}

/** For a menu. */
export const MOST = { limit: 500 };

export function useCustomers(): string[] {
  const { data } = useRead("GET /customers", MOST, useRights().isOwner);
  return data?.items.map(({ customerId }) => customerId) ?? [];
}

export function usePeers(): RatedPeer[] {
  return useRead("GET /peers", MOST, useRights().isOwner).data?.items ?? [];
}
