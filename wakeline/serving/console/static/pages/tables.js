// One collection's records, sorted and filtered by the service.

import { collections, post } from "../api.js";
import { asOfPicker, conditions, pageButton } from "../controls.js";
import { clear, h, paint, stored, table } from "../dom.js";
import { freshness, hints, number, recordLink, spelled, value } from "../format.js";
import { live } from "../live.js";
import { asParameter, href, keepPlace, keepReach, keptReach, listIn } from "../place.js";

const PAGE = 50;
const MOST_CHARS = 500_000;
const MOST_COLUMNS = 200;
const NUMERIC = /^(.*int(eger)?\d*|decimal|numeric|float\d*|double|real)\b(?!.*\[\])/;
const UNORDERED = /^(json|bytes|geometry|vector)|\[\]$/;

export function tablesPage(parameters, visit) {
  const where = listIn(parameters.where);
  let order = listIn(parameters.order_by);
  let { as_of: asOf = "", collection } = parameters;
  let [types, counts, next] = [null, [], null];
  let pages = keptReach() ?? [{ cursor: null, start: 0 }];

  const heading = h("h1", "Tables");
  const list = h("nav.collections", { "aria-label": "Collections" });
  const summary = h("span", { role: "status" });
  const sources = h("span.sources");
  const rows = h("div");

  const showList = () => paint(list, [counts, collection, asOf], () => counts.map((each) => entry(...each, collection, asOf)));

  function changed() {
    showList();
    pages = [pages[0]];
    keepPlace("tables", { collection, where: asParameter(where), order_by: asParameter(order), as_of: asOf });
    reading.restart();
  }

  function sortBy(column) {
    const was = order.find((each) => each.column === column);
    order = was?.descending ? [] : [{ column, descending: Boolean(was) }];
    changed();
  }

  function turn(to) {
    keepReach((pages = to));
    scrollTo(0, 0);
    reading.restart();
  }

  function columnHeading(column) {
    const type = types[column] ?? "";
    const sorted = order.find((each) => each.column === column);
    const attributes = { title: type, "aria-sort": sorted && (sorted.descending ? "descending" : "ascending") };
    const button = h("button", { onclick: () => sortBy(column), "data-key": `sort ${column}` }, stored(column));
    return h(NUMERIC.test(type) ? "th.number" : "th", attributes, UNORDERED.test(type) ? stored(column) : button);
  }

  function grid(records) {
    const keys = Object.keys(records[0].key);
    const places = new Map(Object.keys(types).map((name, at) => [name, at]));
    // A row that is older than a column lacks it.
    const present = new Set(records.flatMap((record) => Object.keys(record.values)));
    const columns = [...present].sort((a, b) => (places.get(a) ?? Infinity) - (places.get(b) ?? Infinity));
    const linked = columns.find((column) => keys.includes(column)) ?? columns[0];
    const cell = (record, column) => {
      const shown = value(record.values[column]);
      const content = column === linked ? recordLink(record.id, asOf, shown) : shown;
      const attributes = { title: spelled(record.values[column])?.slice(0, 1000) };
      return h(NUMERIC.test(types[column] ?? "") ? "td.number" : "td", h("div.cell", attributes, content));
    };
    return table(collection, columns.map(columnHeading), records.map((record) => columns.map((name) => cell(record, name))));
  }

  async function read(signal) {
    if (!collection) return false;
    paint(heading, collection, stored);
    types ??= await typesIn(collection, signal);
    const { cursor, start } = pages.at(-1);
    const asked = { collection, where, order_by: order, columns: briefColumns(types), as_of: asOf, cursor };
    let reply;
    try {
      reply = await post("filter", { ...asked, limit: PAGE, max_chars: MOST_CHARS }, signal);
    } catch (error) {
      if (!signal.aborted && error.code !== "unreachable") clear(rows, summary);
      if (!cursor || !["expired_cursor", "invalid_cursor"].includes(error.code)) throw error;
      return turn([pages[0]]);
    }
    const end = start + reply.results.length;
    const span = end ? `${number(start + 1)}–${number(end)} of ${number(reply.total)}` : "No records";
    paint(summary, span + (cursor && !asOf ? ", as they were when you left the first page" : ""), String);
    paint(sources, cursor ? { sources: [] } : reply.freshness, freshness); // A snapshot is not "current".
    next = { cursor: reply.next_cursor, start: end }; // A cursor differs at every call, which is no reason to paint again.
    paint(rows, [reply.results, reply.hints, reply.omitted > 0, order, asOf, start], () => [
      end > 0 && grid(reply.results),
      hints(reply.hints),
      (cursor || next.cursor) &&
        h(
          "p.pager",
          pageButton("Previous", cursor, () => turn(pages.slice(0, -1))),
          pageButton("Next", next.cursor, () => turn([...pages, next])),
        ),
    ]);
    return !asOf && !cursor;
  }

  const reading = live(visit, read);
  const listing = live(visit, async (signal) => {
    const known = await collections(signal);
    const isFirstChoice = !collection;
    collection ||= known[0]?.collection;
    counts = known.map((each) => [each.collection, each.count]);
    showList();
    if (!collection) return paint(summary, "The index has no collections yet.", String);
    if (isFirstChoice) reading.restart();
  }, { every: 10_000 });

  const controls = h("div.controls", conditions(where, () => types ?? {}, changed), asOfPicker(asOf, (time) => ((asOf = time), changed())));
  const problems = [reading.problem, h("div.unless-repeated", listing.problem)];
  return h("section.tables", list, h("div", heading, controls, problems, h("p.summary", summary, sources), rows));
}

/** None for a table that was dropped, though it can be read as of an earlier time. */
async function typesIn(collection, signal) {
  try {
    return (await post("describe", { collections: [collection] }, signal)).results[0]?.columns ?? {};
  } catch (error) {
    if (error.code === "unknown_collection") return {};
    throw error;
  }
}

function entry(name, count, current, asOf) {
  const attributes = { href: href("tables", { collection: name, as_of: asOf }), "aria-current": name === current && "page" };
  return h("a", { ...attributes, "data-key": name }, stored(name), h("small", number(count)));
}

/** A document's text and outline are for its own page. */
function briefColumns(types) {
  const names = Object.keys(types);
  const isDocuments = ["path", "text", "format", "modified"].every((name) => names.includes(name));
  return isDocuments ? names.filter((name) => !["text", "outline"].includes(name)).slice(0, MOST_COLUMNS) : null;
}
