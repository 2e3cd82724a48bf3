// The one dialog, its forms, and the notice that follows an action.

import { Refusal } from "../api.js";
import { button, byId, html } from "../dom.js";

const NOTICE_MS = 8000;
let noticeTimer;

export function openDialog(title, content, { wide = false } = {}) {
  const dialog = byId("dialog");
  const close = button("Close", {});
  close.onclick = closeDialog;
  dialog.classList.toggle("wide", wide);
  dialog.replaceChildren(
    html("div", { class: "title" }, html("h2", { id: "dialog-title" }, title), close),
    content,
  );
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("input, select")?.focus();
}

export function closeDialog() {
  byId("dialog").close();
  byId("dialog").replaceChildren();
}

export function notify(message) {
  const notice = byId("notice");
  notice.textContent = message;
  notice.hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), NOTICE_MS);
}

export const problem = (text) => html("p", { class: "problem", role: "alert" }, text);

export const warn = (title, message) => openDialog(title, problem(message));

// `send` gets the fields by name. A refusal shows in the form, which keeps what was typed.
export function form(label, fields, send) {
  const [refusal, submit] = [problem(""), html("button", { class: "primary" }, label)];
  const element = html("form", {}, fields, refusal, submit);
  element.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    refusal.textContent = "";
    try {
      await send(Object.fromEntries(new FormData(element)), { refusal, submit });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusal.textContent = error.message;
    } finally {
      submit.disabled = false;
    }
  };
  return element;
}

export function menu(entries) {
  const buttons = entries.map(([label, open]) =>
    Object.assign(button(label, {}), { onclick: () => attempt(open) }),
  );
  return html("div", { class: "menu" }, buttons);
}

// For what a button starts: a refusal must reach the operator.
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warn("Not done", error.message);
  }
}
