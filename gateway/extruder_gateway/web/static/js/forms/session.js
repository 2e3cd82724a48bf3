// Signing in, asked for whenever it is needed.

import { Refusal, get, post } from "../api.js";
import { html } from "../dom.js";
import { Declined, closeDialog, form, openDialog } from "./dialog.js";
import { field } from "./fields.js";

const UNAUTHORIZED = 401;
const NO_ACCOUNT =
  "There is no account yet. Make one on the gateway's PC: extruder-gateway accounts add CONFIG NAME";

export const session = { user: null, onChange() {} };
let signingIn;

export async function refreshSession() {
  Object.assign(session, await get("api/session"));
  session.onChange();
}

// A session may end at any time. The request then waits for a sign-in, and is sent again.
export async function signedIn(request) {
  if (!session.user) await signIn();
  try {
    return await request();
  } catch (error) {
    if (error.status !== UNAUTHORIZED) throw error;
  }
  await signIn();
  return request();
}

export const signIn = () => (signingIn ??= ask().finally(() => (signingIn = null)));

async function ask() {
  await refreshSession();
  if (session.user) return;
  // The browser knows best whether what is typed would travel in the clear.
  if (!session.may_sign_in || !window.isSecureContext) {
    throw new Refusal(session.needs_tls, UNAUTHORIZED);
  }
  if (!session.has_accounts) throw new Refusal(NO_ACCOUNT, UNAUTHORIZED);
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
  const element = form("Sign in", fields, async (credentials) => {
    await post("api/sign-in", credentials);
    await refreshSession();
    closeDialog(dialog);
  });
  const dialog = openDialog("Sign in", element, { above: true });
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  if (!session.user) throw new Declined("Nobody is signed in, so nothing was done.");
}

export async function signOut() {
  await post("api/sign-out");
  await refreshSession();
}
