// Forms made from the gateway's table of actions.

import { get, linePath, post } from "../api.js";
import { html } from "../dom.js";
import { adviceForm } from "./advice.js";
import { closeDialog, form, menu, notify, openDialog, warn } from "./dialog.js";
import { field, parameterField } from "./fields.js";
import { downloadForm } from "./records.js";

const offered = (line) => get(linePath(line.name, "/actions"));
const takes = (action, parameter) => action.parameters.some(({ name }) => name === parameter);
const entries = (line, actions, given) =>
  actions.map((action) => [action.label, () => openForm(line, action, given)]);

export async function actionMenu(line) {
  const actions = (await offered(line)).filter((action) => !takes(action, "alarm"));
  const extras = [
    line.has_flow_model && ["Get set-up advice", () => adviceForm(line)],
    ["Download history", () => downloadForm(line)],
  ];
  openDialog(
    `Actions on ${line.name}`,
    menu([...entries(line, actions, {}), ...extras.filter(Boolean)]),
    { wide: true },
  );
}

export async function serviceMenu(line, pressure) {
  const actions = (await offered(line)).filter((action) => takes(action, "pressure"));
  openDialog(`Transducer ${pressure}`, menu(entries(line, actions, { pressure })));
}

export async function openAction(line, name, given) {
  const action = (await offered(line)).find((action) => action.name === name);
  if (action) openForm(line, action, given);
  else warn("Not done", "This line does not offer that now.");
}

export async function perform(line, name, parameters, note = "") {
  const answer = await post(linePath(line.name, `/actions/${name}`), { parameters, note });
  if (answer.result === "unsaved") warn("Done, but not saved", answer.message);
  if (answer.result === "done") {
    closeDialog();
    notify(answer.message);
  }
  return answer;
}

function openForm(line, action, given) {
  // The only flag is the confirmation, which is asked for when the gateway wants it.
  const asked = action.parameters.filter(({ kind }) => kind !== "FLAG");
  const fields = [
    html("p", { class: "quiet" }, action.description),
    asked.map((parameter) => parameterField(parameter, given[parameter.name])),
    field("Note (optional)", html("input", { name: "note", maxlength: 200, autocomplete: "off" })),
  ];
  let questioned = false;
  const element = form(
    action.label,
    fields,
    async ({ note, ...parameters }, { refusal, submit }) => {
      const answer = await perform(
        line,
        action.name,
        questioned ? { ...parameters, confirmed: true } : parameters,
        note,
      );
      if (answer.result !== "unconfirmed") return;
      refusal.textContent = answer.message;
      // A question of its own, so that a double tap on the button cannot answer it.
      const confirm = menu([
        [
          "The numbers are right: confirm",
          () => {
            questioned = true;
            confirm.remove();
            element.requestSubmit();
          },
        ],
      ]);
      confirm.classList.add("confirm");
      element.querySelector(".confirm")?.remove();
      submit.after(confirm);
    },
  );
  // A confirmation holds only for the numbers that were questioned.
  element.oninput = ({ target }) => {
    if (target.name === "note") return;
    questioned = false;
    element.querySelector(".confirm")?.remove();
  };
  openDialog(`${action.label} on ${line.name}`, element);
}
