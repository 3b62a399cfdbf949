// One record: its values, what is linked to it, and its versions.

import { post } from "../api.js";
import { asOfPicker } from "../controls.js";
import { diff } from "../diff.js";
import { h, paint, stored } from "../dom.js";
import { counted, freshness, hints, number, recordLink, spelled, time, titleOf, value } from "../format.js";
import { live } from "../live.js";
import { href, keepPlace } from "../place.js";

const MOST = 1000;
const MOST_CHARS = 50_000_000;
const DIRECTIONS = { out: "refers to", in: "referred to by", through: "linked with" };
const OPS = { insert: "Inserted", update: "Updated", delete: "Deleted" };

export function recordPage(parameters, visit) {
  const { id } = parameters;
  if (!id) return h("p.problem", "This address names no record. Find one under Search or Tables.");
  let { as_of: asOf = "" } = parameters;
  let [chars, versionLimit] = [50_000, 20];
  const linkLimits = new Map();

  const heading = h("h1", stored(id));
  const trail = h("p.id");
  const sources = h("span.sources");
  const [values, links, timeline] = [h("div"), h("div"), h("div")];
  const more = (label, key, widen, part) =>
    h("button", { onclick: () => (widen(), part.restart()), "data-key": `more ${key}` }, label);

  const reading = live(visit, async (signal) => {
    const reply = await post("get", { id, as_of: asOf, max_chars: chars }, signal).catch(noneIfGone);
    const [record] = reply.results;
    const isCut = reply.cut.length > 0 || Boolean(record?.part);
    const title = record ? titleOf(record) : id;
    document.title = `${title} · wakeline`;
    paint(heading, title, stored);
    paint(trail, [record?.id, asOf], () => record && [stored(record.id), " in ", collectionLink(record.collection, asOf)]);
    paint(sources, reply.freshness, freshness);
    paint(values, [record, reply.hints, asOf], () => [
      record ? fields(record.values) : h("p.problem", `There is no such record ${asOf ? "at that time" : "now"}.`),
      isCut ? more("Show more of it", "text", () => (chars = Math.min(MOST_CHARS, 8 * chars)), reading) : hints(reply.hints),
    ]);
    return !asOf;
  });

  const linking = live(visit, async (signal) => {
    const related = (rest) => post("related", { id, as_of: asOf, max_chars: 200_000, ...rest }, signal);
    const { links: kinds } = await related({ limit: 1 }).catch(noneIfGone);
    const groups = [];
    for (const link of kinds.filter(({ count }) => count)) {
      const key = JSON.stringify([link.via, link.direction, link.collection]);
      const limit = linkLimits.get(key) ?? 5;
      const direction = link.direction === "out" ? "out" : "in";
      const { results } = await related({ via: link.bounded ? null : link.via, direction, collections: [link.collection], limit });
      groups.push({ ...link, key, limit, records: results.map((record) => [record.id, titleOf(record)]) });
    }
    paint(links, [groups, asOf], () => (groups.length ? groups.map(linkGroup) : h("p.note", "Nothing is linked to it.")));
    return !asOf;
  }, { every: 3000 });

  function linkGroup({ via, direction, collection, count, bounded, key, limit, records }) {
    const widen = () => linkLimits.set(key, Math.min(MOST, 5 * limit));
    return h(
      "section.card",
      h("h3", `${DIRECTIONS[direction]} `, stored(collection), h("small", `${number(count)}${bounded ? "+" : ""}`)),
      h("p.id", "by ", stored(via)),
      h("ul.linked", records.map(([target, title]) => h("li", recordLink(target, asOf, stored(title))))),
      count > limit && limit < MOST && more("Show more", key, widen, linking),
    );
  }

  const listing = live(visit, async (signal) => {
    const reply = await post("history", { id, limit: versionLimit, max_chars: 20_000 * versionLimit }, signal);
    const widen = () => (versionLimit = Math.min(MOST, 5 * versionLimit));
    paint(timeline, [reply.results, reply.total, asOf], () => [
      h("p.summary", counted(reply.total, "version")),
      h("ol.timeline", reply.results.map((each, at) => version(each, reply.total - at, asOf))),
      reply.cut.length > 0 && h("p.note", "Long values are shortened here."),
      reply.omitted > 0 && versionLimit < MOST && more("Show older versions", "versions", widen, listing),
    ]);
  });

  function travel(moment) {
    keepPlace("record", { id, as_of: (asOf = moment) });
    for (const part of [reading, linking, listing]) part.restart();
  }

  const part = (name, ...content) => h(`section.${name.toLowerCase()}`, { "aria-label": name }, h("h2", name), content);
  return h(
    "article.record",
    h("header", heading, trail, h("div.controls", asOfPicker(asOf, travel), sources), reading.problem),
    h("div", part("Values", values), part("Versions", h("div.unless-repeated", listing.problem), timeline)),
    part("Links", h("div.unless-repeated", linking.problem), links),
  );
}

function noneIfGone(error) {
  if (!["unknown_record", "unknown_collection"].includes(error.code)) throw error;
  return { results: [], links: [], cut: [], hints: [], freshness: { sources: [] } };
}

const collectionLink = (collection, asOf) => h("a", { href: href("tables", { collection, as_of: asOf }) }, stored(collection));

function fields(values) {
  const shown = ([name, cell]) =>
    cell && typeof cell === "object" && spelled(cell).length > 80
      ? h("details", { "data-key": `json ${name}` }, h("summary", "JSON"), h("pre", stored(JSON.stringify(cell, null, 2))))
      : h("div.text", { "data-key": `text ${name}` }, value(cell));
  return h("dl.card.fields", Object.entries(values).map((field) => [h("dt", stored(field[0])), h("dd", shown(field))]));
}

function version(found, place, asOf) {
  const moment = found.committed_at ?? found.logged_at;
  const origin = [found.cause, found.position, found.transaction && `transaction ${found.transaction}`].filter(Boolean);
  const moved = (label, id) => id && h("p", label, recordLink(id, "", stored(id)));
  const changes = Object.entries(found.changes ?? {}).map(([name, each]) => [h("dt", stored(name)), h("dd", change(each))]);
  return h(
    "li",
    { "data-op": found.op, "aria-current": moment === asOf && "true" },
    h("h3", OPS[found.op], " ", h("a", { href: href("record", { id: found.id, as_of: moment }), "data-key": `at ${place}` }, time(moment))),
    h("p.id", stored(origin.join(" · "))),
    moved("Moved from ", found.moved_from),
    moved("Moved to ", found.moved_to),
    changes.length > 0 && h("dl.card.fields", changes),
    found.values &&
      h("details", { "data-key": `values ${place}` }, h("summary", { "data-key": `open ${place}` }, "Values"), fields(found.values)),
  );
}

function change({ from, to, stretches }) {
  if (stretches) return stretches.map((each) => h("p.text", "…", diff(each.from, each.to), "…"));
  const isProse = [from, to].every((each) => typeof each === "string" && /\s/.test(each));
  return h("div.text", isProse ? diff(from, to) : [h("del", value(from)), " → ", h("ins", value(to))]);
}
