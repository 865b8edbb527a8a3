// The questions that a run's steps put to a person, and their answers.

import type { ReactNode } from "react";
import type { ItemView, RunLine } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { dateText, figure, say, term } from "../lib/words.js";
import { Badge, Card, Time } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import { Action, announced, Button, type Choice, DraftScope, Field, Form } from "../parts/forms.js";
import { useSettled } from "../parts/settled.js";
import { type Asking, questionsIn } from "./steps.js";

/** A list may ask a thousand. The rest follow as these are answered, and stand among its items. */
const MAX_CARDS = 3;
const SHORT_TEXT = 300;

type Props = { run: RunLine; step: Asking };

/** A step that is run again puts a new question, which must not find the old one's draft. */
const keyOf = ({ run, step }: Props): string => `${run.runId} ${step.stepId} ${step.startedAt}`;

async function answer({ run, step: { stepId: step, startedAt } }: Props, given: string | undefined): Promise<void> {
  await send("POST /runs/{id}/answer", { id: run.runId }, { step, answer: given, askedAt: startedAt ?? undefined });
  announced.set(say("stepAnswered", { step }));
}

/** The run's deadline ends a question too, and then no default applies. */
function ifUnanswered({ run: { deadline }, step: { question } }: Props): string {
  const { answerBy, default: usual } = question;
  const isInTime = answerBy !== null && Date.parse(answerBy) < Date.parse(deadline);
  const time = dateText(isInTime ? answerBy : deadline, { dateStyle: "medium", timeStyle: "short" });
  return isInTime && usual !== null ? say("defaultsAt", { time, answer: usual }) : say("failsAt", { time });
}

function QuestionCard({ position, ...props }: Props & { position: number }): ReactNode {
  const { run, step } = props;
  const { text, to, choices } = step.question;
  const [{ isOwner, mayAct }, isSettled] = [useRights(), useSettled(position)];
  const whom = to === "owner" ? say("forOwner") : say("forCustomer", { customer: run.customerId ?? "" });
  return (
    <article className="card question">
      <div className="row note">
        <Badge value="unanswered">{whom}</Badge>
        <Time of={step.startedAt} />
        {to === "customer" && isOwner && mayAct && <span>{say("mayAnswerForCustomer")}</span>}
      </div>
      <h2>{say("stepAsksThis", { step: step.stepId })}</h2>
      <Plain of={text} most={2000} />
      <p className="note">{ifUnanswered(props)}</p>
      {!mayAct ? (
        <p className="note">
          {choices.length > 0 && `${say("choicesAre", { choices: choices.join(" / ") })} `}
          {say("cannotAnswer")}
        </p>
      ) : choices.length > 0 ? (
        <footer className="row">
          {[...new Set(choices)].map((choice) => (
            <Button key={choice} label={choice} look="choice" disabled={!isSettled} act={() => answer(props, choice)} />
          ))}
        </footer>
      ) : (
        <DraftScope value={keyOf(props)}>
          <Form verb={say("sendAnswer")} act={(form) => answer(props, form.text("answer"))}>
            <Field label={say("answer")} name="answer" rows={3} required />
          </Form>
        </DraftScope>
      )}
    </article>
  );
}

/** Those that wait. The owner's own come before those that it could answer for a customer. */
export function OpenQuestions({ run }: { run: RunLine }): ReactNode {
  const rank = ({ question }: Asking): number => Number(question.to === "customer");
  const open = questionsIn(run.steps).sort((a, b) => rank(a) - rank(b));
  return (
    <>
      {open.slice(0, MAX_CARDS).map((step, position) => (
        <QuestionCard key={keyOf({ run, step })} run={run} step={step} position={position} />
      ))}
      {open.length > MAX_CARDS && (
        <p className="note">{say("questionsFollow", { count: figure(open.length - MAX_CARDS) })}</p>
      )}
    </>
  );
}

/** For an item whose question may have no card yet. */
export function AnswerItem(props: Props): ReactNode {
  const { stepId, question } = props.step;
  const choices = [...new Set(question.choices)].map((choice): Choice => [choice, choice]);
  return (
    <Action
      label={say("answer")}
      verb={say("sendAnswer")}
      about={{ key: keyOf(props), title: stepId, note: props.run.title }}
      act={(form) => answer(props, form.text("answer"))}
    >
      <Plain of={question.text} most={2000} />
      <p className="note">{ifUnanswered(props)}</p>
      {choices.length > 0 ? (
        <Field label={say("answer")} name="answer" choices={[["", say("chooseAnswer")], ...choices]} required />
      ) : (
        <Field label={say("answer")} name="answer" rows={3} required />
      )}
    </Action>
  );
}

/** A question, with its answer and who gave that, once it has one. */
export function Exchange({ step: { question, endedAt } }: { step: ItemView }): ReactNode {
  return (
    question && (
      <div className="exchange">
        <Plain of={question.text} most={SHORT_TEXT} />
        {question.answer !== null && (
          <blockquote>
            <Plain of={question.answer} most={SHORT_TEXT} />
            <small>
              {term(`answered_by_${question.answeredBy}`)} · <Time of={endedAt} />
            </small>
          </blockquote>
        )}
      </div>
    )
  );
}

/** Those of a list stand among its items. */
export function Answers({ run }: { run: RunLine }): ReactNode {
  const answered = run.steps.filter(({ question }) => question?.answeredBy);
  return (
    answered.length > 0 && (
      <Card title={say("answers")}>
        <ul className="items">
          {answered.map((step) => (
            <li key={step.stepId}>
              <b>{step.stepId}</b>
              <Exchange step={step} />
            </li>
          ))}
        </ul>
      </Card>
    )
  );
}
