// Signing in, asked for when it is first needed.

import { get, post } from "../api.js";
import { html } from "../dom.js";
import { attempt, closeDialog, form, openDialog, warn } from "./dialog.js";
import { field } from "./fields.js";

export const session = { user: null, onChange() {} };

export async function refreshSession() {
  Object.assign(session, await get("api/session"));
  session.onChange();
}

// Runs `work` now if somebody is signed in, and else after they have.
export async function signedIn(work) {
  await refreshSession();
  if (session.user) return work();
  // The browser knows best whether what is typed would travel in the clear.
  if (!session.may_sign_in || !window.isSecureContext) return warn("Sign in", session.needs_tls);
  if (!session.has_accounts) {
    return warn(
      "Sign in",
      "There is no account yet. Make one on the gateway's PC: extruder-gateway accounts add CONFIG NAME",
    );
  }
  const fields = [
    field(
      "Name",
      html("input", {
        name: "user",
        required: true,
        autocomplete: "username",
        autocapitalize: "none",
      }),
    ),
    field(
      "Password",
      html("input", {
        name: "password",
        type: "password",
        required: true,
        autocomplete: "current-password",
      }),
    ),
  ];
  openDialog(
    "Sign in",
    form("Sign in", fields, async (credentials) => {
      await post("api/sign-in", credentials);
      await refreshSession();
      closeDialog();
      await attempt(work);
    }),
  );
}

export async function signOut() {
  await post("api/sign-out");
  await refreshSession();
}
