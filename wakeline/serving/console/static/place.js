// A page's state is in its address, so that it can be reloaded, shared and gone back to.

export function currentPlace() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { page, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(page, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `#/${page}?${query}` : `#/${page}`;
}

/** Without a step in the browser's history. It forgets the reach. */
export function keepPlace(page, parameters) {
  history.replaceState(null, "", href(page, parameters));
}

/** How far one has paged is kept for Back and reloading, but is not shared, as cursors expire. */
export const keepReach = (reach) => history.replaceState(reach, "");
export const keptReach = () => history.state;

/** A list that a parameter holds as JSON. An address can be edited, so it may hold anything. */
export function listIn(parameter) {
  try {
    const list = JSON.parse(parameter);
    return Array.isArray(list) ? list.filter((item) => item?.constructor === Object) : [];
  } catch {
    return [];
  }
}

export const asParameter = (list) => (list.length ? JSON.stringify(list) : "");
