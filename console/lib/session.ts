import { createContext, useContext } from "react";
import type { RatedPeer, TokenView } from "../../src/view/shapes/index.js";
import { useRead } from "./api.js";

export const TokenContext = createContext<TokenView | null>(null);

export type Role = "owner" | "customer" | "vendor";

/** What to offer. It is the server that enforces it. */
export function useRights(): { role: Role; isOwner: boolean; mayAct: boolean; mayDecide: boolean } {
  const token = useContext(TokenContext);
  const role = token?.vendorId ? "vendor" : token?.customerId === null ? "owner" : "customer";
  const [isOwner, mayAct] = [role === "owner", token?.readOnly === false];
  return { role, isOwner, mayAct, mayDecide: isOwner && mayAct };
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
