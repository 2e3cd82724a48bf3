// The trend: what it shows, and when it asks for history.

import { sounding } from "../alarms.js";
import { Refusal, get, linePath, queryOf } from "../api.js";
import { byId, html } from "../dom.js";
import { notify } from "../forms/dialog.js";
import { downloadPeriod } from "../forms/downloads.js";
import { valueOf } from "../readout.js";
import { askForDate, showButtons, showKey } from "./controls.js";
import { onDrag } from "./drag.js";
import { figureOf } from "./figure.js";
import { Period } from "./period.js";
import { plotly } from "./plotly.js";
import { samplesOf, splitBySource } from "./series.js";
import { subjectsOf } from "./subjects.js";

// Live cycles extend the history for this long, and then it is asked for again.
const REFRESH_S = 300;
const RETRY_S = 10;
// Around a record: every second can be told apart, even on a phone.
const MOMENT_SPAN_S = 120;
const MOST_NUMBERED_MARKS = 9;

// Kept while the operator goes from line to line.
const choice = { subject: null, span: null };

export class Trend {
  #cycles = [];
  #history = null;
  #marks = [];
  #askAt = 0;
  #askedForPast = false;
  #request = 0;
  #problem = "";
  #latest = null;
  #drawnAt = 0;

  constructor(line, firstSpan) {
    this.line = line;
    this.period = new Period(choice.span ?? firstSpan);
    this.subjects = subjectsOf(line);
    const menu = byId("trend-subject");
    menu.replaceChildren(
      ...this.subjects.map((s) =>
        html("option", { value: s.name }, [s.label, s.unit].filter(Boolean).join(", ")),
      ),
    );
    menu.onchange = () => this.choose(menu.value);
    byId("trend").onclick = ({ target }) => this.#press(target.dataset);
    onDrag((start, end) => {
      const [[from], { span }] = [this.range, this.period];
      this.period.zoom(from + start * span, from + end * span);
      this.#restart();
    });
    window.Plotly?.purge(byId("trend-plot"));
    const limited = this.subjects.find((subject) => subject.limits.length > 0);
    this.#turnTo(this.#named(choice.subject) ?? limited ?? this.subjects[0]);
  }

  // By the gateway's clock. It runs on while the page is stale, so the curve ends with the data.
  get #now() {
    const { time = 0, received = 0 } = this.#latest ?? {};
    return time + (Date.now() - received) / 1000;
  }

  get range() {
    return this.period.range(this.#now);
  }

  choose(name) {
    choice.subject = name;
    this.#turnTo(this.#named(name));
  }

  visit({ at, about }) {
    this.period.visit(at, MOMENT_SPAN_S);
    const subject = this.#about(about);
    this.#turnTo(subject ?? this.subject);
    if (about && !subject) notify(`This line has no "${about}" now. Pick the signal to look at.`);
  }

  #named(name) {
    return this.subjects.find((subject) => subject.name === name);
  }

  // By the name that alarms and records have for it.
  #about(name) {
    return name ? this.subjects.find((subject) => subject.about === name) : undefined;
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
    // Until the operator picks a signal or a time, the trend shows that of the most urgent alarm.
    const isFree = choice.subject == null && this.period.focus == null;
    const urgent = isFree && this.#about(sounding(cycle.alarms)[0]?.subject);
    if (urgent && urgent !== this.subject) this.#turnTo(urgent);
    const past = this.period.isPast(this.#now);
    if (cycle.time >= this.#askAt || past !== this.#askedForPast) this.#ask();
    const marked = this.#mark(cycle.actions ?? []);
    // Over hours, a second moves nothing by as much as a pixel.
    const moved = Math.abs(cycle.time - this.#drawnAt) >= Math.min(5, this.period.span / 1200);
    if (!past && (moved || marked)) this.#draw();
  }

  // True if any is new.
  #mark(actions) {
    const known = new Set(this.#marks.map(({ time }) => time));
    const added = actions.filter(({ time }) => !known.has(time));
    this.#marks = [...this.#marks, ...added].sort((one, other) => one.time - other.time);
    return added.length > 0;
  }

  #press({ span, page, tool }) {
    const { period } = this;
    if (tool === "download") return downloadPeriod(this.line, this.range);
    if (tool === "date") {
      return askForDate(period.focus ?? this.#now, (moment) => {
        period.visit(moment);
        this.#restart();
      });
    }
    if (span) period.span = choice.span = Number(span);
    else if (page) period.page(Number(page), this.#now);
    else if (tool === "now") period.follow();
    else return;
    this.#restart();
  }

  #restart() {
    [this.#history, this.#marks, this.#problem] = [null, [], ""];
    this.#request++;
    this.#askAt = 0;
    showButtons(this.period, this.#now);
    if (this.#latest && !this.#latest.stale) this.#ask();
    // The old curve must not stand under the new name.
    this.#draw();
  }

  async #ask() {
    const request = ++this.#request;
    const [, asked] = this.range;
    this.#askedForPast = this.period.isPast(this.#now);
    this.#askAt = this.#askedForPast ? Infinity : asked + REFRESH_S;
    const query = queryOf({ series: this.subject.series, span_s: this.period.span, end_s: asked });
    try {
      const [history] = await Promise.all([
        get(linePath(this.line.name, `/trend${query}`)),
        plotly(),
      ]);
      if (request !== this.#request) return;
      [this.#history, this.#problem] = [{ ...history, asked }, ""];
      this.#marks = this.#marks.filter(({ time }) => time > asked - REFRESH_S);
      this.#mark(history.marks);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (request !== this.#request) return;
      [this.#askAt, this.#problem] = [this.#latest.time + RETRY_S, `No history: ${error.message}`];
    }
    this.#draw();
  }

  #draw() {
    if (!this.#latest || document.hidden) return;
    const [{ subject, period }, now] = [this, this.#now];
    const [[from, to], past] = [period.range(now), period.isPast(now)];
    const joined = samplesOf(subject.series, this.#history, past ? [] : this.#cycles, from);
    const samples = splitBySource(joined, subject);
    const marks = this.#marksBetween(from, to);
    const isBlank = !samples.some((sample) => subject.series.some((name) => sample[name]));
    const blank = past && this.#history && isBlank && "Nothing is recorded for this period.";
    const limits = this.#limitsAtEnd(samples, past);
    showButtons(period, now);
    showKey({ subject, limits, marks, past, remark: this.#problem || blank, now });
    const plot = byId("trend-plot");
    const view = { from, to, marks, moment: period.moment };
    window.Plotly?.react(plot, figureOf(subject, samples, view, plot));
    this.#drawnAt = this.#latest.time;
  }

  #marksBetween(from, to) {
    const marks = this.#marks.filter(({ time }) => time >= from && time <= to);
    let [number, flaggedAt] = [0, -Infinity];
    return marks.map((mark, index) => {
      if (index < marks.length - MOST_NUMBERED_MARKS) return mark;
      // Marks too close for a flag each share one.
      if (mark.time - flaggedAt > (to - from) / 16) [number, flaggedAt] = [number + 1, mark.time];
      return { ...mark, number };
    });
  }

  #limitsAtEnd(samples, past) {
    const { limits, limitSeries } = this.subject;
    const { values = {} } = this.#cycles.at(-1) ?? {};
    const read = (name) => (past ? samples.at(-1)?.[name]?.[0] : valueOf(values, name));
    return [...limits, ...limitSeries.map(read).filter((limit) => limit != null)];
  }
}
