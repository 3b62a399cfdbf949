// Elements are built from nodes and strings, never from markup, so stored text stays text.

const HANGUL = /\p{Script=Hangul}/u;

/** `h("a.quiet", { href }, "text")`. Children may be nested in lists, and empty ones are left out. */
export const h = (selector, ...rest) => filled(selector, (tag) => document.createElement(tag), rest);
export const svg = (selector, ...rest) =>
  filled(selector, (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), rest);

function filled(selector, create, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(rest));
  return element;
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;
const nodes = (children) => [children].flat(Infinity).filter(isGiven);

/** Stored text, with its language for the font, and unable to turn the direction of what is around it. */
export function stored(text, highlights = []) {
  const characters = highlights.length ? [...text] : null; // The API counts code points.
  const parts = [];
  let at = 0;
  for (const [start, end] of highlights) {
    parts.push(characters.slice(at, start).join(""), h("mark", characters.slice(start, end).join("")));
    at = end;
  }
  return h("bdi", { lang: HANGUL.test(text) ? "ko" : null }, parts, characters?.slice(at).join("") ?? text);
}

const painted = new WeakMap();

/** Fills a container anew if `data` has changed. What has a `data-key` keeps its focus, its scroll and its being open. */
export function paint(container, data, render) {
  const signature = JSON.stringify(data);
  if (painted.get(container) === signature) return;
  painted.set(container, signature);
  const keyed = () => [...container.querySelectorAll("[data-key]")].map((element) => [element.dataset.key, element]);
  const states = new Map(
    keyed().map(([key, each]) => [key, [each === document.activeElement, each.open, each.scrollLeft, each.scrollTop]]),
  );
  container.replaceChildren(...nodes(render(data)));
  for (const [key, element] of keyed()) {
    const [hadFocus, wasOpen, left, top] = states.get(key) ?? [];
    if (wasOpen) element.open = true;
    if (left || top) element.scrollTo(left, top);
    if (hadFocus) element.focus({ preventScroll: true });
  }
}

export const clear = (...containers) => containers.forEach((container) => paint(container, null, () => null));

/** It scrolls sideways by itself, and so the page need not. */
export function table(label, headings, rows) {
  const head = headings.map((heading) => (heading instanceof Node ? heading : h("th", heading)));
  const body = rows.map((cells) => h("tr", cells.map((cell) => (cell?.tagName === "TD" ? cell : h("td", cell)))));
  const attributes = { role: "region", "aria-label": label, tabindex: 0, "data-key": `table ${label}` };
  return h("div.scroller", attributes, h("table", h("thead", h("tr", head)), h("tbody", body)));
}
