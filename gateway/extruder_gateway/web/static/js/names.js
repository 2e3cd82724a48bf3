// The plant's own names, where there is little room.

import { html } from "./dom.js";

// Wraps between its words, and not inside one.
export const breakable = (text) =>
  text.split(/(?<=_)(?=\w{3})/).map((part, index) => [index > 0 && html("wbr"), part]);

// Each within `letters`, and no two alike. What the names have in common goes first.
export function shortNames(names, letters) {
  let parts = names.map((name) => name.split(/(?<=[_-])|(?<=[a-z\d])(?=[A-Z])/));
  const key = (part) => part.replace(/[_-]$/, "").toLowerCase();
  const joined = (words) => words.join("").replace(/[_-]$/, "");
  const uses = (word) => parts.filter((words) => words.some((one) => key(one) === word)).length;
  const shared = [...new Set(parts.flat().map(key))].filter((word) => uses(word) > 1);
  for (const word of shared.sort((one, other) => uses(other) - uses(one))) {
    if (parts.every((words) => joined(words).length <= letters)) break;
    const fewer = parts.map((words, index) => {
      const rest = words.filter((one) => key(one) !== word);
      return names[index].length > letters && rest.length > 0 ? rest : words;
    });
    if (distinct(fewer.map(joined))) parts = fewer;
  }
  const rests = parts.map(joined);
  const cuts = [0, 1, 2, letters - 1].map((tail) => rests.map((name) => cut(name, letters, tail)));
  const numbered = rests.map((name, index) => cut(`${index + 1}:${name}`, letters, 0));
  return cuts.find(distinct) ?? numbered;
}

const distinct = (names) => new Set(names).size === names.length;

const cut = (name, letters, tail) =>
  name.length > letters
    ? `${name.slice(0, letters - 1 - tail)}…${name.slice(name.length - tail)}`
    : name;
