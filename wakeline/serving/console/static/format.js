// How values, times and states are shown.

import { h, stored } from "./dom.js";
import { href } from "./place.js";

const TITLE_COLUMNS = [/^(name|이름)$/i, /^(first|last)_?name$/i, /^(title|제목)$/i, /(title|name|subject|명)$/i, /^(text|path)$/];
const LONGEST_TITLE = 90;
const STATES = {
  current: "All that the source holds is searchable.",
  behind: "It is being read.",
  stalled: "It cannot be reached, or has stopped.",
  unknown: "No running process follows it.",
};

export const number = (value) => value?.toLocaleString("en", { maximumSignificantDigits: 15 }) ?? "–";
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const spelled = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export function duration(seconds) {
  if (seconds === null) return "–";
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${+(seconds / size).toFixed(seconds < 10 ? 2 : 0)} ${unit}`;
}

/** `2024-03-01T09:30:00` in the browser's zone. */
export function localTime(iso) {
  const moment = new Date(iso);
  return isNaN(moment) ? "" : new Date(moment - 60_000 * moment.getTimezoneOffset()).toISOString().slice(0, 19);
}

export const time = (iso) => (iso ? h("time", { datetime: iso, title: iso }, localTime(iso).replace("T", " ")) : "–");

/** NULL and the empty string each look unlike any text. */
export function value(given) {
  if (given === null || given === undefined || given === "") return h("span.null", given === "" ? "empty" : "null");
  return stored(spelled(given));
}

/** The name of a record that came without a title. */
export function titleOf({ id, values }) {
  const texts = Object.entries(values ?? {}).filter(([, cell]) => cell && typeof cell === "string");
  const named = TITLE_COLUMNS.map((form) => texts.filter(([column]) => form.test(column))).find((found) => found.length);
  const characters = [...(named?.slice(0, 2).map(([, text]) => text).join(" ") ?? id)];
  return characters.slice(0, LONGEST_TITLE).join("") + (characters.length > LONGEST_TITLE ? "…" : "");
}

export const recordLink = (id, asOf, ...content) =>
  h("a", { href: href("record", { id, as_of: asOf }), "data-key": `link ${id}` }, content);

export const state = (name) => h("span.state", { "data-state": name, title: STATES[name] }, name);

export function freshness({ sources }) {
  return sources.map((source) =>
    h(
      "span.source",
      stored(source.source),
      state(source.state),
      source.state === "behind" && source.lag_seconds !== null && `by ${duration(source.lag_seconds)}`,
      source.pending_vectors > 0 && "vectors pending",
      source.rejects > 0 && h("span.rejected", { title: "Some records are missing or old. Status lists them for an admin." }, "has rejects"),
      source.state === "stalled" && source.message && stored(source.message),
    ),
  );
}

export const hints = (texts) => texts.map(forPeople).map((text) => text && h("p.note", stored(text)));

/** Without the sentence that offers an agent its next call. */
export function forPeople(hint) {
  const at = hint.search(/\b(describe|search|get|filter|aggregate|related|history) \{["}]/);
  return at < 0 ? hint : hint.slice(0, hint.lastIndexOf(". ", at) + 1);
}

export function schemaChange(change) {
  const ends = ["from", "to"].filter((end) => end in change).map((end) => `${end} ${spelled(change[end])}`);
  return [change.change.replaceAll("_", " "), change.column, change.type, ...ends].filter(Boolean).join(" ");
}
