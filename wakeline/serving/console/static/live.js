// Keeps a part of a page in step with the index.

import { clear, h, paint } from "./dom.js";
import { forPeople } from "./format.js";

const REST_PER_WORK = 5; // A slow call is repeated less often.
const PASSING = ["unreachable", "preparing", "busy", "stopping", "timeout", "unavailable", "internal"];

/**
 * Calls `load(signal)` now and then again, until `visit` is aborted or it returns false.
 * `restart` drops the call under way, so an answer to an older question is never shown.
 */
export function live(visit, load, { every = 1000 } = {}) {
  const problem = h("div", { role: "alert" });
  let turn = new AbortController();
  let timer;

  async function run(signal) {
    if (signal.aborted) return;
    const began = performance.now();
    let goesOn = true;
    try {
      if (!document.hidden) {
        goesOn = (await load(signal)) !== false;
        clear(problem);
      }
    } catch (error) {
      if (signal.aborted) return;
      goesOn = PASSING.includes(error.code) || error.code?.startsWith("unknown");
      paint(problem, error.message, () => problemOf(error));
      if (!error.hints) throw error;
    }
    if (!signal.aborted) problem.classList.remove("loading");
    const rest = Math.min(10 * every, Math.max(every, REST_PER_WORK * (performance.now() - began)));
    if (goesOn && !signal.aborted) timer = setTimeout(run, rest, signal);
  }

  function restart(delay = 0) {
    turn.abort();
    turn = new AbortController();
    clearTimeout(timer);
    problem.classList.add("loading");
    timer = setTimeout(run, delay, AbortSignal.any([visit, turn.signal]));
  }

  restart();
  return { problem, restart };
}

export function problemOf(error) {
  if (error.code === "preparing") return h("p.note", error.message);
  return h("p.problem", { "data-code": error.code }, h("strong", error.message), " ", error.hints?.map(forPeople).join(" "));
}
