// A line for each source over the last minutes.

import { h, stored, svg } from "./dom.js";

export const SPAN_MS = 120_000;
const GAP_MS = 12_000;
const COLOURS = 6;
const [WIDTH, HEIGHT] = [600, 100];

/** `series` has a `name` and `points` of [milliseconds, value or null]. `format` words a value. */
export function plot(title, series, now, format) {
  const top = roundedUp(Math.max(1, ...series.flatMap(({ points }) => points.map(([, value]) => value))));
  const lines = series.map(({ points }, at) => svg(`path.series-${at % COLOURS}`, { d: path(points, now, top) }));
  const legend = series.map(({ name, points }, at) =>
    h(`li.series-${at % COLOURS}`, stored(name), h("b", format(points.at(-1)?.[1] ?? null))),
  );
  const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img" };
  return h(
    "figure.card.plot",
    h("figcaption", title),
    h("div.axis", format(top)),
    svg("svg", { ...attributes, "aria-label": `${title}, over the last two minutes` }, lines),
    h("div.axis", h("span", "2 min ago"), h("span", "now")),
    h("ul.legend", legend),
  );
}

/** It breaks where nothing was measured. */
function path(points, now, top) {
  let last = -Infinity;
  const steps = points.map(([at, value]) => {
    const command = at - last > GAP_MS ? "M" : "L";
    last = value === null ? -Infinity : at;
    const [x, y] = [WIDTH * (1 - (now - at) / SPAN_MS), HEIGHT * (1 - value / top)];
    return value === null ? "" : `${command}${x.toFixed(1)} ${y.toFixed(1)}h0`;
  });
  return steps.join("");
}

function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((step) => step * power >= value);
}
