// The sound of an overpressure that nobody has acknowledged. Each browser chooses for itself.

import { byId, show } from "./dom.js";
import { settle } from "./double_taps.js";

const SETTING = "sound";
const EVERY_MS = 900;
let wanted = remembered(() => localStorage.getItem(SETTING)) === "on";
let audio;
let soundedAt = -Infinity;

// A browser that keeps nothing still sounds until it is reloaded.
function remembered(use) {
  try {
    return use();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

// After a reload, a browser stays silent until it is touched.
const isMuffled = () => wanted && audio?.state !== "running";

function wake() {
  if (!wanted) return;
  audio ??= Object.assign(new AudioContext(), { onstatechange: showChoice });
  audio.resume();
}

function showChoice() {
  byId("sound").setAttribute("aria-pressed", wanted && !isMuffled());
  show(byId("sound"), isMuffled() ? "Tap for sound" : wanted ? "Sound on" : "Sound off");
}

function beep() {
  const tone = new OscillatorNode(audio, { type: "square", frequency: 880 });
  tone.frequency.setValueAtTime(660, audio.currentTime + 0.2);
  tone.connect(new GainNode(audio, { gain: 0.3 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.4);
}

export function sound(isDue) {
  if (!isDue || !wanted || isMuffled() || performance.now() - soundedAt < EVERY_MS) return;
  soundedAt = performance.now();
  beep();
}

byId("sound").onclick = () => {
  wanted = isMuffled() || !wanted;
  remembered(() => localStorage.setItem(SETTING, wanted ? "on" : "off"));
  wake();
  // So that the volume can be checked.
  if (wanted) beep();
  showChoice();
  // A double tap must not turn it off again.
  settle();
};
document.addEventListener("click", wake);
wake();
showChoice();
