// Numbers and times as an operator reads them.

export const NO_VALUE = "– – –";

// The plant's unit, with the decimals that stand for whole bars and for tenths. Set at the start.
export const pressure = { unit: "bar", per_bar: 1, coarse: 0, fine: 1 };

export const pressureDecimals = (number) =>
  Math.abs(number) < 10 * pressure.per_bar ? pressure.fine : pressure.coarse;

export function fixed(number, decimals) {
  const text = number.toFixed(decimals);
  return Number(text) === 0 ? text.replace("-", "") : text.replace("-", "−");
}

// Never "±0.0", which would promise a perfect estimate.
export const plusMinus = (number, decimals) =>
  `±${fixed(Math.max(number, 10 ** -decimals), decimals)}`;

// A configured number, as a person would have typed it.
export const plain = (number) => String(Number(number.toPrecision(5))).replace("-", "−");

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// In the browser's time zone, as 2026-03-01 14:05:09.
export function localTime(seconds) {
  const date = new Date(seconds * 1000);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60000);
  return shifted.toISOString().slice(0, 19).replace("T", " ");
}

export const clock = (seconds) => localTime(seconds).slice(11);

export const recentTime = (seconds, now) =>
  Math.abs(now - seconds) < 12 * 3600 ? clock(seconds) : localTime(seconds).slice(0, 16);
