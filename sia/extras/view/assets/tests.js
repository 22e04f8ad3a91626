"use strict";
// A test: its result, a failure's message and output, its source, and what it bit on.

const RESULTS_WORST_FIRST = ["failed", "gone", "skipped", "not run", "passed"];

const leftOut = (excerpt) => excerpt.omitted > 0 && h("small.cut", `${count(excerpt.omitted, "more line")} left out`);
const printed = (title, excerpt) =>
  excerpt?.lines.length > 0 && [h("h3", title), h("pre.output", excerpt.lines.join("\n")), leftOut(excerpt)];
const numbered = (line, text, kind) => h("div.numbered", { "data-kind": kind }, h("i", line), h("span", text));

function sourceOf(source) {
  return [
    h("h3", "Source, as it is now: ", h("code", `${source.path}:${source.line}`)),
    h(
      "div.listing.source",
      source.lines.map((text, at) => numbered(source.line + at, text)),
    ),
    leftOut(source),
  ];
}

/** A `details` that is open while the address lists it under `key`. Its body is built when it is first opened. */
function kept(selector, key, name, summary, body) {
  const inside = h("div.inside");
  const element = h(selector, h("summary", { "data-item": "" }, summary), inside);
  // The address parts its names by commas, which a test's name may have.
  const own = name.replaceAll(",", ";");
  const build = () => element.open && !inside.hasChildNodes() && put(inside, body());
  element.open = addressList(key).includes(own);
  build();
  element.addEventListener("toggle", () => {
    build();
    if (element.isConnected) keepInList(key, own, element.open);
  });
  return element;
}

function testRow(test, bite, key = "test") {
  const named = (each) => (test.cases.length > 1 ? ` of ${each.name}` : "");
  const said = (each) => each.message.split("\n").slice(0, 3).join("\n");
  const summary = [
    badge(test.is_stale ? "stale" : test.result),
    h(
      "div",
      h("code", test.id),
      test.is_stale && h("small", `It ${test.result === "skipped" ? "was " : ""}${test.result} before the last edits.`),
      test.failed_before && h("small", "It failed before this change too."),
      !test.within && h("small", "It is outside the scope."),
      test.cases.slice(0, 1).map((each) => each.message && h("pre.message", said(each))),
      bite?.test === test.id && h("small.bite", "It bit on ", withCode(bite.on)),
    ),
  ];
  return kept("details.test", key, test.id, summary, () => [
    test.cases.map((each, at) => [
      (at > 0 || said(each) !== each.message) &&
        printed(`Message${named(each)}`, { lines: each.message.split("\n") }),
      printed(`Output${named(each)}`, each.output),
    ]),
    test.more_cases > 0 && h("small.cut", `${count(test.more_cases, "more case")} did not pass.`),
    test.source ? sourceOf(test.source) : h("small.cut", "Its source is not shown."),
  ]);
}

/** The worst first, and then the one that bit. */
function testsOf(row, tests) {
  const rank = (test) => 2 * RESULTS_WORST_FIRST.indexOf(test.result) - (row.bite?.test === test.id);
  const own = row.tests.map((name) => tests[name]).toSorted((a, b) => rank(a) - rank(b));
  return own.length ? paged(own, (test) => testRow(test, row.bite), 20) : null;
}

const testNames = (row) =>
  h(
    "span",
    row.tests.length
      ? row.tests.slice(0, 2).map((test) => h("code.clipped", { title: test }, test.split("::").at(-1)))
      : h("span.muted", "no test"),
    row.tests.length > 2 && h("small", `and ${row.tests.length - 2} more`),
  );
