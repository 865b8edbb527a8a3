import { codeOf, messageOf, NodeError, type Problem, problem } from "../base/error.js";

/** Why a connection to `server` could not be made. Mail libraries replace the error's code, so its text is read too. */
export function connectionProblem(error: unknown, server: string): Problem {
  if (error instanceof NodeError) return error.problem;
  const detail = messageOf(error);
  const said = `${codeOf(error)} ${detail}`;
  if (/CERT|self.signed|unable to (verify|get)/i.test(said))
    return problem("certificate_untrusted", { server, detail });
  if (/wrong version number|packet length too long|STARTTLS|greeting never|receive greeting/i.test(said))
    return problem("tls_mode_wrong", { server });
  return problem("server_unreachable", { server, detail });
}
