// How each source is doing, and what needs attention.

import { get } from "../api.js";
import { h, paint, stored, table } from "../dom.js";
import { counted, duration, number, schemaChange, state, time } from "../format.js";
import { live } from "../live.js";
import { href } from "../place.js";
import { plot, SPAN_MS } from "../plot.js";
import { rejectsPart } from "./rejects.js";

const SCHEMA_CHANGES_SHOWN = 50;
const figure = (value) => h("td.number", value);
const figures = (...names) => names.map((name) => h("th.number", name));

/** The service keeps no past figures, so these are what this tab has seen. */
let samples = [];

export function statusPage(_, visit) {
  const [top, plots, sources, changes] = [h("div"), h("div.plots"), h("div"), h("div")];
  const rejects = rejectsPart(visit);
  const parts = h(
    "div",
    { hidden: true },
    top,
    plots,
    h("section", { "aria-label": "Sources" }, h("h2", "Sources"), sources),
    rejects.element,
    h("section", { "aria-label": "Schema changes" }, h("h2", "Schema changes"), changes),
  );

  const watching = live(visit, async (signal) => {
    const status = await get("status", signal);
    const now = performance.now();
    samples = [...samples.filter(({ at }) => now - at < SPAN_MS), { at: now, sources: status.sources }];
    parts.hidden = false;
    const { records, writer_running: isWritten, vectors, rejects: rejected } = status;
    paint(top, [records, isWritten, vectors, rejected, warnings(status)], () => overview(status));
    paint(plots, now, () => plotsOf(status.sources, now));
    paint(sources, [status.sources, notes(status)], () => [sourceTable(status.sources), notes(status).map(note)]);
    paint(changes, [status.schema_changes, status.collections.map(({ name }) => name)], changeTable);
    rejects.expect(status.sources.map((source) => [source.source, source.rejects]));
  });
  return h("section.status", h("h1.unseen", "Status"), watching.problem, parts);
}

function warnings({ vectors, maintenance_error: maintenance, warnings }) {
  return [vectors.error && `Some records are searched by text alone. ${vectors.error}`, maintenance, ...warnings].filter(Boolean);
}

function overview(status) {
  const { model, pending } = status.vectors;
  const tile = (name, value, detail) => h("div.card", h("dt", name), h("dd", value), h("dd.id", detail));
  return [
    h(
      "dl.tiles",
      tile("Records", number(status.records), `in ${counted(status.collections.length, "collection")}`),
      tile("Writer", status.writer_running ? "running" : "stopped", counted(status.sources.length, "source")),
      tile("Pending vectors", model ? number(pending) : "off", model?.split("/").at(-1) ?? "search is by text alone"),
      tile("Rejects", number(status.rejects), status.rejects ? "listed below" : "all was taken in"),
    ),
    warnings(status).map((text) => h("p.problem", stored(text))),
  ];
}

function plotsOf(sources, now) {
  const named = (sample, name) => sample?.sources.find((each) => each.source === name);
  const series = (measure) =>
    sources.map(({ source: name }) => ({
      name,
      points: samples.map((sample, at) => {
        const [source, before] = [named(sample, name), named(samples[at - 1], name)];
        return [sample.at, source ? measure(source, before, (sample.at - samples[at - 1]?.at) / 1000) : null];
      }),
    }));
  // The count starts again with its writer.
  const rate = (source, before, seconds) =>
    before && source.changes >= before.changes ? (source.changes - before.changes) / seconds : null;
  return [
    plot("Lag", series((source) => source.lag_seconds), now, duration),
    plot("Changes a second", series(rate), now, (value) => number(value && +value.toFixed(value < 10 ? 1 : 0))),
    plot("Pending vectors", series((source) => source.pending_vectors), now, number),
  ];
}

function sourceTable(sources) {
  const headings = ["Source", "State", ...figures("Lag", "Events behind", "Records", "Rejects"), "Last commit", "Position"];
  const row = (source) => [
    stored(source.source),
    state(source.state),
    [duration(source.lag_seconds), ...[source.lag_events, source.records, source.rejects].map(number)].map(figure),
    time(source.committed_at),
    h("code", source.position ?? "–"),
  ];
  return table("Each source", headings, sources.map((source) => row(source).flat()));
}

/** Each as what it is about, its text, and whether it is a fault. */
function notes({ sources, collections }) {
  return [
    ...sources.flatMap(({ source, message, notices, state }) =>
      [message, ...notices].map((text, at) => [source, text, at === 0 && state === "stalled"]),
    ),
    ...collections.flatMap(({ name, held, outdated, notes }) =>
      [held, outdated, ...notes].map((text, at) => [name, text, at < 2]),
    ),
  ].filter(([, text]) => text);
}

const note = ([name, text, isFault]) => h(isFault ? "p.problem" : "p.note", h("strong", stored(name)), ": ", stored(text));

function changeTable([changes, present]) {
  if (!changes.length) return h("p.note", "None.");
  const row = ({ committed_at: when, collection, diff }, at) => [
    time(when),
    present.includes(collection)
      ? h("a", { href: href("tables", { collection }), "data-key": `change ${changes.length - at}` }, stored(collection))
      : stored(collection),
    h("td.prose", stored(diff.map(schemaChange).join("; "))),
  ];
  return [
    table("Each schema change", ["When", "Collection", "Change"], changes.slice(-SCHEMA_CHANGES_SHOWN).reverse().map(row)),
    changes.length > SCHEMA_CHANGES_SHOWN && h("p.note", `The last ${SCHEMA_CHANGES_SHOWN} of ${number(changes.length)}.`),
  ];
}
