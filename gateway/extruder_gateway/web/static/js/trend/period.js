// The stretch of time that the trend shows.

const [SHORTEST_S, LONGEST_S] = [10, 2419200];

export class Period {
  // The time in the middle, which a change of span keeps. Null follows the line.
  focus = null;
  // The time that the operator came to see.
  moment = null;

  constructor(span) {
    this.span = span;
  }

  isPast(now) {
    return this.focus != null && this.focus + this.span / 2 < now;
  }

  range(now) {
    const to = this.isPast(now) ? this.focus + this.span / 2 : now;
    return [to - this.span, to];
  }

  page(direction, now) {
    const [from, to] = this.range(now);
    this.focus = direction < 0 ? from : to;
    if (!this.isPast(now - this.span / 4)) this.follow();
  }

  zoom(from, to) {
    this.focus = (from + to) / 2;
    this.span = Math.min(Math.max(to - from, SHORTEST_S), LONGEST_S);
  }

  visit(moment, span = this.span) {
    [this.focus, this.moment, this.span] = [moment, moment, span];
  }

  follow() {
    this.focus = this.moment = null;
  }
}
