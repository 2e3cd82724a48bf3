// One line's screen.

import { alarmList } from "../alarms.js";
import { byId, show } from "../dom.js";
import { Trend } from "../trend/trend.js";
import { Drawing } from "./drawing.js";
import { inputs, watched } from "./inputs.js";
import { models } from "./models.js";
import { product } from "./product.js";
import { transducers } from "./transducers.js";

export class LineView {
  constructor(line, { demo }) {
    this.line = line;
    this.drawing = new Drawing(line);
    // The demo starts with a minute of history.
    this.trend = new Trend(line, demo ? 60 : 600);
  }

  show(cycle) {
    show(byId("alarms"), alarmList(cycle));
    this.drawing.show(cycle);
    show(byId("inputs"), inputs(this.line, cycle));
    show(byId("product"), product(this.line, cycle));
    show(byId("transducers"), transducers(this.line, cycle));
    show(byId("watched"), watched(this.line, cycle));
    show(byId("models"), models(this.line, cycle));
    this.trend.follow(cycle);
  }

  close() {
    this.trend.close();
  }
}
