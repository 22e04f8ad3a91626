"use strict";
// Rules, and whether mistakes are becoming rarer.

const HOUR = 3_600_000;
const PERIODS = [
  ["hour", HOUR],
  ["day", 24 * HOUR],
  ["week", 168 * HOUR],
  ["30 days", 720 * HOUR],
  ["year", 8760 * HOUR],
];
const percent = (share) => `${Math.round(share * 100)}%`;

/** Outcomes and new rules in the shortest period of which 32 cover them all. */
function periodsOf(data) {
  const outcomes = data.events.map(([at, deviated]) => [Date.parse(at), deviated ? "deviations" : "passes"]);
  const learned = data.rules.map((rule) => [Date.parse(rule.introduced_at), "rules"]);
  const all = [...outcomes, ...learned].filter(([time]) => !Number.isNaN(time)).sort((a, b) => a[0] - b[0]);
  if (!all.length) return { periods: [] };
  const [first, last] = [all[0][0], all.at(-1)[0]];
  const [unit, length] = PERIODS.find(([, each]) => last - first < 32 * each) ?? PERIODS.at(-1);
  const place = (time) => Math.floor((time - first) / length);
  const periods = Array.from({ length: place(last) + 1 }, (_, at) => ({
    start: first + at * length,
    passes: 0,
    deviations: 0,
    rules: 0,
  }));
  for (const [time, kind] of all) periods[place(time)][kind] += 1;
  return { unit, periods };
}

function convergenceChart(data) {
  const { unit, periods } = periodsOf(data);
  if (!data.events.length || !unit)
    return empty(
      "No outcomes yet",
      h("code", "sia record"),
      " and ",
      h("code", "sia rule learn"),
      " add them.",
    );
  const [left, top, width, height] = [34, 26, 720, 170];
  const most = 2 * Math.ceil(Math.max(1, ...periods.map((each) => each.passes + each.deviations)) / 2);
  const slot = width / Math.max(periods.length, 6);
  const y = (value) => top + height * (1 - value / most);
  const label = unit === "hour" ? moment : day;
  const column = (each, at) => {
    const middle = left + slot * (at + 0.5);
    const block = (kind, from, to) =>
      svg("rect", {
        class: kind,
        x: middle - slot * 0.3,
        width: slot * 0.6,
        y: y(to),
        height: y(from) - y(to),
        rx: 2,
      });
    const total = each.deviations + each.passes;
    return svg(
      "g",
      {},
      svg(
        "title",
        {},
        `From ${label(each.start)}: ${each.deviations} of ${total} deviated; ${count(each.rules, "new rule")}`,
      ),
      block("passes", each.deviations, total),
      block("deviations", 0, each.deviations),
      each.rules > 0 &&
        svg(
          "text",
          { class: "learned", x: middle, y: y(total) - 8 },
          each.rules > 1 ? `◆ ${each.rules}` : "◆",
        ),
      at % Math.ceil((unit === "hour" ? 150 : 70) / slot) === 0 &&
        svg("text", { x: middle, y: top + height + 18 }, label(each.start)),
    );
  };
  const rule = (value) => [
    svg("line", { x1: left, x2: left + width, y1: y(value), y2: y(value) }),
    svg("text", { x: 14, y: y(value) + 4 }, value),
  ];
  const key = (kind, text) => h("span", h(`i.key.${kind}`), text);
  return [
    svg(
      "svg",
      {
        class: "chart",
        viewBox: "0 0 760 222",
        role: "img",
        "aria-label": `Passes and deviations per ${unit}`,
      },
      [0, most / 2, most].map(rule),
      periods.map(column),
    ),
    h(
      "p.legend",
      key("deviations", "deviations"),
      key("passes", "passes"),
      key("learned", "rule learned"),
      h("span", `per ${unit}`),
    ),
  ];
}

const standingOf = (rule) =>
  rule.status === "retired"
    ? "retired"
    : !rule.outcome
      ? "untracked"
      : rule.outcome.came_back
        ? "came back"
        : "held";
const enforcementOf = (rule) => (rule.enforced ? "enforced" : "only shown");

const ruleRow = (rule) =>
  expandable(
    toneOf(standingOf(rule)),
    [
      h("span", badge(standingOf(rule))),
      h(
        "span",
        rule.text,
        rule.outcome?.came_back && h("small.reason", `Came back ${count(rule.outcome.recurrences, "time")}`),
      ),
      h("code.clipped", rule.scope),
      h("span", tag(enforcementOf(rule)), rule.outcome?.fired > 0 && tag(`fired ${rule.outcome.fired}×`)),
    ],
    facts([
      ["Id", h("code", rule.id)],
      ["In these words", rule.evidence],
      ["Check", rule.check && h("code", `${rule.check.kind} ${rule.check.value ?? ""}`)],
      ["Kind of mistake", `${rule.error_class}, ${rule.severity} severity`],
      ["From", [rule.origin, rule.introduced_at && `, ${moment(rule.introduced_at)}`]],
      ["Retired", rule.retirement_reason],
    ]),
  );

async function rulesView() {
  const data = await part("rules");
  const rules = ["came back", "held", "untracked", "retired"].flatMap((word) =>
    data.rules.filter((rule) => standingOf(rule) === word),
  );
  const active = rules.filter((rule) => rule.status === "active");
  const body = h("div");
  const filter = filters(
    tally([...rules.map(standingOf), ...rules.map(enforcementOf)]),
    () => search(searched()),
    (word) => TONES.has(word) && sign(word),
  );

  function search(words) {
    const shown = rules.filter(
      (rule) =>
        filter.allows(standingOf(rule), enforcementOf(rule)) &&
        matches(words, rule.id, rule.text, rule.scope, rule.error_class, rule.evidence),
    );
    put(
      body,
      shown.length
        ? paged(shown, ruleRow)
        : empty(
            rules.length ? "No rule matches" : "No rules yet",
            h("code", "sia rule learn"),
            " turns a correction into one.",
          ),
    );
  }

  const tile = (value, text) => h("div.card.tile", h("b", value), h("span.muted", text));
  const classLine = ([name, each]) =>
    h(
      "div.share",
      h("span", name),
      h(
        "span",
        h("span.muted", each.since_rule === null ? "no rule · " : `${each.since_rule} since its rule · `),
        h("b", each.deviations),
      ),
      h("progress", { max: data.deviations, value: each.deviations, "aria-label": name }),
    );
  const classes = Object.entries(data.by_error_class).sort((a, b) => b[1].deviations - a[1].deviations);
  const element = h(
    "div.stack",
    heading(
      "Rules and convergence",
      "Whether each correction stuck, and whether mistakes are becoming rarer.",
    ),
    h(
      "div.columns.tiles",
      tile(active.length, "active rules"),
      tile(active.filter((rule) => rule.enforced).length, "enforced by a check"),
      tile(active.filter((rule) => rule.outcome?.came_back).length, "whose mistake came back"),
      tile(
        data.total_proposals ? percent(data.overall_deviation_rate) : "–",
        `of ${count(data.total_proposals, "outcome")} deviated`,
      ),
    ),
    h(
      "div.split",
      card("Outcomes over time", convergenceChart(data)),
      card(
        "Kinds of mistake",
        classes.length ? paged(classes, classLine, 5) : h("p.muted", "None is recorded."),
      ),
    ),
    h(
      "section.card.table.rules",
      h("div.bar", h("h2", "Rules"), filter.element),
      h(
        "div.cells.titles",
        ["Since learned", "Rule", "Scope", "Check"].map((title) => h("span", title)),
      ),
      body,
    ),
  );
  return { element, search };
}
