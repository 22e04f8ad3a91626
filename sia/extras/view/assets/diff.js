"use strict";
// The change's diff, with what a reviewer should know beside the file or line that it concerns.

const remarkLine = (remark) =>
  h(
    "div.line.remark",
    h("span.badge", { "data-tone": "warn" }, sign("warning"), remark.kind),
    h("div", remark.subject && [h("code", remark.subject), " "], remark.line && `Line ${remark.line}: `, withCode(remark.text)),
  );

/** The rows of a unified diff, and the remarks that found their line among them. */
function diffRows(file) {
  const placed = new Set();
  let line = 0;
  const rows = (file.lines ?? []).map((text) => {
    if (text.startsWith("@@")) {
      line = Number(text.match(/\+(\d+)/)[1]) - 1;
      return numbered("", text, "hunk");
    }
    if (text.startsWith("-")) return numbered("", text, "removed");
    line += 1;
    const own = file.remarks.filter((remark) => remark.line === line);
    for (const remark of own) placed.add(remark);
    return [numbered(line, text, text.startsWith("+") ? "added" : null), own.map(remarkLine)];
  });
  return { rows, placed };
}

function fileDiff(file) {
  const summary = [
    h("code", file.path ?? "In no known file"),
    tag(file.state ?? "no diff"),
    file.lines && h("span.tally", h("ins", `+${file.added}`), " ", h("del", `−${file.removed}`)),
  ];
  const body = () => {
    const { rows, placed } = diffRows(file);
    return [
      file.remarks.filter((remark) => !placed.has(remark)).map(remarkLine),
      file.withheld && h("small.cut", file.withheld),
      rows.length > 0 && h("div.listing", rows),
      file.lines?.length === 0 && !file.omitted && h("small.cut", "No line that can be shown differs."),
      leftOut(file),
    ];
  };
  return file.remarks.length
    ? h("details.file", { open: "" }, h("summary", { "data-item": "" }, summary), h("div.inside", body()))
    : kept("details.file", "file", file.path, summary, body);
}

function diffCard(diff, project) {
  const notes = [
    diff.base && `Against ${diff.base}.`,
    diff.cause && `There is no diff, since ${diff.cause}.`,
    diff.omitted > 0 && `${count(diff.omitted, "more file")} left out.`,
    diff.outside > 0 && `${count(diff.outside, "more file")} outside ${project.scope}.`,
  ];
  return (
    (diff.files.length > 0 || diff.cause || diff.outside > 0) &&
    h(
      "section.card.table.diff",
      h("div.bar", h("h2", "What changed"), h("span.muted", notes.filter(Boolean).join(" "))),
      paged(diff.files, fileDiff, 30),
    )
  );
}
