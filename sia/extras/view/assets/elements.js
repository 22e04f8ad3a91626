"use strict";
// Building the page. A string only ever becomes a text node or the value of an attribute.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  return put(element, ...children);
}

/** Replace an element's children. Lists are flattened, and what is empty or false is left out. */
function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((each) => each || each === 0));
  return element;
}

/** `h("p.muted", {title: "…"}, "text")`. The attributes may be left out. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const TONES = new Map(
  Object.entries({
    good: ["proven", "passed", "done", "reviewed", "finished", "fresh", "held"],
    bad: ["failing", "hollow", "failed", "timeout", "error", "rotten", "came back", "gone"],
    warn: ["stale", "waived", "expired", "warning"],
  }).flatMap(([tone, words]) => words.map((word) => [word, tone])),
);
// Each tone has a sign too, so that nothing rests on colour alone.
const SIGNS = { good: "✓", bad: "✕", warn: "!", plain: "○" };

const toneOf = (word) => TONES.get(word) ?? "plain";
const sign = (word) =>
  h("span.sign", { "data-tone": toneOf(word), "aria-hidden": true }, SIGNS[toneOf(word)]);
const badge = (word) => h("span.badge", { "data-tone": toneOf(word) }, sign(word), word);
const tag = (text) => h("span.tag", text);
const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const matches = (words, ...texts) => {
  const all = words.length ? texts.flat().join(" ").toLowerCase() : "";
  return words.every((word) => all.includes(word));
};

function dateFormat(options) {
  let format;
  return (time) => {
    format ??= new Intl.DateTimeFormat(undefined, options);
    return Number.isNaN(+new Date(time)) ? String(time) : format.format(new Date(time));
  };
}
const day = dateFormat({ month: "short", day: "numeric" });
const moment = dateFormat({ dateStyle: "medium", timeStyle: "short" });

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

const card = (title, ...children) => h("section.card", title && h("h2", title), children);
const empty = (title, ...hint) => h("div.empty", h("strong", title), h("p", hint));
const heading = (title, ...below) => h("div.heading", h("h1", title), h("p.muted", below));
const facts = (pairs) =>
  h(
    "dl",
    pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

/** Toggles for the entries of `counts`. With none pressed, `allows` lets everything through. */
function filters(counts, onChange, mark = sign) {
  const chosen = new Set();
  const toggle = (name) => (event) => {
    if (!chosen.delete(name)) chosen.add(name);
    event.currentTarget.setAttribute("aria-pressed", chosen.has(name));
    onChange();
  };
  const buttons = [...counts].map(([name, total]) =>
    h(
      "button.filter",
      { "aria-pressed": false, onclick: toggle(name) },
      mark(name),
      name,
      h("b", number(total)),
    ),
  );
  return {
    element: h("div.filters", { role: "group", "aria-label": "Filters" }, buttons),
    allows: (...names) => !chosen.size || names.some((name) => chosen.has(name)),
  };
}

/** The first `step` items, and a button for as many more. */
function paged(items, render, step = 100) {
  const more = (event) => {
    const next = paged(items.slice(step), render, step);
    event.currentTarget.replaceWith(...next);
    (next[0].querySelector("summary") ?? next[0]).focus();
  };
  const rest = items.length - step;
  return [
    ...items.slice(0, step).map(render),
    ...(rest > 0 ? [h("button.more", { "data-item": "", onclick: more }, `${number(rest)} more`)] : []),
  ];
}

/** A row of a table that opens to show more. */
const expandable = (tone, cells, detail) =>
  h(
    "details.row",
    { "data-tone": tone },
    h("summary.cells", { "data-item": "" }, cells),
    h("div.detail", detail),
  );
