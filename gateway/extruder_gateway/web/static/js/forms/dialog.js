// Dialogs, their forms, and the notice that follows an action.
//
// An answer may come late. It fills or closes only the dialog that asked for it.

import { Refusal } from "../api.js";
import { covered } from "../banner.js";
import { button, byId, html } from "../dom.js";
import { breakable } from "../names.js";
import { armLater, settle } from "../double_taps.js";

const NOTICE_MS = 8000;
let noticeTimer;

// The operator has closed a question, and needs no more words about it.
export class Declined extends Refusal {}

// In place of those that are open, unless it goes `above` them and leaves what is typed there.
export function openDialog(title, content, { wide = false, above = false } = {}) {
  if (!above) closeDialogs();
  const close = button("Close", {});
  const dialog = html(
    "dialog",
    { class: wide && "wide", "aria-label": title },
    html("div", { class: "title" }, html("h2", {}, breakable(title)), close),
    html("div"),
  );
  close.onclick = dialog.onclose = () => closeDialog(dialog);
  document.body.append(dialog);
  dialog.showModal();
  dialog.style.setProperty("--covered", `${covered()}px`);
  fillDialog(dialog, content);
  return dialog;
}

function fillDialog(dialog, content) {
  if (!dialog.open) return;
  dialog.lastChild.replaceWith(content);
  dialog.querySelector("form :is(input[inputmode], input[autocomplete=username])")?.focus();
  settle();
}

// Opens at once, so that it can never open over something that was begun later.
export async function openAwaiting(title, load, options) {
  const waiting = html("p", { class: "quiet waiting" }, "Asking the gateway…");
  const dialog = openDialog(title, waiting, options);
  try {
    fillDialog(dialog, await load());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error instanceof Declined) closeDialog(dialog);
    else fillDialog(dialog, problem(error.message));
  }
}

export function closeDialog(dialog) {
  if (!dialog?.isConnected) return;
  dialog.close();
  dialog.remove();
  settle();
}

export const closeDialogs = () => document.querySelectorAll("dialog").forEach(closeDialog);

export function notify(message) {
  const notice = byId("notice");
  notice.textContent = message;
  notice.hidden = false;
  // As a popover, it lies above a dialog.
  notice.togglePopover?.(false);
  notice.togglePopover?.(true);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(hideNotice, NOTICE_MS);
}

export const hideNotice = () => (byId("notice").hidden = true);

export const problem = (text) => html("p", { class: "problem", role: "alert" }, text);

export const warn = (title, message) => openDialog(title, problem(message), { above: true });

export const primary = (label) => html("button", { class: "primary" }, label);

// `send` gets the fields by name. A refusal shows in the form, which keeps what was typed.
export function form(label, fields, send, { changesLine = false } = {}) {
  const [refusal, submit] = [problem(""), primary(label)];
  const element = html("form", {}, fields, refusal, submit);
  const arm = changesLine ? armLater(submit) : null;
  element.addEventListener("input", () => arm?.(), { once: true });
  let sending = false;
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = submit.disabled = true;
    refusal.textContent = "";
    const work = () => send(Object.fromEntries(new FormData(element)));
    await attempt(label, work, (text) => element.isConnected && (refusal.textContent = text));
    sending = submit.disabled = false;
  };
  return element;
}

export function menu(entries) {
  const buttons = entries.map(([label, onclick]) => Object.assign(button(label, {}), { onclick }));
  return html("div", { class: "menu" }, buttons);
}

// A refusal must reach the operator: where `tell` can put it, or else in a dialog of its own.
export async function attempt(label, work, tell = () => false) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (tell(error.message)) return;
    if (error instanceof Declined) notify(error.message);
    else warn(`${error.status ? "Not done" : "No answer"}: ${label}`, error.message);
  }
}
