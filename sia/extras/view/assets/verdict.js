"use strict";
// Whether the work can be merged: the verdict of `sia check`, its reasons, and the next command.

const command = (line) => h("code.command", line);
const fixOf = (fix) =>
  /^sia [^`]*[^`.]$/.test(fix)
    ? command(fix)
    : withCode(fix).map((each) => (each?.textContent?.startsWith("sia ") ? command(each.textContent) : each));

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

function verdictCard(verdict) {
  const { tone, title, caveat, command: further } = verdict.headline;
  const next = further ? { action: "For the whole verdict, run", commands: [further] } : verdict.ok && verdict.next;
  const reasons = verdict.reasons.map((reason, at) => [reason, at]);
  return h(
    "section.card.merge",
    { "data-tone": tone, "data-ok": verdict.ok },
    h(
      "div.answer",
      h("span.seal", { "aria-hidden": true }, SIGNS[tone]),
      h("div", h("h1", title), h("p.muted", h("code", verdict.command), ` says: ${verdict.words} `, caveat)),
      h(
        "div.chips",
        verdict.checks.map((check) =>
          h("span.chip", { title: check.reason }, sign(check.status), `${check.name}: ${check.status.replace("-", " ")}`),
        ),
        [...Object.entries(verdict.living)].map(([status, total]) =>
          h("a.chip", { href: `#requirements?filter=${status}` }, sign(status), `${count(total, "living requirement")} ${status}`),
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
