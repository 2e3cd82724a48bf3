// The page's addresses: a line, and a moment in its trend.

export const lineAddress = (name) => `#/line/${encodeURIComponent(name)}`;

export const momentAddress = (name, at, about) =>
  `${lineAddress(name)}?${new URLSearchParams(about ? { at, about } : { at })}`;

export const isAddressed = (name) => location.hash.split("?")[0] === lineAddress(name);

// Takes it out of the address, so that a panel that reloads is live again.
export function takeMoment() {
  const [place, query] = location.hash.split("?");
  if (!query) return null;
  history.replaceState(null, "", place);
  const given = new URLSearchParams(query);
  const at = Number(given.get("at"));
  return at > 0 ? { at, about: given.get("about") } : null;
}
