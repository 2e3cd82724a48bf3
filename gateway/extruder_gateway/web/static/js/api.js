// Requests to the gateway.

const TIMEOUT_MS = 15000;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options, unanswered) {
  let response, answer;
  try {
    response = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS), ...options });
    answer = await response.text();
  } catch {
    throw new Refusal(unanswered);
  }
  if (!response.ok) throw new Refusal(answer, response.status);
  return JSON.parse(answer);
}

export const get = (path) => request(path, {}, "The gateway did not answer.");

export const post = (path, body = {}) =>
  request(
    path,
    { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) },
    "The gateway did not answer. Look at the records before you enter this again.",
  );

export const linePath = (line, rest = "") => `api/lines/${encodeURIComponent(line)}${rest}`;

// For what is fetched in the background: a lost gateway is already shown by the stale banner.
export function unlessRefused(error) {
  if (!(error instanceof Refusal)) throw error;
}
