// Numbers, times and names as an operator reads them.

export const NO_VALUE = "– – –";

export function fixed(number, decimals) {
  const text = number.toFixed(decimals);
  return Number(text) === 0 ? text.replace("-", "") : text.replace("-", "−");
}

// "HighPressureEstimated" and "screw_speed" become sentences.
export function words(name) {
  const text = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();
  return sentence(text.replace(/\bplc\b/, "PLC"));
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// Keeps the end, since long names of signals tend to start alike.
export const shortened = (name, letters) =>
  name.length > letters ? `…${name.slice(2 - letters)}` : name;

// In the browser's time zone, as 2026-03-01 14:05:09.
export function localTime(seconds) {
  const date = new Date(seconds * 1000);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60000);
  return shifted.toISOString().slice(0, 19).replace("T", " ");
}

export const clock = (seconds) => localTime(seconds).slice(11);

export const recentTime = (seconds, now) =>
  Math.abs(now - seconds) < 12 * 3600 ? clock(seconds) : localTime(seconds).slice(0, 16);
