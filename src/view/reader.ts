// Whom an answer is for. A problem's blanks may hold the node's funds, a peer's name or a server's words, so a customer
// reads them only where its code is listed here. Of any other problem it gets the code alone.

import { type Explanation, explain, type Problem, type ProblemCode, type Wording } from "../base/error.js";
import { customerWords } from "../catalogue/notes.js";
import { inLang, type Lang } from "../catalogue/phrase.js";
import { translated } from "./standard-words.js";

/** A language alone is the owner's. */
export type Reader = Lang | { lang: Lang; customerId: string | null };

/** Someone who is neither the owner nor any customer, and reads what a customer may. */
export const OUTSIDER: Reader = { lang: "en", customerId: "" };

export const langFor = (reader: Reader): Lang => (typeof reader === "string" ? reader : reader.lang);
export const isCustomer = (reader: Reader): boolean => typeof reader !== "string" && reader.customerId !== null;

const OF_ITS_REQUEST: ProblemCode[] = [
  "value_missing",
  "plan_is_dearer",
  "choice_invalid",
  "number_invalid",
  "decimal_invalid",
  "amount_invalid",
  "id_invalid",
  "name_invalid",
  "prefix_ambiguous",
  "deadline_invalid",
  "duration_invalid",
  "time_invalid",
  "text_too_long",
  "field_missing",
  "field_invalid",
  "request_field_unknown",
  "host_refused",
  "body_too_slow",
  "rate_limited",
  "too_large",
  "too_many_lines",
  "json_malformed",
  "json_several",
  "json_too_deep",
  "json_too_many_values",
  "json_duplicate_key",
  "json_unsafe_number",
  "files_too_large",
  "files_too_many",
  "file_has_no_text",
  "files_not_readable",
];

const OF_ITS_DATA: ProblemCode[] = [
  "collection_unknown",
  "data_too_large",
  "data_unreadable",
  "encoding_unknown",
  "record_invalid",
  "record_too_large",
  "records_too_large",
  "records_unclear",
  "csv_delimiter_unclear",
  "csv_malformed",
  "csv_column_twice",
  "csv_column_unnamed",
  "csv_row_short",
  "csv_too_wide",
  "encoding_guessed",
  "workbook_damaged",
  "workbook_too_large",
  "sheet_unclear",
  "sheets_hidden",
  "sheet_unknown",
  "formula_has_no_value",
  "cell_lost_digits",
  "header_may_be_record",
  "row_may_be_heading",
  "row_may_be_total",
  "row_may_be_note",
  "rows_skipped_too_many",
];

/** A customer's work names only the peers that are bound to it, since the engine chooses no others. */
const OF_ITS_PEERS: ProblemCode[] = [
  "peer_unknown",
  "peer_ambiguous",
  "peer_blocked",
  "peer_inactive",
  "peer_does_not_retry",
  "a2a_caller_only",
  "no_callback_url",
  "customer_mail_not_allowed",
  "cancel_untold",
  "capability_unknown",
  "capability_needed",
  "capability_not_declared",
  "capability_missing",
  "no_plan",
  "schema_field_missing",
  "schema_type_wrong",
  "schema_rule_broken",
  "schema_too_slow",
];

const OF_ITS_TASKS: ProblemCode[] = [
  "task_unknown",
  "task_ambiguous",
  "round_is_over",
  "question_is_over",
  "budget_too_small",
  "bill_out_of_range",
  "bill_not_a_number",
  "bill_miscalculated",
  "bill_not_as_agreed",
  "bill_over_budget",
  "followed_not_ended",
  "followed_of_other_peer",
  "followed_peer_gone",
  "followed_unknown",
  "forwards_now",
];

const OF_ITS_SUBTASKS: ProblemCode[] = [
  "not_a_subcontractor",
  "subtask_cycle",
  "subtask_too_deep",
  "subtask_over_budget",
  "subtasks_too_many",
  "subtask_file_unknown",
  "subtask_unknown",
  "task_tool_takes",
  "tree_signature_wrong",
  "tree_of_other_task",
  "tree_bill_twice",
  "tree_miscalculated",
  "tree_approval_wrong",
  "tree_sum_wrong",
];

const OF_ITS_RUNS: ProblemCode[] = [
  "in_workflow",
  "workflow_malformed",
  "rule_choices",
  "rule_least",
  "rule_most",
  "rule_fewest",
  "rule_longest",
  "workflow_field_unknown",
  "workflow_too_large",
  "workflow_too_long",
  "too_many_steps",
  "step_repeated",
  "step_unknown",
  "steps_in_cycle",
  "reference_invalid",
  "parameter_unknown",
  "parameter_missing",
  "param_invalid",
  "pattern_invalid",
  "pattern_lacks_parameter",
  "output_field_unknown",
  "output_field_missing",
  "input_field_unlisted",
  "step_input_missing",
  "step_not_depended_on",
  "run_unknown",
  "run_ended",
  "run_dropped",
  "run_budget_passed",
  "nothing_to_retry",
  "step_paid_already",
  "step_bill_open",
  "workflow_field_alone",
  "item_outside_list",
  "item_field_missing",
  "items_failed",
  "condition_invalid",
  "condition_unnamed",
  "condition_not_boolean",
  "condition_too_rich",
  "question_field_stray",
  "answer_not_a_choice",
  "step_not_asking",
  "questions_several",
];

const OF_ITS_WEBHOOKS: ProblemCode[] = [
  "webhook_unknown",
  "webhook_delivery_unknown",
  "webhooks_too_many",
  "webhook_is_disabled",
  "webhook_refused",
  "webhook_redirects",
];

const OF_ITS_ACCOUNT: ProblemCode[] = [
  "customer_funds_short",
  "monthly_cap_reached",
  "price_over_budget",
  "invoice_unknown",
];

const OF_A_VENDOR: ProblemCode[] = [
  "vendor_address_inner",
  "vendor_card_refused",
  "vendor_trial_unfit",
  "vendor_needs_tls",
  "vendor_id_differs",
];

const OWN = new Set(
  [
    OF_ITS_ACCOUNT,
    OF_A_VENDOR,
    OF_ITS_REQUEST,
    OF_ITS_DATA,
    OF_ITS_PEERS,
    OF_ITS_TASKS,
    OF_ITS_SUBTASKS,
    OF_ITS_RUNS,
    OF_ITS_WEBHOOKS,
  ].flat(),
);

export const isForOutsiders = ({ code, blanks }: Problem): boolean => OWN.has(code) || Object.keys(blanks).length === 0;

/** The problem that this reader has met. To a customer, what is not its own does not exist. */
export function problemFor(reader: Reader, what: Problem): Problem {
  if (!isCustomer(reader)) return what;
  const { code, blanks } = what.toCustomer ?? what;
  const [within, advice] = [what.within, what.toCustomer?.advice ?? what.advice].map((part) =>
    part && isForOutsiders(part) ? problemFor(reader, part) : undefined,
  );
  return { code: code === "task_of_other_customer" ? "task_unknown" : code, blanks, within, advice };
}

export function explainTo(reader: Reader, what: Problem): Explanation {
  const [met, lang] = [problemFor(reader, what), langFor(reader)];
  if (!isCustomer(reader) || isForOutsiders(met)) return explain(met, lang);
  const { withheld, askOperator } = customerWords;
  return { code: met.code, message: inLang(withheld, lang), remedy: inLang(askOperator, lang) };
}

export function wordsFor(reader: Reader, wording: Wording): string {
  return typeof wording === "string" ? translated(wording, langFor(reader)) : explainTo(reader, wording).message;
}
