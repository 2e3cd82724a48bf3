// The top of every screen: where we are, whether it is real, and whether it is current.

import { button, byId, html, show } from "./dom.js";
import { clock } from "./format.js";
import { coverSummary } from "./line/cover.js";
import { isExtrapolating, isStale } from "./line/models.js";
import { breakable } from "./names.js";
import { stateOf } from "./readout.js";

export function showHeader(plant, line, cycle) {
  const { values, stale, time, simulated } = cycle;
  const title = line?.name ?? "All lines";
  const cover = line && coverSummary(cycle);
  document.title = `${stale ? "NOT LIVE: " : ""}${title} – Extruder gateway`;
  const back = html(
    "a",
    { class: "button", href: "#/", "aria-label": "All lines" },
    "‹",
    html("span", { class: "wide-only" }, "All lines"),
  );
  const place = html(
    "div",
    { class: "place" },
    html("h1", {}, breakable(title)),
    line && !stale && html("span", { class: "state", id: "state" }, stateOf(values)),
    cover && html("span", { class: "quiet", id: "cover" }, cover),
    isStale(values) && html("span", { class: "tag" }, "MODEL STALE"),
    line?.has_pressure_model &&
      isExtrapolating(values) &&
      html("span", { class: "tag" }, "OUTSIDE TRAINING RANGE"),
    (simulated ?? plant.simulated) && html("span", { class: "simulation" }, "SIMULATION"),
    html("time", {}, !stale && time != null && clock(time)),
  );
  show(byId("heading"), line && plant.lines.length > 1 && back, place);
}

export function showStale({ stale, time }) {
  const since = time == null ? "" : ` since ${clock(time)}`;
  document.body.classList.toggle("stale", stale);
  byId("stale").hidden = !stale;
  byId("account").hidden = stale;
  show(
    byId("stale"),
    stale && [html("strong", {}, "NOT LIVE"), html("span", {}, `No word from the gateway${since}`)],
  );
}

export function showAccount(plant, line, { user }) {
  show(
    byId("account"),
    line && [
      button("Actions", { "data-open": "actions" }),
      button("Records", { "data-open": "records" }),
    ],
    !plant.demo &&
      (user
        ? button(["Sign out", html("small", {}, user)], { "data-open": "sign-out", title: user })
        : button("Sign in", { "data-open": "sign-in" })),
  );
}

export function showDemo({ demo_controls: labels }) {
  byId("demo").hidden = labels.length === 0;
  show(
    byId("demo"),
    html("strong", {}, "Try:"),
    labels.map((label, index) => button(label, { "data-demo": index })),
  );
}
