"use strict";
// The change: its stages, and what is proven of its requirements.

const WORST_FIRST = ["failing", "hollow", "stale", "unproven", "waived", "passed", "proven"];

function stageSteps(change) {
  const step = (stage) => {
    const isCurrent = stage.name === change.stage;
    const state = stage.skipped ? "skipped" : stage.at ? "passed" : isCurrent ? "current" : "waiting";
    return h(
      "li",
      {
        "data-state": state,
        "aria-current": isCurrent ? "step" : null,
        title: stage.skipped ?? stage.evidence.join(", "),
      },
      h("span.dot", { "aria-hidden": true }, { passed: "✓", skipped: "–" }[state]),
      h("strong", stage.name.replace("project-", "")),
      h(
        "small",
        { passed: stage.at && day(stage.at), skipped: "skipped", current: "now", waiting: "to come" }[state],
      ),
    );
  };
  return h("ol.stages", { "aria-label": "Stages" }, change.stages.map(step));
}

/** It counts every requirement, in or out of the scope, so that a scope cannot hide a failure. */
function verdict(change) {
  const rows = change.requirements;
  const counts = tally(rows.map((row) => row.status));
  const rest = WORST_FIRST.slice(0, -1).filter((status) => counts.has(status));
  const proven = counts.get("proven") ?? 0;
  const bestFirst = rows.toSorted((a, b) => WORST_FIRST.indexOf(b.status) - WORST_FIRST.indexOf(a.status));
  const said =
    rest.map((status) => `${counts.get(status)} ${status}`).join(" · ") || "Every linked test passed";
  return h(
    "div.verdict",
    h("p.score", h("b", proven), ` of ${count(rows.length, "requirement")} proven`),
    h(
      "div.meter",
      { "aria-hidden": true },
      bestFirst.map((row) => h("i", { "data-tone": toneOf(row.status), title: `${row.id}: ${row.status}` })),
    ),
    h("p.muted", said, change.state === "finished" && ", as recorded when the change finished"),
  );
}

const taskChip = (task) =>
  h("span.chip", { title: task.state }, sign(task.state), task.id, h("span.unseen", ` ${task.state}`));
const taskLine = (task) =>
  h(
    "div.line",
    badge(task.state),
    h("div", h("code", task.id), " ", task.text, h("small", task.files.join(", "))),
  );

function requirementRow(row, tasks) {
  const own = row.tasks.map((name) => tasks.get(name));
  const testName = (test) =>
    h(
      "code.clipped",
      { title: test },
      test
        .split("::")
        .at(-1)
        .replace(/^.*\.(?=test)/, ""),
    );
  return expandable(
    toneOf(row.status),
    [
      h("span", badge(row.status)),
      h(
        "span",
        h("code.id", row.id),
        " ",
        row.text,
        row.status !== "proven" && h("small.reason", row.reason),
      ),
      h("span.chips", own.length ? own.map(taskChip) : h("span.muted", "no task")),
      h(
        "span",
        row.tests.length ? row.tests.slice(0, 2).map(testName) : h("span.muted", "no test"),
        row.tests.length > 2 && h("small", `and ${row.tests.length - 2} more`),
      ),
    ],
    facts([
      ["Proof", row.reason],
      ["Written in", row.place && h("code", row.place)],
      ["Tasks", own.length ? own.map(taskLine) : null],
      ["Tests", row.tests.length ? row.tests.map((test) => h("div", h("code", test))) : null],
    ]),
  );
}

function changePicker(project, change) {
  const option = (each) =>
    h(
      "option",
      { value: each.id, selected: each.id === change.id ? "" : null },
      `${each.name} (${each.state})`,
    );
  const onchange = (event) => (location.hash = `change/${event.target.value}`);
  return (
    project.changes.length > 1 &&
    h("select", { "aria-label": "Change", onchange }, project.changes.map(option))
  );
}

async function changeView(project, wanted) {
  const id =
    project.changes.find((each) => each.id === wanted)?.id ?? project.current ?? project.changes[0]?.id;
  if (!id)
    return { element: empty("No change yet", "Start one with ", h("code", "sia change start NAME"), ".") };
  const change = await part(`change/${id}`);
  const tasks = new Map(change.tasks.map((task) => [task.id, task]));
  const cited = new Set(change.requirements.flatMap((row) => row.tasks));
  const loose = change.tasks.filter((task) => !cited.has(task.id));
  const rows = WORST_FIRST.flatMap((status) =>
    change.requirements.filter((row) => row.within && row.status === status),
  );
  const outside = change.requirements.length - rows.length;
  const body = h("div");
  const filter = filters(tally(rows.map((row) => row.status)), () => search(searched()));

  function search(words) {
    const shown = rows.filter(
      (row) =>
        filter.allows(row.status) &&
        matches(
          words,
          row.id,
          row.text,
          row.status,
          row.reason,
          row.tests,
          row.tasks,
          row.tasks.map((name) => tasks.get(name).text),
        ),
    );
    put(
      body,
      shown.length ? paged(shown, (row) => requirementRow(row, tasks)) : empty("No requirement matches"),
    );
  }

  const matrix = h(
    "section.card.table.matrix",
    h(
      "div.bar",
      h("h2", "Requirements"),
      outside > 0 && h("span.muted", `${outside} more outside ${project.scope}`),
      filter.element,
    ),
    h(
      "div.cells.titles",
      ["Proof", "Requirement", "Tasks", "Tests"].map((title) => h("span", title)),
    ),
    body,
  );
  const checkLine = (check) =>
    h(
      "div.line",
      badge(check.status),
      h("div", h("strong", check.name), " ", h("code", check.command), h("small", check.reason)),
    );
  const findingLine = (each) =>
    h("div.line", badge(each.severity), h("div", each.message, h("small", `Fix: ${each.fix}`)));
  const has = change.requirements.length > 0;
  const element = h(
    "div.stack",
    h(
      "div.bar",
      heading(change.name, tag(change.state), tag(`${change.mode} mode`), change.intent),
      changePicker(project, change),
    ),
    h(
      "section.card.hero",
      has ? verdict(change) : empty("No requirements", "They appear once a spec has passed its gate."),
      stageSteps(change),
    ),
    change.findings.length > 0 && card("Needs attention", change.findings.map(findingLine)),
    has && matrix,
    h(
      "div.columns",
      change.state === "open" &&
        card(
          "Checks",
          change.checks.length
            ? change.checks.map(checkLine)
            : h("p.muted", "No check is configured, so nothing can be proven."),
        ),
      loose.length > 0 && card("Tasks that cite no requirement", paged(loose, taskLine, 20)),
    ),
  );
  return { element, search };
}
