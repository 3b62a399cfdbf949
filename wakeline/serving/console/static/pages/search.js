// Search as you type.

import { collections, post } from "../api.js";
import { asOfPicker, conditions } from "../controls.js";
import { clear, h, paint, stored } from "../dom.js";
import { counted, freshness, hints, number, recordLink } from "../format.js";
import { live } from "../live.js";
import { asParameter, href, keepPlace, keepReach, keptReach, listIn } from "../place.js";

const PAGE = 10;
const MOST = 1000;
const TYPING_MS = 120;
const HALF_TYPED = /(?<=[가-힣]\s*)[ㄱ-ㅣ]+$/; // The first letter of a Korean syllable.

export function searchPage(parameters, visit) {
  const where = listIn(parameters.where);
  let { as_of: asOf = "", collection = "" } = parameters;
  let known = [];
  let limit = keptReach() ?? PAGE;

  const query = h("input", {
    id: "query", type: "search", value: parameters.q, autocomplete: "off", maxlength: 4000,
    placeholder: "Search in Korean or English", "aria-label": "Search", oninput: () => changed(TYPING_MS),
  });
  const picker = h("select", { onchange: () => ((collection = picker.value), changed()) });
  const summary = h("span", { role: "status" });
  const sources = h("span.sources");
  const results = h("div");

  function changed(delay = 0) {
    limit = PAGE;
    keepPlace("search", { q: query.value, collection, where: asParameter(where), as_of: asOf });
    searching.restart(delay);
  }

  function showMore() {
    keepReach((limit = Math.min(MOST, 2 * limit)));
    searching.restart();
  }

  function offerCollections() {
    const names = [...new Set(["", ...known.map((each) => each.collection), collection])];
    paint(picker, names, () => names.map((value) => h("option", { value, selected: value === collection }, value || "all")));
  }

  async function search(signal) {
    const text = query.value.replace(HALF_TYPED, "").trim();
    if (!text) {
      paint(summary, where.length, (count) => count > 0 && "Type a query, or filter a collection under Tables.");
      clear(sources);
      paint(results, known.map(({ collection, count }) => ({ collection, count })), overview);
      return false;
    }
    const asked = { query: text, collections: collection && [collection], where, as_of: asOf, limit, highlight: true };
    let reply;
    try {
      reply = await orBySubstring(asked, signal);
    } catch (error) {
      if (!signal.aborted && error.code !== "unreachable") clear(results, summary);
      throw error;
    }
    const total = reply.results.length + reply.omitted;
    const found = `${reply.omitted && !reply.omitted_is_exact ? "At least " : ""}${counted(total, "result")}`;
    paint(summary, [found, reply.isBySubstring], () => [found, reply.isBySubstring && " with this as part of a word"]);
    paint(sources, reply.freshness, freshness);
    paint(results, [reply.results, reply.hints, asOf], () => [
      h("ol.results", reply.results.map((each) => result(each, asOf))),
      hints(reply.hints),
      reply.omitted > 0 && limit < MOST && h("button", { onclick: showMore, "data-key": "more" }, "Show more"),
    ]);
    return !asOf;
  }

  const searching = live(visit, search, { every: 2000 });
  const listing = live(visit, async (signal) => {
    known = await collections(signal);
    offerCollections();
    if (!query.value.trim()) searching.restart();
  }, { every: 10_000 });
  const chosen = () => known.filter((each) => !collection || each.collection === collection);
  const types = () => Object.assign({}, ...chosen().map((each) => each.columns));

  offerCollections();
  return h(
    "section.search",
    { onkeydown: (event) => moveFocus(event, query, results) },
    h("h1.unseen", "Search"),
    query,
    h(
      "div.controls",
      h("label", "In", picker),
      asOfPicker(asOf, (time) => ((asOf = time), changed())),
      conditions(where, types, changed),
    ),
    searching.problem,
    h("div.unless-repeated", listing.problem),
    h("p.summary", summary, sources),
    results,
  );
}

/** A word that is still being typed is in no record yet. */
async function orBySubstring(asked, signal) {
  const reply = await post("search", asked, signal);
  const word = asked.query.toLowerCase();
  const holdsIt = ({ title, snippet }) => /\s/.test(word) || `${title} ${snippet}`.toLowerCase().includes(word);
  if (reply.results.some((each) => each.why.literal || (each.why.text && holdsIt(each)))) return reply;
  const parts = await post("search", { ...asked, match: "substring" }, signal);
  return parts.results.length ? { ...parts, hints: parts.hints.filter((hint) => !reply.hints.includes(hint)), isBySubstring: true } : reply;
}

function moveFocus(event, query, results) {
  const stops = [query, ...results.querySelectorAll("h2 a")];
  const at = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1, Escape: -at || null, Enter: at === 0 ? 1 : null }[event.key];
  if (at < 0 || !step || event.isComposing) return;
  event.preventDefault();
  stops[at + step]?.focus();
}

function overview(known) {
  const card = ({ collection, count }) =>
    h("li", h("a.card", { href: href("tables", { collection }), "data-key": collection }, stored(collection), h("b", number(count))));
  return h("ul.overview", { "aria-label": "Collections" }, known.map(card));
}

function result(found, asOf) {
  return h(
    "li.card",
    h("h2", recordLink(found.id, asOf, stored(found.title || found.id, found.title_highlights))),
    h("p.id", stored(found.id)),
    found.outdated && h("p.problem", `Outdated. ${found.outdated}`),
    [found, ...found.more].map((excerpt) => passage(withoutOpening(excerpt, excerpt.headings.at(-1) ?? found.title))),
    !found.why.text && found.why.link && h("p.place", "Linked to ", stored(found.why.link.origin)),
    breakdown(found, asOf),
  );
}

/** A passage may begin with its title or heading, which is shown already. */
function withoutOpening(excerpt, opening) {
  if (!`${excerpt.snippet}\n`.startsWith(`${opening}\n`)) return excerpt;
  const snippet = excerpt.snippet.slice(opening.length).trimStart();
  const cut = [...excerpt.snippet].length - [...snippet].length;
  const highlights = excerpt.highlights?.filter(([, end]) => end > cut).map((span) => span.map((at) => Math.max(0, at - cut)));
  return { ...excerpt, snippet, highlights };
}

function passage({ snippet, highlights, headings, page, slide }) {
  const place = [headings.join(" › "), page && `page ${page}`, slide && `slide ${slide}`].filter(Boolean).join(", ");
  return (snippet || place) && h("p.passage", place && h("span.place", stored(place)), stored(snippet, highlights));
}

function breakdown({ id, score, why }, asOf) {
  const figure = (value) => value?.toFixed(2);
  const parts = [
    ["Words (BM25)", figure(why.text)],
    ["Meaning (cosine)", why.vector_pending ? "its vector is pending" : figure(why.vector)],
    ["As written", why.literal && "it holds the phrase or identifier"],
    ["Added by links", figure(why.links)],
    ["Linked from", why.link && [recordLink(why.link.origin, asOf, stored(why.link.origin)), " by ", stored(why.link.via)]],
    ["Recency", figure(why.recency)],
    ["Votes", why.votes && `× ${why.votes.toFixed(3)}`],
    ["Reranker", figure(why.reranker)],
  ];
  return h(
    "details.why",
    { "data-key": `why ${id}` },
    h("summary", { "data-key": `score ${id}` }, h("meter", { value: score, "aria-hidden": "true" }), `Score ${figure(score)}`),
    h("dl", parts.filter(([, value]) => value).map(([name, value]) => h("div", h("dt", name), h("dd", value)))),
  );
}
