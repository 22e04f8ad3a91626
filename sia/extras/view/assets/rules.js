"use strict";
// Rules, and whether mistakes are becoming rarer.

const HOUR = 3_600_000;
const MOST_PERIODS = 92;
const dayAt = (date, days) => new Date(date.getFullYear(), date.getMonth(), date.getDate() + days);
const wholeDay = dateFormat({ dateStyle: "full" });
const month = dateFormat({ year: "numeric", month: "short" });
// Each gives the start of the period `later` ones after a date's, by the reader's own clock and calendar.
const PERIODS = {
  hour: {
    start: (date, later) => new Date(+date + later * HOUR - (date.getMinutes() * 60_000 + (date % 60_000))),
    label: dateFormat({ month: "short", day: "numeric", hour: "numeric" }),
  },
  day: { start: dayAt, label: day },
  week: { start: (date, later) => dayAt(date, 7 * later - ((date.getDay() + 6) % 7)), label: day },
  month: { start: (date, later) => new Date(date.getFullYear(), date.getMonth() + later), label: month },
  year: {
    start: (date, later) => new Date(date.getFullYear() + later, 0),
    label: dateFormat({ year: "numeric" }),
  },
};
const percent = (share) => `${Math.round(share * 100)}%`;

/** Outcomes and new rules in the shortest period of which few enough cover them all. */
function periodsOf(data) {
  const outcomes = data.events.map(([at, deviated]) => [Date.parse(at), deviated ? "deviations" : "passes"]);
  const learned = data.rules.map((rule) => [Date.parse(rule.introduced_at), "rules"]);
  const all = [...outcomes, ...learned].filter(([time]) => !Number.isNaN(time)).sort((a, b) => a[0] - b[0]);
  if (!all.length) return { periods: [] };
  const [first, last] = [new Date(all[0][0]), new Date(all.at(-1)[0])];
  const covers = (name) =>
    last < (name === "hour" ? dayAt(first, 1) : PERIODS[name].start(first, MOST_PERIODS));
  const unit = Object.keys(PERIODS).find(covers) ?? "year";
  const { start } = PERIODS[unit];
  const periods = new Map();
  for (let at = start(first, 0); at <= last; at = start(at, 1))
    periods.set(+at, { start: +at, passes: 0, deviations: 0, rules: 0 });
  for (const [time, kind] of all) periods.get(+start(new Date(time), 0))[kind] += 1;
  return { unit, periods: [...periods.values()] };
}

