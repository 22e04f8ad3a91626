"use strict";
// The place on the page, kept in the address as `#view/argument?key=value`, for reload, Back and sharing.
//
// A view reads its place with `get` as it is built, and writes it with `set`, which builds nothing anew.

const address = {
  read() {
    const [, view, argument, query] = location.hash.match(/^#?([^/?]*)\/?([^?]*)\??(.*)$/);
    return { view, argument: argument || undefined, values: new URLSearchParams(query) };
  },

  /** A string, or null. */
  get: (key) => address.read().values.get(key),

  /** A value that is null or empty removes its key. With `replace`, Back does not stop at the place left. */
  set(changes, { replace = false } = {}) {
    const { view, argument, values } = address.read();
    const before = `${values}`;
    for (const [key, value] of Object.entries(changes)) {
      if (value === null || value === undefined || value === "") values.delete(key);
      else values.set(key, value);
    }
    if (`${values}` === before) return;
    const query = `${values}`.replaceAll("%2F", "/").replaceAll("%2C", ",");
    const next = `#${view || "change"}${argument ? `/${argument}` : ""}${query && `?${query}`}`;
    history[replace ? "replaceState" : "pushState"](null, "", next);
  },
};

const addressList = (key) => address.get(key)?.split(",") ?? [];

function keepInList(key, name, isIn) {
  const others = addressList(key).filter((each) => each !== name);
  address.set({ [key]: [...others, ...(isIn ? [name] : [])].join(",") }, { replace: true });
}

/** `filters` whose choice is kept in the address. */
function keptFilters(counts, onChange, mark, key = "filter") {
  let isRestored = false;
  const filter = filters(counts, () => isRestored && onChange(), mark);
  [...counts.keys()].forEach((name, at) => {
    const button = filter.element.children[at];
    if (addressList(key).includes(name)) button.click();
    button.addEventListener("click", () => keepInList(key, name, button.ariaPressed === "true"));
  });
  isRestored = true;
  return filter;
}

/** An `expandable` row that is open while the address names it. */
function keptRow(tone, cells, detail, name) {
  const row = expandable(tone, cells, detail);
  row.open = addressList("open").includes(name);
  row.addEventListener("toggle", () => row.isConnected && keepInList("open", name, row.open));
  return row;
}

function withCode(text) {
  return text
    .split(/(?<!`)(`+)(?!`)([^]+?)(?<!`)\1(?!`)/)
    .map((each, at) => [each, null, h("code", each)][at % 3]);
}
