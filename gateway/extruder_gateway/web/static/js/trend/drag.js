// Dragging sideways across the plot, with a finger or a mouse. Up and down still scrolls the page.

import { byId } from "../dom.js";
import { marginsOf } from "./figure.js";

// Less is a tap that slipped.
const LEAST_PX = 16;

// `zoom` gets the two ends, as shares of the time axis.
export function onDrag(zoom) {
  const [frame, shade] = [byId("trend-frame"), byId("trend-selection")];
  let startX = null;

  function selected({ clientX }) {
    const [box, { l, r }] = [frame.getBoundingClientRect(), marginsOf(frame)];
    const width = box.width - l - r;
    const [from, to] = [startX, clientX]
      .map((x) => Math.min(Math.max(x - box.left - l, 0), width))
      .sort((one, other) => one - other);
    return (
      to - from >= LEAST_PX && { left: l + from, wide: to - from, ends: [from / width, to / width] }
    );
  }

  frame.onpointerdown = ({ clientX, button }) => {
    if (button === 0) startX = clientX;
  };
  frame.onpointermove = (event) => {
    if (event.buttons === 0) startX = null;
    const part = startX != null && selected(event);
    shade.hidden = !part;
    if (!part) return;
    frame.setPointerCapture(event.pointerId);
    Object.assign(shade.style, { left: `${part.left}px`, width: `${part.wide}px` });
  };
  frame.onpointerup = frame.onpointercancel = (event) => {
    const part = startX != null && event.type === "pointerup" && selected(event);
    [startX, shade.hidden] = [null, true];
    if (part) zoom(...part.ends);
  };
}
