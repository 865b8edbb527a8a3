// A step with `ask`, which waits for a person.

import { excerpt, fail, problem } from "../../base/error.js";
import { findStep, moveStep } from "../../workflow/queries.js";
import { choiceIn } from "../../workflow/rules.js";
import type { Person, Question, QuestionSpec, Run, StepSpec, StepState } from "../../workflow/types.js";
import type { UnitOfWork } from "../unit.js";
import { endStep } from "./ending.js";
import { putStepJob, recordInRun } from "./record.js";

/** Of a question, and of its answer. */
const MAX_LENGTH = 20_000;

export async function putQuestion(
  unit: UnitOfWork,
  run: Run,
  state: StepState,
  spec: StepSpec,
  text: string,
): Promise<void> {
  const { to, choices, default: usual } = spec.question as QuestionSpec;
  const answerByMs = spec.timeoutMs === null ? null : unit.nowMs + spec.timeoutMs;
  const question = {
    to: to ?? "owner",
    choices,
    default: usual,
    text: excerpt(text, MAX_LENGTH),
    answerByMs,
    answer: null,
  };
  const asking: StepState = {
    ...state,
    status: "running",
    waitingFor: "answer",
    error: null,
    startedAtMs: unit.nowMs,
    question,
  };
  await moveStep(unit.db, state, asking);
  if (answerByMs !== null) await putStepJob(unit, state, answerByMs);
  await recordInRun(unit, run, asking, { name: to === "customer" ? "step_asks_customer" : "step_asks_owner" });
}

/** A choice is given as the file spells it. */
export function answerIn({ choices }: QuestionSpec, given: string): string {
  if (choices.length > 0)
    return choiceIn(choices, given) ?? fail("answer_not_a_choice", { choices: choices.join(", ") });
  return given.length > MAX_LENGTH ? fail("text_too_long", { name: "answer", most: MAX_LENGTH }) : given.trim();
}

export async function takeAnswer(
  unit: UnitOfWork,
  run: Run,
  state: StepState,
  given: string,
  by: Person | "default",
): Promise<void> {
  const asked = state.question as Question;
  const question = { ...asked, answer: { text: answerIn(asked, given), by } };
  await recordInRun(
    unit,
    run,
    state,
    { name: by === "default" ? "step_defaulted" : "step_answered" },
    { answered_by: by },
  );
  await endStep(unit, run, state, { status: "completed", question });
}

function leaveUnanswered(unit: UnitOfWork, run: Run, state: StepState): Promise<void> {
  return endStep(unit, run, state, {
    status: "failed",
    error: { code: "TIMEOUT", message: problem("question_unanswered") },
  });
}

/** The job that calls this may be left over from an earlier asking. */
export async function timeQuestionOut(unit: UnitOfWork, run: Run, state: StepState): Promise<void> {
  const { answerByMs, default: usual } = state.question as Question;
  if (answerByMs === null) return;
  if (unit.nowMs < answerByMs) return putStepJob(unit, state, answerByMs);
  const mayGoOn = usual !== null && answerByMs < run.deadlineMs;
  return mayGoOn ? takeAnswer(unit, run, state, usual, "default") : leaveUnanswered(unit, run, state);
}

/** For a run whose deadline has passed. */
export async function closeQuestions(unit: UnitOfWork, run: Run): Promise<void> {
  const open = { runId: run.id, status: "running", waitingFor: "answer" } as const;
  for (let state = await findStep(unit.db, open); state; state = await findStep(unit.db, open))
    await leaveUnanswered(unit, run, state);
}
