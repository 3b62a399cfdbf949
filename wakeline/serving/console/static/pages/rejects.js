// The part of the status page that lists what could not be taken in.

import { get, post } from "../api.js";
import { pageButton } from "../controls.js";
import { h, paint, stored, table } from "../dom.js";
import { hints, number, time } from "../format.js";
import { live, problemOf } from "../live.js";

const PAGE = 20;

/** `expect` takes the counts that `status` gave. The list is read only when those change, as reading it costs more. */
export function rejectsPart(visit) {
  const list = h("div");
  const outcome = h("div", { role: "status" });
  const button = h("button.primary", { hidden: true, onclick: retry }, "Retry");
  let offset = 0;
  let expected;

  const listing = live(visit, async (signal) => {
    if (!expected) return false;
    const { rejects, total } = await get(`rejects?limit=${PAGE}&offset=${offset}`, signal);
    if (offset && !rejects.length) return turn(0);
    button.hidden = !total;
    const pager = (label, to) => pageButton(label, to >= 0 && to < total, () => turn(to));
    const span = `${number(offset + 1)}–${number(offset + rejects.length)} of ${number(total)}`;
    paint(list, [rejects, total], () => [
      total ? table("Each reject", ["Source", "Item", "Reason", "Cause and remedy", "When"], rejects.map(row)) : h("p.note", "None."),
      total > PAGE && h("p.pager", pager("Newer", offset - PAGE), pager("Older", offset + PAGE), span),
    ]);
    return false;
  });

  function turn(to) {
    offset = to;
    listing.restart();
  }

  async function retry() {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    outcome.replaceChildren(h("p.note", "Trying them again…"));
    try {
      const reply = await post("rejects/retry", {}, visit);
      outcome.replaceChildren(...hints([`Took in ${number(reply.taken_in)}; ${number(reply.left)} left.`, ...reply.hints]));
    } catch (error) {
      outcome.replaceChildren(problemOf(error));
    }
    button.ariaDisabled = null;
    listing.restart();
  }

  function expect(counts) {
    if (expected !== (expected = JSON.stringify(counts))) listing.restart();
  }

  const heading = h("div.heading", h("h2", "Rejects"), button);
  return { element: h("section", { "aria-label": "Rejects" }, heading, outcome, listing.problem, list), expect };
}

function row({ source, item, reason, message, rejected_at: when, retryable }) {
  const remedy = h("td.prose", stored(message), !retryable && h("p.id", "A retry cannot take it in: send it again."));
  return [stored(source), h("td.prose", stored(item)), h("code", reason), remedy, time(when)];
}
