// The trend: what it shows, over how long, and when it asks for history.

import { sounding } from "../alarms.js";
import { Refusal, get, linePath } from "../api.js";
import { button, byId, html, show } from "../dom.js";
import { localTime } from "../format.js";
import { legend, limitKey } from "../legend.js";
import { figureOf } from "./figure.js";
import { plotly } from "./plotly.js";
import { samplesOf } from "./series.js";
import { subjectsOf } from "./subjects.js";

const SPANS = {
  "1 min": 60,
  "10 min": 600,
  "1 h": 3600,
  "8 h": 28800,
  "1 d": 86400,
  "1 wk": 604800,
  "4 wk": 2419200,
};
// Live cycles extend the history for this long, and then it is asked for again.
const REFRESH_S = 300;
const RETRY_S = 10;

// Kept while the operator goes from line to line.
const choice = { subject: null, span: null };

export class Trend {
  #cycles = [];
  #history = null;
  #askAt = 0;
  #request = 0;
  #problem = "";
  #latest = null;
  #drawnAt = 0;
  // Where the operator has paged back to. Null follows the line.
  #end = null;

  constructor(line, firstSpan) {
    choice.span ??= firstSpan;
    this.line = line;
    this.subjects = subjectsOf(line);
    const menu = byId("trend-subject");
    menu.replaceChildren(...this.subjects.map((s) => html("option", { value: s.name }, s.label)));
    menu.onchange = () => this.choose(menu.value);
    byId("trend-spans").onclick = byId("trend-pages").onclick = ({ target }) =>
      this.#press(target.dataset);
    window.Plotly?.purge(byId("trend-plot"));
    const limited = this.subjects.find((subject) => subject.limits({}).length > 0);
    this.#turnTo(this.#named(choice.subject) ?? limited ?? this.subjects[0]);
  }

  choose(name) {
    choice.subject = name;
    this.#turnTo(this.#named(name));
  }

  #named(name) {
    return this.subjects.find((subject) => subject.name === name);
  }

  #turnTo(subject) {
    this.subject = subject;
    byId("trend-subject").value = subject.name;
    this.#restart();
  }

  close() {
    this.#request++;
    this.#latest = null;
  }

  follow(cycle) {
    if (cycle.time == null) return;
    const previous = this.#latest;
    this.#latest = cycle;
    if (cycle.stale || cycle === previous) return void this.#draw();
    // What happened while we were not told is in the history.
    if (previous?.stale || Math.abs(cycle.time - previous?.time) > RETRY_S) this.#askAt = 0;
    this.#cycles = this.#cycles.filter(
      ({ time }) => time < cycle.time && time > cycle.time - 2 * REFRESH_S,
    );
    this.#cycles.push(cycle);
    // Until the operator picks one, the trend shows the signal of the most urgent alarm.
    const urgent = choice.subject == null && this.#named(sounding(cycle.alarms)[0]?.subject);
    if (urgent && urgent !== this.subject) this.#turnTo(urgent);
    if (cycle.time >= this.#askAt) this.#ask();
    // Over hours, a second moves nothing by as much as a pixel.
    const moved = Math.abs(cycle.time - this.#drawnAt) >= Math.min(5, choice.span / 1200);
    if (this.#end == null && moved) this.#draw();
  }

  #press({ span, page }) {
    if (span) [choice.span, this.#end] = [Number(span), null];
    if (page && this.#latest) {
      const end = (this.#end ?? this.#latest.time) + (Number(page) * choice.span) / 2;
      this.#end = end < this.#latest.time - choice.span / 4 ? end : null;
    }
    this.#restart();
  }

  #restart() {
    this.#history = null;
    this.#request++;
    this.#askAt = 0;
    this.#showControls();
    if (this.#latest && !this.#latest.stale) this.#ask();
    else this.#draw();
  }

  async #ask() {
    const request = ++this.#request;
    const asked = this.#end ?? this.#latest.time;
    this.#askAt = this.#end == null ? asked + REFRESH_S : Infinity;
    const query = new URLSearchParams({
      series: this.subject.series,
      span_s: choice.span,
      end_s: asked,
    });
    try {
      const [history] = await Promise.all([
        get(linePath(this.line.name, `/trend?${query}`)),
        plotly(),
      ]);
      if (request !== this.#request) return;
      [this.#history, this.#problem] = [{ ...history, asked }, ""];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (request !== this.#request) return;
      [this.#askAt, this.#problem] = [this.#latest.time + RETRY_S, `No history: ${error.message}`];
    }
    this.#showControls();
    this.#draw();
  }

  #draw() {
    if (!window.Plotly || !this.#latest || document.hidden) return;
    // The axis runs on while the page is stale, so that the curve ends where the data did.
    const now = this.#latest.time + (Date.now() - this.#latest.received) / 1000;
    const to = this.#end ?? now;
    const cycles = this.#end == null ? this.#cycles : [];
    const samples = samplesOf(this.subject.series, this.#history, cycles, to - choice.span);
    const plot = byId("trend-plot");
    const fontSize = parseFloat(getComputedStyle(plot).fontSize);
    window.Plotly.react(
      plot,
      figureOf(
        { ...this.subject, limits: this.#limits() },
        samples,
        [to - choice.span, to],
        fontSize,
      ),
    );
    this.#drawnAt = this.#latest.time;
  }

  #limits() {
    return this.subject.limits(this.#cycles.at(-1)?.values ?? {});
  }

  #showControls() {
    const { measured, estimated, uncertainty, source } = this.subject;
    const past = this.#end != null;
    show(
      byId("trend-spans"),
      Object.entries(SPANS).map(([label, span]) =>
        button(label, { "data-span": span, "aria-pressed": String(span === choice.span) }),
      ),
    );
    show(
      byId("trend-pages"),
      button("‹", { "data-page": -1, "aria-label": "Earlier" }),
      button("›", { "data-page": 1, "aria-label": "Later", disabled: !past }),
    );
    show(
      byId("trend-legend"),
      past && html("strong", { class: "tag" }, `NOT LIVE: UNTIL ${localTime(this.#end)}`),
      legend(
        measured && "solid",
        estimated && "dashed",
        uncertainty && "band",
        source && "substituted",
      ),
      limitKey(this.#limits()),
      this.#problem && html("strong", {}, this.#problem),
    );
  }
}
