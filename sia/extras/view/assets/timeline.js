"use strict";
// The project as it stood at any moment. Times are UTC stamps of one form, so they compare as text.

const LANE_HUES = { changes: 0, rules: 5, notes: 1 };
const laneOf = (entry) =>
  entry.type.startsWith("note.") ? "notes" : /^(rule|event|policy)\./.test(entry.type) ? "rules" : "changes";

const timeOfDay = dateFormat({ timeStyle: "short" });

/** What the log does not hold: edits to the policy, and corrections that are personal or not merged yet. */
function unloggedEntries(rules, logged) {
  const inLog = new Set(logged.filter((each) => each.type === "rule.reinforced").map((each) => each.at));
  const entry = (type, at, summary) => (at ? { type, at, summary, user: "" } : []);
  return rules.flatMap((rule) => {
    if (rule.origin === "policy")
      return [
        entry("policy.added", rule.introduced_at, `added to the policy: ${rule.text}`),
        entry("policy.removed", rule.retired_at, `taken out of the policy: ${rule.text}`),
      ].flat();
    if (rule.origin === "project") return [];
    return [
      entry("rule.added", rule.introduced_at, `added ${rule.id} (${rule.origin}): ${rule.text}`),
      ...rule.recurrences
        .filter(({ at }) => !inLog.has(at))
        .map(({ at, quote }) =>
          entry("rule.reinforced", at, `repeated the correction behind ${rule.id}: ${quote}`),
        ),
    ].flat();
  });
}

/** A lane of marks for each kind of record, placed as the slider's steps are. */
function activity(entries, moments) {
  const steps = new Map(moments.map((time, at) => [time, at]));
  const place = (entry) => Math.round((250 * steps.get(entry.at)) / Math.max(1, moments.length - 1));
  const lane = (name) => {
    const marks = [...new Set(entries.filter((entry) => laneOf(entry) === name).map(place))];
    const mark = (at) =>
      svg("line", { x1: `${at / 2.5}%`, x2: `${at / 2.5}%`, y1: 4, y2: 16, "data-share": at / 250 });
    return [
      h("span.muted", name),
      svg("svg", { class: "lane", "data-hue": LANE_HUES[name], "aria-hidden": true }, marks.map(mark)),
    ];
  };
  return Object.keys(LANE_HUES).map(lane);
}

function standingAt(time, words, history, rules, notes) {
  const changes = history.changes
    .map((change) => ({ name: change.name, ...change.steps.findLast((step) => step.at <= time) }))
    .filter((change) => change.at && matches(words, change.name, change.stage));
  const inForce = rules.filter(
    (rule) =>
      rule.introduced_at &&
      rule.introduced_at <= time &&
      (rule.status === "active" || time < rule.retired_at) &&
      matches(words, rule.id, rule.text),
  );
  const held = notes.filter((note) => holdsAt(note, time) && matches(words, note.id, note.label, note.kind));
  const column = (title, items, line) =>
    card(
      [title, h("b", number(items.length))],
      items.length ? paged(items.toReversed(), line, 5) : h("p.muted", "None."),
    );
  return [
    column("Changes", changes, (each) =>
      h(
        "div.line",
        badge(each.stage),
        h(
          "div",
          each.name,
          each.of > 0 && h("small", `${each.proven} of ${each.of} proven at its last gate`),
        ),
      ),
    ),
    column("Rules in force", inForce, (rule) =>
      h(
        "div.line",
        rule.origin === "policy" && tag("policy"),
        h("div", withCode(rule.text), recurrenceList(rule.recurrences.filter(({ at }) => at <= time))),
      ),
    ),
    column("Notes that held", held, (note) => h("div.line", tag(note.kind), h("div", withCode(note.label)))),
  ];
}

async function timelineView(project) {
  const [history, { rules, starters }, knowledge] = await Promise.all(
    ["timeline", "rules", "knowledge"].map(part),
  );
  history.entries.push(...unloggedEntries(rules, history.entries));
  const isNew = !rules.length && !knowledge.notes.length && !history.changes.length;
  const notes = knowledge.notes.map(noteOf);
  const turns = notes
    .flatMap((note) => [...note.spans.flat(), note.until])
    .filter((time) => time && time <= project.at);
  const moments = [...new Set([...history.entries.map((entry) => entry.at), ...turns, project.at])].sort();
  const newestFirst = history.entries.toSorted((a, b) => (a.at < b.at ? -1 : +(a.at > b.at))).reverse();
  const [shown, standing, log] = [h("output"), h("div.columns"), h("div")];
  const refresh = () => search(searched());
  const wanted = Date.parse(address.get("at"));
  const slide = () => {
    const isNow = +slider.value === moments.length - 1;
    address.set({ at: isNow ? null : moments[slider.value].replace("+00:00", "Z") }, { replace: true });
  };
  const slider = h("input", {
    type: "range",
    min: 0,
    max: moments.length - 1,
    value: Math.max(
      0,
      moments.findLastIndex((time) => !(Date.parse(time) > wanted)),
    ),
    "aria-label": "As of",
    oninput: refresh,
    onchange: slide,
  });
  const lanes = h(
    "div.lanes",
    activity(history.entries, moments),
    h("span"),
    slider,
    h("span"),
    h("div.bar.muted", h("span", moment(moments[0])), h("span", moment(moments.at(-1)))),
  );
  const swatch = (name) => h("i.key", { "data-hue": LANE_HUES[name] });
  const filter = keptFilters(tally(history.entries.map(laneOf)), refresh, swatch);
  const entryLine = ([entry, newer]) =>
    h(
      "div",
      (!newer || wholeDay(newer.at) !== wholeDay(entry.at)) && h("h3", wholeDay(entry.at)),
      h(
        "div.entry.timed",
        h("time.muted", { datetime: entry.at }, timeOfDay(entry.at)),
        swatch(laneOf(entry)),
        h("span", entry.change && tag(entry.change), withCode(entry.summary)),
        h("span.muted", entry.agent ?? entry.user),
      ),
    );

  function search(words) {
    const time = moments[slider.value];
    put(shown, `As of ${moment(time)}`);
    slider.setAttribute("aria-valuetext", moment(time));
    const reached = slider.value / Math.max(1, moments.length - 1) + 0.002;
    for (const mark of lanes.querySelectorAll("line"))
      mark.classList.toggle("later", mark.dataset.share > reached);
    put(standing, standingAt(time, words, history, rules, notes));
    const entries = newestFirst.filter(
      (entry) =>
        entry.at <= time &&
        filter.allows(laneOf(entry)) &&
        matches(words, entry.summary, entry.change, entry.user, entry.agent),
    );
    const pairs = entries.map((entry, at) => [entry, entries[at - 1]]);
    put(log, entries.length ? paged(pairs, entryLine, 30) : empty("No record matches"));
  }

  const element = h(
    "div.stack",
    heading(
      "Timeline",
      "Move the slider to see what stood then. Each step is a moment at which something changed.",
    ),
    isNew &&
      card(
        null,
        empty(
          "No change, rule or note yet",
          "This view shows them as they stood at any moment. Next: ",
          h("code", "sia next"),
        ),
      ),
    card(shown, lanes),
    standing,
    starters.length > 0 &&
      h("p.muted", `The policy also has ${count(starters.length, "starter rule")}, listed under Rules.`),
    card(
      null,
      h(
        "div.bar",
        h("h2", "The log until then"),
        !history.complete && h("span.muted", "Older records are in sia log."),
        filter.element,
      ),
      log,
    ),
  );
  return { element, search };
}
