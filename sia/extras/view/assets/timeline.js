"use strict";
// The project as it stood at any moment. Times are UTC stamps of one form, so they compare as text.

const LANE_HUES = { changes: 0, rules: 5, notes: 1 };
const laneOf = (entry) =>
  entry.type.startsWith("note.") ? "notes" : /^(rule|event)\./.test(entry.type) ? "rules" : "changes";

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
    column("Rules in force", inForce, (rule) => h("div.line", h("div", rule.text))),
    column("Notes that held", held, (note) => h("div.line", tag(note.kind), h("div", note.label))),
  ];
}

async function timelineView(project) {
  const [history, { rules }, knowledge] = await Promise.all(["timeline", "rules", "knowledge"].map(part));
  const notes = knowledge.notes.map(noteOf);
  const turns = notes
    .flatMap((note) => [...note.spans.flat(), note.until])
    .filter((time) => time && time <= project.at);
  const moments = [...new Set([...history.entries.map((entry) => entry.at), ...turns, project.at])].sort();
  const newestFirst = history.entries.toSorted((a, b) => (a.at < b.at ? -1 : +(a.at > b.at))).reverse();
  const [shown, standing, log] = [h("output"), h("div.columns"), h("div")];
  const refresh = () => search(searched());
  const slider = h("input", {
    type: "range",
    min: 0,
    max: moments.length - 1,
    value: moments.length - 1,
    "aria-label": "As of",
    oninput: refresh,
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
  const filter = filters(tally(history.entries.map(laneOf)), refresh, swatch);
  const entryLine = (entry) =>
    h(
      "div.entry",
      h("time.muted", moment(entry.at)),
      swatch(laneOf(entry)),
      h("span", entry.change && tag(entry.change), entry.summary),
      h("span.muted", entry.agent ?? entry.user),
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
    put(log, entries.length ? paged(entries, entryLine, 30) : empty("No record matches"));
  }

  const element = h(
    "div.stack",
    heading(
      "Timeline",
      "Move the slider to see what stood then. Each step is a moment at which something changed.",
    ),
    card(shown, lanes),
    standing,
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
