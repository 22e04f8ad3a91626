"use strict";
// The first screen: the verdict, and then the change with its stages, its requirements and its diff.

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
function score(change) {
  const rows = change.requirements;
  const counts = tally(rows.map((row) => row.status));
  const rest = WORST_FIRST.slice(0, -1).filter((status) => counts.has(status));
  const proven = counts.get("proven") ?? 0;
  const bestFirst = rows.toSorted((a, b) => WORST_FIRST.indexOf(b.status) - WORST_FIRST.indexOf(a.status));
  const said =
    rest.map((status) => `${counts.get(status)} ${status}`).join(" · ") || "Every linked test passed";
  return h(
    "div",
    h("p.score", h("b", proven), ` of ${count(rows.length, "requirement")} proven`),
    h(
      "div.meter",
      { "aria-hidden": true },
      bestFirst.map((row) => h("i", { "data-tone": toneOf(row.status), title: `${row.id}: ${row.status}` })),
    ),
    h("p.muted", said, change.state === "finished" && ". Statuses are from when the change finished, unless broken since."),
  );
}

const taskChip = (task) =>
  h("span.chip", { title: task.state }, sign(task.state), task.id, h("span.unseen", ` ${task.state}`));
const taskLine = (task) =>
  h(
    "div.line",
    badge(task.state),
    h("div", h("code", task.id), " ", withCode(task.text ?? "Its words were not recorded, and the plan no longer has them."), h("small", task.files.join(", "))),
  );

function requirementRow(row, tasks, tests) {
  const own = row.tasks.map((name) => tasks.get(name));
  const failed = row.tests.filter((name) => tests[name].result === "failed" && !tests[name].is_stale);
  const reason = failed.length > 1 ? `${failed.length} of its tests fail` : row.reason;
  return keptRow(
    toneOf(row.status),
    [
      h("span", badge(row.status)),
      h(
        "span.wording",
        h("code.id", row.id),
        " ",
        withCode(row.text),
        row.status !== "proven" && h("small.reason", withCode(reason)),
      ),
      h("span.chips", own.length ? own.map(taskChip) : h("span.muted", "no task")),
      testNames({ tests: [...new Set([...failed, ...row.tests])] }),
    ],
    facts([
      ["Tests", testsOf(row, tests)],
      ["Proof", !row.bite && withCode(row.reason)],
      ["Kept", row.kept && "It is old behaviour, which the change must leave as it is."],
      ["Tasks", own.length ? own.map(taskLine) : null],
      ["Written in", row.place && h("code", row.place)],
    ]),
    row.id,
  );
}

function withoutRequirements(change) {
  if (!change.is_quick) return empty("No requirements", "They appear once a spec has passed its gate.");
  const { notice } = change;
  const answer = notice ? `No test is known to notice it: ${notice.reason}.` : "`sia run` finds out whether a test notices it.";
  return h(
    "div.quick",
    h("p.score", "A quick change"),
    h("p.muted", "It has no spec or plan. Its checks must pass, and it must keep the rules and the old tests."),
    notice?.bite ? testRow(change.tests[notice.bite.test], notice.bite) : h("p", withCode(answer)),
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
  const known = (name) => project.changes.find((each) => each.id === name);
  const picked = known(wanted) ?? known(project.current) ?? project.changes[0];
  const id = picked?.id;
  // Plain `sia check` speaks for the checkout, and need not judge an open change that is not the current one.
  const isOther = known(wanted)?.state === "open" && id !== project.current;
  const verdict = await part(isOther ? `verdict/${id}` : "verdict");
  const top = [
    verdictCard(verdict),
    failuresCard(verdict),
  ];
  if (!picked) return { element: h("div.stack", top, checksCard(verdict.checks)) };
  const change = await part(`change/${id}`);
  const tasks = new Map(change.tasks.map((task) => [task.id, task]));
  const cited = new Set(change.requirements.flatMap((row) => row.tasks));
  const loose = change.tasks.filter((task) => !cited.has(task.id));
  const rows = WORST_FIRST.flatMap((status) =>
    change.requirements.filter((row) => row.within && row.status === status),
  );
  const outside = change.requirements.length - rows.length;
  const body = h("div");
  const filter = keptFilters(tally(rows.map((row) => row.status)), () => search(searched()));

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
    const last = shown.findLastIndex((row) => addressList("open").includes(row.id));
    put(
      body,
      shown.length ? paged(shown, (row) => requirementRow(row, tasks, change.tests), Math.max(100, last + 1)) : empty("No requirement matches"),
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
  const has = change.requirements.length > 0;
  const element = h(
    "div.stack",
    top,
    h(
      "div.bar.subject",
      h(
        "div.heading",
        h("h2", change.name),
        h("p.muted", tag(change.state), tag(`${change.mode} mode`), change.intent && withCode(change.intent)),
      ),
      changePicker(project, change),
    ),
    h("section.card.hero", has ? score(change) : withoutRequirements(change), stageSteps(change)),
    has && matrix,
    diffCard(change.diff, project),
    h(
      "div.columns",
      checksCard(verdict.checks),
      loose.length > 0 && card("Tasks that cite no requirement", paged(loose, taskLine, 20)),
    ),
  );
  return { element, search };
}