/** Widths are shares of the card's, so that the text keeps its size in a narrow window. */
function convergenceChart(data) {
  const { unit, periods } = periodsOf(data);
  if (!unit)
    return empty(
      "No outcomes yet",
      withCode(
        "This chart shows passes, deviations and new rules. `sia record` and `sia rule learn` add them.",
      ),
    );
  const [top, height] = [26, 170];
  const most = 2 * Math.ceil(Math.max(1, ...periods.map((each) => each.passes + each.deviations)) / 2);
  const slots = Math.max(periods.length, 6);
  const [slot, labelled] = [100 / slots, Math.ceil(slots / 6)];
  const y = (value) => top + height * (1 - value / most);
  const { label } = PERIODS[unit];
  const column = (each, at) => {
    const middle = slot * (at + 0.5);
    const block = (kind, from, to) =>
      svg("rect", {
        class: kind,
        x: `${middle - slot * 0.3}%`,
        width: `${slot * 0.6}%`,
        y: y(to),
        height: y(from) - y(to),
        rx: 2,
      });
    const total = each.deviations + each.passes;
    // Among many periods there is no room for a number.
    const newRules = () =>
      slots > 8
        ? fill(block("learned", 0, 0), { y: y(total) - 10, height: 6 }, [])
        : svg("text", { class: "learned", x: `${middle}%`, y: y(total) - 8 }, `■ ${each.rules}`);
    return svg(
      "g",
      {},
      svg(
        "title",
        {},
        `${unit === "week" ? "Week of " : ""}${label(each.start)}: ${each.deviations} of ${total} deviated; ${count(each.rules, "new rule")}`,
      ),
      block("passes", each.deviations, total),
      block("deviations", 0, each.deviations),
      each.rules > 0 && newRules(),
      at % labelled === 0 &&
        svg(
          "text",
          { class: at % (2 * labelled) ? "minor" : null, x: `${middle}%`, y: top + height + 18 },
          label(each.start),
        ),
    );
  };
  const rule = (value) => [
    svg("line", { x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
    svg("text", { class: "scale", x: -6, y: y(value) + 4 }, value),
  ];
  const key = (kind, text) => h("span", h(`i.key.${kind}`), text);
  return [
    svg(
      "svg",
      {
        class: "chart outcomes",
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
      key("learned", "new rule"),
      h("span", `per ${unit} from ${wholeDay(periods[0].start)}`),
    ),
  ];
}

function standingOf(rule) {
  if (rule.status === "retired") return "retired";
  if (["policy", "starter"].includes(rule.origin)) return rule.origin;
  return rule.recurrences.length ? "came back" : rule.origin === "project" ? "held" : "untracked";
}
const enforcementOf = (rule) => (rule.enforced ? "enforced" : "only shown");

const recurrenceList = (recurrences) =>
  h(
    "ol.recurrences",
    recurrences.map(({ at, quote }) =>
      h("li", h("time", { datetime: at }, moment(at)), h("q", withCode(quote))),
    ),
  );

const ruleRow = (rule) =>
  keptRow(
    toneOf(standingOf(rule)),
    [
      h("span", badge(standingOf(rule))),
      h(
        "span",
        withCode(rule.text),
        rule.recurrences.length > 0 &&
          h(
            "small.reason",
            `Came back ${count(rule.recurrences.length, "time")}, last on ${day(rule.recurrences.at(-1).at)}`,
          ),
      ),
      h("code.clipped", rule.scope),
      h("span", tag(enforcementOf(rule)), rule.fired > 0 && tag(`fired ${rule.fired}×`)),
    ],
    facts([
      ["Id", h("code", rule.id)],
      [
        ["policy", "starter"].includes(rule.origin) ? "Written in" : "In these words",
        withCode(rule.evidence),
      ],
      ["Came back", rule.recurrences.length > 0 && recurrenceList(rule.recurrences)],
      ["Check", rule.check && h("code", `${rule.check.kind} ${rule.check.value ?? ""}`)],
      ["Kind of mistake", `${rule.error_class}, ${rule.severity} severity`],
      ["From", [rule.origin, rule.introduced_at && `, ${moment(rule.introduced_at)}`]],
      [
        "Retired",
        rule.retired_at && [`${moment(rule.retired_at)}: `, withCode(rule.retirement_reason ?? "")],
      ],
    ]),
    rule.id,
  );

async function rulesView() {
  const data = await part("rules");
  const rules = ["came back", "held", "policy", "untracked", "retired"].flatMap((word) =>
    data.rules.filter((rule) => standingOf(rule) === word),
  );
  const active = rules.filter((rule) => rule.status === "active");
  const body = h("div");
  const filter = keptFilters(
    tally([...rules.map(standingOf), ...rules.map(enforcementOf)]),
    () => search(searched()),
    (word) => TONES.has(word) && sign(word),
  );

  function search(words) {
    const isWanted = (rule) =>
      filter.allows(standingOf(rule), enforcementOf(rule)) &&
      matches(
        words,
        [rule.id, rule.text, rule.scope, rule.error_class, rule.evidence],
        rule.recurrences.map((each) => each.quote),
      );
    const [shown, starters] = [rules.filter(isWanted), data.starters.filter(isWanted)];
    const rows = starters.map(ruleRow);
    const isOpen = words.length > 0 || rows.some((row) => row.open);
    const opened = addressList("open");
    put(
      body,
      paged(shown, ruleRow, Math.max(100, shown.findLastIndex((rule) => opened.includes(rule.id)) + 1)),
      !rules.length &&
        empty(
          "No rules of your own yet",
          "A rule is a correction that an agent must keep to from then on. Teach one with ",
          h("code", 'sia rule learn --text "…" --user-quote "…"'),
        ),
      rules.length > 0 && !shown.length && !starters.length && empty("No rule matches"),
      starters.length > 0 &&
        h(
          "details.starters",
          { open: isOpen ? "" : null },
          h("summary", `${count(starters.length, "starter rule")} of the policy`),
          rows,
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
      tile(active.filter((rule) => rule.recurrences.length).length, "whose mistake came back"),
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
        ["Standing", "Rule", "Scope", "Check"].map((title) => h("span", title)),
      ),
      body,
    ),
  );
  return { element, search };
}
