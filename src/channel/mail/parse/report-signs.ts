const DAEMON = /^(mailer-daemon|postmaster|mail-daemon|microsoftexchange\w*)@/;
const FAILURE_SUBJECT =
  /undeliver|returned mail|failure notice|delivery (status|fail|has failed)|退信|未送达|无法投递/i;

/** Whether a mail may be a delivery report, by what is known of it before it is downloaded. */
export function mayBeReport(
  { address, subject }: { address: string | null; subject: string },
  header: (key: string) => string | undefined,
): boolean {
  return (
    /report-type="?delivery-status/i.test(header("content-type") ?? "") ||
    header("x-failed-recipients") !== undefined ||
    // Some daemons give no domain, and that is no address.
    (address === null ? FAILURE_SUBJECT.test(subject) : DAEMON.test(address)) ||
    (/^\s*<>/.test(header("return-path") ?? "") && FAILURE_SUBJECT.test(subject))
  );
}
