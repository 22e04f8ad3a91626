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
    note.text !== note.title && h("p.prose", note.text),
    facts([
      ["Id", h("code", note.id)],
      ["Trust", note.trust],
      ["Held", `from ${moment(note.valid_from)}${note.valid_to ? ` to ${moment(note.valid_to)}` : ""}`],
      ["Ended", note.reason],
      ["About", note.about.length ? note.about.map(subject) : null],
      ["Tags", note.tags.join(", ")],
      ["Source", note.source],
    ]),
  ];
}

async function knowledgeView() {
  const data = await part("knowledge");
  if (!data.notes.length)
    return {
      element: empty("No notes yet", h("code", "sia note add"), " keeps a decision, a bug or a lesson."),
    };
  const now = IS_SAVED ? (await part("project")).at : `${new Date().toISOString().slice(0, 19)}+00:00`;
  const nodes = data.notes.map(noteOf);
  for (const note of nodes) {
    note.mark = holdsAt(note, now) ? null : "ended";
    note.summary =
      note.kind +
      (note.place === "project" ? "" : `, ${note.place}`) +
      (note.mark ? ", does not hold now" : "");
  }
  const edges = data.edges.flatMap(([source, target]) => [source, target]);
  const files = new Map();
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
    if (freshness !== "fresh" && !nodes[note].mark)
      Object.assign(nodes[note], { mark: "stale", summary: `${nodes[note].summary}, its code has changed` });
  }
  const graph = {
    nodes,
    edges,
    noun: "node",
    group: (label, members) => ({ label, hue: members[0].hue }),
    edgeKind: (at) => data.edges[at]?.[2].replace("_", " ") ?? "about",
    inward: (kind) => INWARD.get(kind) ?? kind,
    describe: (node) => (node.kind === "code" ? h("p", h("code", node.id)) : describeNote(node)),
  };
  return explorer(graph, "Knowledge", "A ring marks a note whose code has changed; a dashed one has ended.");
}
