"use strict";
// Whether the work can be merged: the verdict of `sia check`, its reasons, and the next command.

const command = (line) => h("code.command", line);
const fixOf = (fix) =>
  /^sia [^`]*[^`.]$/.test(fix)
    ? command(fix)
    : withCode(fix).map((each) => (each?.textContent?.startsWith("sia ") ? command(each.textContent) : each));

/** Green is kept for a pass that rests on fresh runs, with nothing to remark on. */
function headline(verdict, project) {
  const has = (...statuses) => verdict.checks.some((check) => statuses.includes(check.status));
  const early = verdict.changes.find((change) => change.stage && !change.is_executing);
  const unrun = has("not-run") && "Not every check has run in this checkout, as in a fresh clone.";
  if (!verdict.ok) return { tone: "bad", title: "Not ready to merge", hint: unrun, run: unrun };
  if (has("failed", "timeout")) return { tone: "warn", title: "Passes, though a check fails" };
  if (!project.changes.length) {
    const hint = "This page shows whether a change can be merged, and which tests prove it. No change has begun.";
    return { tone: verdict.reasons.length ? "warn" : "plain", title: "Nothing to merge yet", hint };
  }
  if (early) {
    const hint = `Change ${early.name} is at its ${early.stage} stage, where no code is tested.`;
    return { tone: "plain", title: "No work judged yet", hint };
  }
  if (unrun) {
    const hint = `${unrun} The proof is from the log.`;
    return { tone: "plain", title: "Passes on the record", hint, run: true };
  }
  if (has("stale")) {
    const hint = "Files have changed since the checks ran. The proof is from the log.";
    return { tone: "warn", title: "Passes on the record", hint, run: true };
  }
  if (!verdict.checks.length) return { tone: "warn", title: "Passes, with no check to run" };
  return verdict.reasons.length
    ? { tone: "warn", title: "Ready to merge, with warnings" }
    : { tone: "good", title: "Ready to merge" };
}

function reasonLine(reason, at) {
  const place = reason.path && `${reason.path}${reason.line ? `:${reason.line}` : ""}`;
  return h(
    "li",
    { "data-tone": toneOf(reason.severity) },
    h("b.rank", { title: reason.severity }, at + 1),
    h(
      "div",
      h("p.said", reason.severity === "warning" && h("b", "Warning: "), withCode(reason.message)),
      h("p.fix", h("span", { role: "img", "aria-label": "Fix" }, "→ "), fixOf(reason.fix)),
    ),
    h("small.where", { title: `sia explain ${reason.code}` }, reason.code, place && h("code", place)),
  );
}

function verdictCard(verdict, project) {
  const { tone, title, hint, run } = headline(verdict, project);
  const next = run ? { action: "Run the checks here.", commands: ["sia run"] } : verdict.ok && verdict.next;
  const reasons = verdict.reasons.map((reason, at) => [reason, at]);
  return h(
    "section.card.merge",
    { "data-tone": tone, "data-ok": verdict.ok },
    h(
      "div.answer",
      h("span.seal", { "aria-hidden": true }, SIGNS[tone]),
      h("div", h("h1", title), h("p.muted", h("code", verdict.command), ` says: ${verdict.words} `, hint)),
      h(
        "div.chips",
        verdict.checks.map((check) =>
          h("span.chip", { title: check.reason }, sign(check.status), `${check.name}: ${check.status.replace("-", " ")}`),
        ),
        [...Object.entries(verdict.living)].map(([status, total]) =>
          h("a.chip", { href: `#requirements?filter=${status}` }, sign(status), `${number(total)} living ${status}`),
        ),
      ),
    ),
    reasons.length > 0 &&
      h(
        "ol.reasons",
        paged(reasons, (each) => reasonLine(...each), 10),
      ),
    verdict.more_reasons > 0 && h("p.next", command(verdict.command), `lists ${number(verdict.more_reasons)} more.`),
    next && h("p.next", h("b", "Next"), h("span", withCode(next.action)), next.commands.map(command)),
  );
}

function failuresCard(verdict) {
  const total = verdict.failures.length + verdict.more_failures;
  const silent = verdict.checks.filter((check) => check.output);
  return (
    total + silent.length > 0 &&
    h(
      "section.card.failures",
      h("h2", total ? `${count(total, "test")} ${total === 1 ? "fails" : "fail"}` : "A check fails"),
      paged(verdict.failures, (test) => testRow(test, null, "failure"), 10),
      verdict.more_failures > 0 && h("small.cut", `${number(verdict.more_failures)} more are in the check's output.`),
      silent.map((check) => printed(`Output of check ${check.name}`, check.output)),
    )
  );
}

const checksCard = (checks) =>
  card(
    "Checks",
    checks.length
      ? checks.map((check) =>
          h(
            "div.line",
            badge(check.status),
            h("div", h("strong", check.name), " ", h("code", check.command), h("small", check.reason)),
          ),
        )
      : h("p.muted", "No check is due, so nothing can be proven. Set one with ", command("sia init --check CMD")),
  );
