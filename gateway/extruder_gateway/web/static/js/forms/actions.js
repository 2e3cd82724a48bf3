// Forms made from the gateway's table of actions.

import { Refusal, get, linePath, post } from "../api.js";
import { button, html } from "../dom.js";
import { armLater } from "../double_taps.js";
import { openAdvice } from "./advice.js";
import { closeDialog, form, menu, notify, openAwaiting, problem, warn } from "./dialog.js";
import { openHistoryForm, openReportForm } from "./downloads.js";
import { field, parameterField } from "./fields.js";
import { signedIn } from "./session.js";

const UNPROCESSABLE = 422;

// Until a cycle has surely shown an action of this page, it needs no news of any.
const ECHO_MS = 3000;
let unechoed = 0;
export const isActing = () => unechoed > 0;

const offered = (line) => signedIn(() => get(linePath(line.name, "/actions")));
const takes = (action, parameter) => action.parameters.some(({ name }) => name === parameter);
const entries = (line, actions, given) =>
  actions.map(({ name, label }) => [label, () => openAction(line, name, given)]);

// `period` is that of the trend.
export function openActionMenu(line, period) {
  const extras = [
    line.has_flow_model && ["Get set-up advice", () => openAdvice(line)],
    ["Download history", () => openHistoryForm(line, period)],
    ["Production report", () => openReportForm(line, period)],
  ];
  const load = async () => {
    const actions = (await offered(line)).filter((action) => !takes(action, "alarm"));
    return menu([...entries(line, actions, {}), ...extras.filter(Boolean)]);
  };
  openAwaiting(`Actions on ${line.name}`, load, { wide: true });
}

export const openServiceMenu = (line, pressure) =>
  openAwaiting(`Transducer ${pressure}`, async () => {
    const actions = (await offered(line)).filter((action) => takes(action, "pressure"));
    return menu(entries(line, actions, { pressure }));
  });

export const openAction = (line, name, given) =>
  openAwaiting(`${line.actions[name]} on ${line.name}`, async () => {
    const action = (await offered(line)).find((action) => action.name === name);
    if (!action) return problem("This line does not offer that now.");
    const empty = action.parameters.find(({ choices }) => choices?.length === 0);
    if (empty && !given[empty.name])
      return problem(`There is no ${empty.label.toLowerCase()} to choose.`);
    return actionForm(line, action, given);
  });

export async function perform(line, name, parameters, note = "") {
  const path = linePath(line.name, `/actions/${name}`);
  const answer = await signedIn(() => {
    unechoed++;
    return post(path, { parameters, note }).finally(() => setTimeout(() => unechoed--, ECHO_MS));
  });
  if (answer.result === "unsaved") warn("Done, but not saved", answer.message);
  if (answer.result === "done") notify(answer.message);
  return answer;
}

function actionForm(line, action, given) {
  // The only flag is the confirmation, which is asked for when the gateway wants it.
  const asked = action.parameters.filter(({ kind }) => kind !== "FLAG");
  const fields = [
    html("p", { class: "quiet" }, action.description),
    asked.map((parameter) => parameterField(parameter, given[parameter.name])),
    field("Note (optional)", html("input", { name: "note", maxlength: 200, autocomplete: "off" })),
  ];
  // A confirmation holds only for the numbers that were questioned.
  let confirmed = null;
  const withdrawQuestion = () => element.querySelector(".confirm")?.remove();

  async function send({ note, ...typed }) {
    withdrawQuestion();
    const numbers = JSON.stringify(typed);
    const parameters = numbers === confirmed ? { ...typed, confirmed: true } : typed;
    const { result, message } = await perform(line, action.name, parameters, note);
    if (result !== "unconfirmed") return closeDialog(element.closest("dialog"));
    if (element.isConnected) ask(numbers);
    throw new Refusal(message, UNPROCESSABLE);
  }

  function ask(numbers) {
    const confirm = button("The numbers are right: confirm", {});
    confirm.onclick = () => {
      confirmed = numbers;
      element.requestSubmit();
    };
    armLater(confirm);
    element.append(html("div", { class: "menu confirm" }, confirm));
    requestAnimationFrame(() => confirm.scrollIntoView({ block: "nearest" }));
  }

  const element = form(action.label, fields, send, { changesLine: true });
  element.oninput = ({ target }) => target.name === "note" || withdrawQuestion();
  return element;
}
