// Requests to the gateway.

const TIMEOUT_MS = 15000;

// It has no status if the gateway did not answer, and then nobody knows what was done.
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options, unanswered, read = (response) => response.json()) {
  let response, refusal;
  try {
    response = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS), ...options });
    if (response.ok) return await read(response);
    refusal = await response.text();
  } catch {
    throw new Refusal(unanswered);
  }
  throw new Refusal(refusal, response.status);
}

export const get = (path) => request(path, {}, "The gateway did not answer.");

export const post = (path, body = {}) =>
  request(
    path,
    { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) },
    "The gateway did not answer. Look at the records before you enter this again.",
  );

// Whole or not at all. A link would fail where the page cannot tell.
export const getFile = (path) =>
  request(
    path,
    { signal: null },
    "The download broke off, and nothing was saved.",
    async (response) => {
      const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
      return new File([await response.blob()], name);
    },
  );

export const linePath = (line, rest = "") => `api/lines/${encodeURIComponent(line)}${rest}`;

// Without what has no value.
export const queryOf = (fields) =>
  `?${new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null))}`;

// For what is fetched in the background: a lost gateway is already shown by the stale banner.
export function unlessRefused(error) {
  if (!(error instanceof Refusal)) throw error;
}
