"use strict";
// The living requirements by area, each with its tests and its history.

const ENDED = ["superseded", "dropped"];

function historyOf(row, known) {
  const other = (id) =>
    known.has(id) ? h("a", { href: `#requirements?${new URLSearchParams({ open: id })}` }, id) : id;
  const step = (event) =>
    h(
      "li",
      h("time", { datetime: event.at }, moment(event.at)),
      h("strong", event.what, event.other && [" ", other(event.other)]),
      event.text && h("p.muted", withCode(event.text)),
    );
  return h("ol.history", row.history.map(step));
}

async function livingView(project) {
  const { requirements, tests, outside } = await part("living");
  const beyond = outside > 0 && `${count(outside, "more requirement")} outside ${project.scope}.`;
  if (!requirements.length) {
    const hint = ["When a change finishes, its requirements are kept here, with the tests that hold them. Run "];
    return { element: empty("No living requirement yet", beyond || [hint, command("sia change start NAME")]) };
  }
  const order = [...WORST_FIRST, ...ENDED];
  const rows = requirements.toSorted((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
  const known = new Set(rows.map((row) => row.id));
  const isStanding = (row) => !ENDED.includes(row.status);
  const listed = new Set(project.changes.map((change) => change.id));
  const filter = keptFilters(tally(rows.map((row) => row.status)), () => search(searched()));
  const body = h("div.stack");

  const livingRow = (row) =>
    keptRow(
      toneOf(row.status),
      [
        h("span", badge(row.status)),
        h(
          isStanding(row) ? "span.wording" : "span.wording.muted",
          h("code.id", row.id),
          " ",
          withCode(row.text),
          row.status !== "proven" && row.reason && h("small.reason", row.reason),
          row.pending && h("small", `Pending: ${row.pending}`),
        ),
        h("span.muted", `since ${day(row.since)}`),
        isStanding(row) && testNames(row),
      ],
      facts([
        ["Tests", testsOf(row, tests)],
        ["Code", row.files.length ? row.files.map((path) => h("div", h("code", path))) : null],
        ["Change", listed.has(row.change_id) ? h("a", { href: `#change/${row.change_id}` }, row.change) : row.change],
        ["History", historyOf(row, known)],
      ]),
      row.id,
    );

  function areaCard([area, own]) {
    // A link may lead to a row beyond the first hundred.
    const last = own.findLastIndex((row) => addressList("open").includes(row.id));
    return h(
      "section.card.table.area",
      h("div.bar", h("h2", area, h("b", own.filter(isStanding).length))),
      paged(own, livingRow, Math.max(100, last + 1)),
    );
  }

  function search(words) {
    const shown = rows.filter(
      (row) => filter.allows(row.status) && matches(words, row.id, row.text, row.area, row.status, row.tests),
    );
    const areas = [...Map.groupBy(shown, (row) => row.area)].toSorted(([a], [b]) => a.localeCompare(b));
    const last = areas.findLastIndex(([, own]) => own.some((row) => addressList("open").includes(row.id)));
    put(body, areas.length ? paged(areas, areaCard, Math.max(30, last + 1)) : empty("No requirement matches"));
  }

  const standing = count(rows.filter(isStanding).length, "requirement");
  const title = heading("Living requirements", `What the project must do today: ${standing}. `, beyond);
  return { element: h("div.stack", h("div.bar", title, filter.element), body), search };
}
