// Callers of the admin API that have signed in, as a browser does.

import { callerOf } from "./admin.js";

export async function withSession(url, token) {
  const { json } = await callerOf(url, { Authorization: `Bearer ${token}` })("POST /session");
  return callerOf(url, { Authorization: `Bearer ${json.secret}` });
}

export async function withLink({ node, url }) {
  return withSession(url, new URL((await node.tokens.link(url)).link).searchParams.get("token"));
}
