// A tap is aimed at what was on the screen a moment ago. What has just come under the finger
// does not take it.

// Longer than the two taps of a double tap are apart.
const SETTLE_MS = 600;
// For what changes something: long enough to see that it is there, and to hold back a tap.
const ARM_MS = 1500;

let settling;

// After the whole screen has changed, as when a dialog opens or closes.
export function settle() {
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), SETTLE_MS);
}

// Gives a function that arms it sooner.
export function armLater(button) {
  const timer = setTimeout(arm, ARM_MS);
  function arm() {
    clearTimeout(timer);
    button.classList.remove("arming");
    button.disabled = false;
  }
  button.classList.add("arming");
  button.disabled = true;
  return arm;
}

// Buttons that the cycle redraws say what they do, and to what, in `data-aim`.
const heldUntil = new Map();
const aimed = () => [...document.querySelectorAll("[data-aim]")];

export function hold(button) {
  heldUntil.set(button.dataset.aim, performance.now() + ARM_MS);
  button.disabled = true;
}

// Holds each such button that `redraw` brings up, or moves to where another was.
export function steadily(redraw) {
  const before = new Map(aimed().map((one) => [one.dataset.aim, one.getBoundingClientRect()]));
  redraw();
  for (const [aim, until] of heldUntil) if (until < performance.now()) heldUntil.delete(aim);
  for (const button of aimed()) {
    const [{ aim }, place] = [button.dataset, button.getBoundingClientRect()];
    const was = before.get(aim);
    const moved = was && (was.x !== place.x || was.y !== place.y);
    const usurps = moved && [...before].some(([other, at]) => other !== aim && overlap(at, place));
    if (!was || usurps) hold(button);
    else if (heldUntil.has(aim)) button.disabled = true;
  }
}

const overlap = (one, other) =>
  one.left < other.right &&
  other.left < one.right &&
  one.top < other.bottom &&
  other.top < one.bottom;
