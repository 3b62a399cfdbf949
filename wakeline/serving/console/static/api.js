// Calls to the service's public API. Paths are relative, so the console also works behind a proxy's prefix.

export class Refusal extends Error {
  constructor({ code, message, hints = [] }) {
    super(message);
    Object.assign(this, { code, hints });
  }
}

let prompt;
let prompting = null;

/** `ask` is told whether a token was refused, and promises another. */
export const askForToken = (ask) => (prompt = ask);
export const hasToken = () => Boolean(sessionStorage.token);
export const forgetToken = () => sessionStorage.removeItem("token");

export const get = (path, signal) => request(path, { signal });

export function post(path, body, signal) {
  const given = Object.entries(body).filter(([, value]) => value !== "" && value !== null);
  return request(path, { method: "POST", body: JSON.stringify(Object.fromEntries(given)), signal });
}

/** Every collection that the token sees, with its columns. */
export async function collections(signal) {
  const found = [];
  let reply;
  do {
    reply = await post("describe", { limit: 1000, cursor: reply?.next_cursor }, signal);
    found.push(...reply.results);
  } while (reply.next_cursor);
  return found;
}

async function request(path, options) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.token}`;
  let response, body;
  try {
    response = await fetch(`v1/${path}`, { ...options, headers, cache: "no-store" });
    body = JSON.parse(await response.text(), withAllDigits);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    const message = response ? `The reply (${response.status}) is not wakeline's.` : "The service cannot be reached.";
    throw new Refusal({ code: "unreachable", message, hints: ["Is `wakeline run` or `serve` still running?"] });
  }
  if (response.status === 401) {
    prompting ??= prompt(hasToken()).then((token) => {
      sessionStorage.token = token;
      prompting = null;
    });
  }
  if (!response.ok) throw new Refusal(body?.error ?? { message: `The request failed with ${response.status}.` });
  return body;
}

/** A 64-bit id has more digits than a JavaScript number holds. */
function withAllDigits(_, value, context) {
  const isRounded = typeof value === "number" && /^-?[\d.]{16,}$/.test(context?.source) && `${value}` !== context.source;
  return isRounded ? JSON.rawJSON(context.source) : value;
}
