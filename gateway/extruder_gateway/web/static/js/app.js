// Picks the screen from the address, and feeds it.

import { isAddressed, takeMoment } from "./address.js";
import { Refusal, get, linePath, post, unlessRefused } from "./api.js";
import { bringIntoSight, revealAlarm, scrollUnderBanner, showBanner } from "./banner.js";
import { byId, onPress } from "./dom.js";
import { clock, pressure } from "./format.js";
import { isActing, openAction, openActionMenu, openServiceMenu, perform } from "./forms/actions.js";
import { attempt, closeDialogs, notify } from "./forms/dialog.js";
import { openRecords } from "./forms/records.js";
import { refreshSession, session, signIn, signOut } from "./forms/session.js";
import { showAccount, showDemo, showHeader, showStale } from "./header.js";
import { LineView } from "./line/view.js";
import { showOverview } from "./overview.js";
import { sound } from "./sound.js";
import { hold, settle, steadily } from "./double_taps.js";
import { Stream } from "./stream.js";

const NOTHING = { values: {}, alarms: [], stale: false, waiting: true };
const RETRY_MS = 2000;
const SESSION_CHECK_MS = 60000;

let plant, line, view, stream, retry;
let cycle = NOTHING;
let opening = null;

// The stream before stays on until the next begins, so that something always watches the age.
async function open() {
  const turn = (opening = {});
  clearTimeout(retry);
  try {
    const found = await describe();
    if (turn !== opening) return;
    opening = null;
    start(...found);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (turn !== opening) return;
    if (!stream) goStale();
    retry = setTimeout(open, RETRY_MS);
  }
}

async function describe() {
  const [found] = await Promise.all([get("api/plant"), refreshSession()]);
  const name = addressed(found);
  return [found, name == null ? null : await get(linePath(name))];
}

const addressed = ({ lines }) => (lines.length === 1 ? lines[0] : lines.find(isAddressed));

function start(newPlant, newLine) {
  // An upgrade may have changed these scripts.
  if (plant && plant.version !== newPlant.version) return location.reload();
  if (line?.name !== newLine?.name) {
    closeDialogs();
    settle();
    cycle = { ...NOTHING, stale: cycle.stale };
    window.scrollTo(0, 0);
  }
  [plant, line] = [newPlant, newLine];
  Object.assign(pressure, plant.pressure);
  cycle = { ...cycle, values: {}, waiting: true };
  byId("overview").replaceChildren();
  byId("line").hidden = !line;
  byId("overview").hidden = Boolean(line);
  view?.close();
  view = line && new LineView(line, plant);
  showDemo(plant);
  showAccount(plant, line, session);
  render();
  visitMoment();
  const query = line ? `?${new URLSearchParams({ line: line.name })}` : "";
  stream?.close();
  stream = new Stream(`api/stream${query}`, receive, goStale);
}

function visitMoment() {
  const moment = view && takeMoment();
  if (!moment) return;
  closeDialogs();
  view.trend.visit(moment);
  scrollUnderBanner(byId("trend"));
}

function receive(next) {
  // After a reload or a restart, the lines and their signals may be others.
  if (next.revision === plant.revision) {
    announce(next.actions?.at(-1));
    cycle = { values: {}, alarms: [], ...next, stale: false, received: Date.now() };
  } else {
    cycle = { ...cycle, values: {}, waiting: true };
    if (!opening) open();
  }
  render();
}

// What was done on another page or on an HMI.
function announce(action) {
  const isNew = action && !cycle.waiting && action.time !== cycle.actions?.at(-1)?.time;
  if (isNew && !isActing()) notify(`Entered elsewhere at ${clock(action.time)}. ${action.title}`);
}

// Every number goes. Alarms stay, marked as the last known: none may vanish with the network.
function goStale() {
  cycle = { ...cycle, values: {}, stale: true };
  render();
}

function render() {
  steadily(() => {
    showStale(cycle);
    if (!plant) return;
    showHeader(plant, line, cycle);
    showBanner(plant, line, cycle);
    if (view) view.show(cycle);
    else showOverview(cycle);
  });
  sound(cycle.audible);
}

const OPENERS = {
  actions: () => openActionMenu(line, view.trend.range),
  records: () => openRecords(line),
  "sign-in": () =>
    attempt("Sign in", () => signIn().then(() => notify(`Signed in as ${session.user}.`))),
  "sign-out": () => attempt("Sign out", signOut),
};

onPress("aim", (_, button) => hold(button));
onPress("open", (data) => OPENERS[data.open]());
onPress("action", ({ action, ...given }) => openAction(line, action, given));
onPress("acknowledge", ({ acknowledge: alarm }) =>
  attempt("Acknowledge", () => perform(line, "Acknowledge", { alarm })),
);
onPress("unshelve", ({ unshelve: alarm }) =>
  attempt("Unshelve", () => perform(line, "Shelve", { alarm, minutes: 0 })),
);
onPress("service", ({ service }) => openServiceMenu(line, service));
onPress("demo", ({ demo }) =>
  attempt("Demo", async () => notify((await post(`api/demo/${demo}`)).message)),
);
onPress("reveal", ({ reveal }) => {
  revealAlarm(reveal);
  settle();
});
onPress("trend", ({ trend }) => {
  view.trend.choose(trend);
  bringIntoSight(byId("trend"));
  settle();
});

session.onChange = () => plant && showAccount(plant, line, session);
setInterval(
  () => session.user && !cycle.stale && refreshSession().catch(unlessRefused),
  SESSION_CHECK_MS,
);
setInterval(() => cycle.stale && render(), 1000);
window.addEventListener("resize", render);
window.addEventListener("hashchange", () => {
  const isSameLine = line && !opening && addressed(plant) === line.name;
  if (isSameLine) visitMoment();
  else open();
});
open();
