"use strict";
// Notes, the edges between them, and the code that they are about.

const NOTE_KINDS = [
  "decision",
  "convention",
  "concept",
  "bug",
  "solution",
  "lesson",
  "research",
  "question",
  "preference",
];
const INWARD = new Map(
  Object.entries({
    supersedes: "superseded by",
    "caused by": "causes",
    solves: "solved by",
    "depends on": "needed by",
    about: "noted in",
    "pertains to": "bears on this",
  }),
);
const LONGEST_QUERY = 2000;

function noteOf([id, kind, until, [label, category, place, spans]]) {
  return {
    id,
    kind,
    until,
    label,
    place,
    spans,
    words: `${kind} ${category}`,
    hue: NOTE_KINDS.indexOf(kind),
    trail: [kind, category],
  };
}

const holdsAt = (note, time) =>
  time < note.until && note.spans.some(([from, to]) => from <= time && (to === null || time < to));

async function describeNote(node) {
  const note = (await part(`notes/${node.id.slice(0, "note-00".length)}`))[node.id];
  if (!note) return h("p.muted", "This note is gone. Reload the page.");
  const subject = (each) =>
    h(
      "div",
      h("code", each.path, each.symbol && `::${each.symbol}`),
      each.freshness !== "fresh" && [" ", badge(each.freshness)],
    );
  return [
    h(
      "p",
      tag(note.kind),
      tag(note.status),
      note.place !== "project" && tag(note.place),
      note.trust === "outside" && tag("outside content"),
    ),
    note.text !== note.title && h("p.prose", withCode(note.text)),
    facts([
      ["Id", h("code", note.id)],
      ["Trust", note.trust],
      ["Held", `from ${moment(note.valid_from)}${note.valid_to ? ` to ${moment(note.valid_to)}` : ""}`],
      ["Ended", note.reason && withCode(note.reason)],
      ["About", note.about.length ? note.about.map(subject) : null],
      ["Tags", note.tags.join(", ")],
      ["Source", note.source],
    ]),
  ];
}

/** Gives the function that finds the notes for a query. */
function noteSearch(nodes) {
  const known = new Map(nodes.map((node) => [node.id, node]));
  const notesOf = (ids) => ids.flatMap((id) => known.get(id) ?? []);
  const how = IS_SAVED
    ? "Ranked by words alone. `sia search` also goes by meaning and by date."
    : "Ranked as by `sia search --kind note`.";
  let byWords;
  return async (given) => {
    const text = given.slice(0, LONGEST_QUERY).toWellFormed();
    if (IS_SAVED) byWords ??= wordSearch(await part("words"));
    const { ranked, others } = byWords?.(text) ?? (await lastingPart(`search/${text}`));
    return { ranked: notesOf(ranked), others: notesOf(others), how: withCode(how) };
  };
}

async function knowledgeView(project) {
  const data = await lastingPart("knowledge");
  if (!data.notes.length)
    return {
      element: empty(
        project.scope ? `No notes about ${project.scope}` : "No notes yet",
        "This view shows the project's decisions, bugs and lessons, and the code that each is about. Keep one with ",
        h("code", `sia note add --kind decision --title "…"${project.scope ? " --about PATH" : ""}`),
      ),
    };
  const now = IS_SAVED ? project.at : `${new Date().toISOString().slice(0, 19)}+00:00`;
  const nodes = data.notes.map(noteOf);
  for (const note of nodes) {
    note.mark = holdsAt(note, now) ? null : "ended";
    note.summary =
      note.kind +
      (note.place === "project" ? "" : `, ${note.place}`) +
      (note.mark ? ", does not hold now" : "");
  }
  const edges = data.edges.flatMap(([source, target]) => [source, target]);
  const [files, filed] = [new Map(), new Set()];
  for (const [note, path, freshness] of data.about) {
    if (!files.has(path)) {
      const names = path.split("/");
      files.set(
        path,
        nodes.push({
          id: path,
          label: names.pop(),
          summary: path,
          kind: "code",
          size: 12,
          trail: ["code", ...names],
        }) - 1,
      );
    }
    edges.push(note, files.get(path));
    // Within its category, a note is filed under the folder of the first thing that it is about.
    if (!filed.has(note)) nodes[note].trail.push(...path.split("/").slice(0, -1));
    filed.add(note);
    if (freshness !== "fresh" && !nodes[note].mark)
      Object.assign(nodes[note], { mark: "stale", summary: `${nodes[note].summary}, its code has changed` });
  }
  for (const [note, links] of tally(data.leaving))
    nodes[note].caveat = `It also has ${count(links, "link")} with notes outside the scope.`;
  const graph = {
    nodes,
    edges,
    noun: "node",
    find: noteSearch(nodes),
    worded: (item) => (item.spans ? withCode(item.label) : item.label),
    group: (name, [first], depth) => ({
      label: depth > (first.kind === "code" ? 0 : 1) ? `${name}/` : name,
      hue: first.hue,
    }),
    edgeKind: (at) => data.edges[at]?.[2].replace("_", " ") ?? "about",
    inward: (kind) => INWARD.get(kind) ?? kind,
    describe: (node) => (node.kind === "code" ? h("p", h("code", node.id)) : describeNote(node)),
  };
  return explorer(graph, "Knowledge", "A ring marks a note whose code has changed; a dashed one has ended.");
}
