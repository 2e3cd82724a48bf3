// Picks the screen from the address, and feeds it.

import { Refusal, get, linePath, post, unlessRefused } from "./api.js";
import { byId, onPress } from "./dom.js";
import { actionMenu, openAction, perform, serviceMenu } from "./forms/actions.js";
import { attempt, closeDialog, notify } from "./forms/dialog.js";
import { openRecords } from "./forms/records.js";
import { refreshSession, session, signOut, signedIn } from "./forms/session.js";
import { showAccount, showDemo, showHeader, showStale } from "./header.js";
import { LineView } from "./line/view.js";
import { lineAddress, showOverview } from "./overview.js";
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
  const { lines } = found;
  const name = lines.length === 1 ? lines[0] : lines.find((n) => location.hash === lineAddress(n));
  return [found, name == null ? null : await get(linePath(name))];
}

function start(newPlant, newLine) {
  // An upgrade may have changed these scripts.
  if (plant && plant.version !== newPlant.version) return location.reload();
  if (line?.name !== newLine?.name) {
    closeDialog();
    cycle = { ...NOTHING, stale: cycle.stale };
    window.scrollTo(0, 0);
  }
  [plant, line] = [newPlant, newLine];
  cycle = { ...cycle, values: {}, waiting: true };
  byId("overview").replaceChildren();
  byId("line").hidden = !line;
  byId("overview").hidden = Boolean(line);
  view?.close();
  view = line && new LineView(line, plant);
  showDemo(plant);
  showAccount(plant, line, session);
  render();
  const query = line ? `?${new URLSearchParams({ line: line.name })}` : "";
  stream?.close();
  stream = new Stream(`api/stream${query}`, receive, goStale);
}

function receive(next) {
  // After a reload or a restart, the lines and their signals may be others.
  if (next.revision === plant.revision) {
    cycle = { values: {}, alarms: [], ...next, stale: false, received: Date.now() };
  } else {
    cycle = { ...cycle, values: {}, waiting: true };
    if (!opening) open();
  }
  render();
}

// Every number goes. Alarms stay, marked as the last known: none may vanish with the network.
function goStale() {
  cycle = { ...cycle, values: {}, stale: true };
  render();
}

function render() {
  showStale(cycle);
  if (!plant) return;
  showHeader(plant, line, cycle);
  if (view) view.show(cycle);
  else showOverview(cycle);
}

const asUser = (work) => attempt(() => signedIn(work));

const OPENERS = {
  actions: () => asUser(() => actionMenu(line)),
  records: () => attempt(() => openRecords(line)),
  "sign-in": () => asUser(() => notify(`Signed in as ${session.user}.`)),
  "sign-out": () => attempt(signOut),
};

onPress("open", (data) => OPENERS[data.open]());
onPress("action", ({ action, ...given }) => asUser(() => openAction(line, action, given)));
onPress("acknowledge", (data) =>
  asUser(() => perform(line, "Acknowledge", { alarm: data.acknowledge })),
);
onPress("unshelve", (data) =>
  asUser(() => perform(line, "Shelve", { alarm: data.unshelve, minutes: 0 })),
);
onPress("service", ({ service }) => asUser(() => serviceMenu(line, service)));
onPress("demo", ({ demo }) =>
  attempt(async () => notify((await post(`api/demo/${demo}`)).message)),
);
onPress("reveal", ({ reveal }) => byId(reveal).scrollIntoView({ block: "center" }));
onPress("trend", ({ trend }) => {
  view.trend.choose(trend);
  byId("trend").scrollIntoView({ block: "nearest" });
});

session.onChange = () => plant && showAccount(plant, line, session);
setInterval(
  () => session.user && !cycle.stale && refreshSession().catch(unlessRefused),
  SESSION_CHECK_MS,
);
setInterval(() => cycle.stale && render(), 1000);
window.addEventListener("resize", render);
window.addEventListener("hashchange", open);
open();
