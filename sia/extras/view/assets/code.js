"use strict";
// The files and their imports, grouped by folder or by community.

const ROLE_HUES = new Map(
  Object.entries({ source: 0, test: 1, example: 2, config: 5, doc: 6, generated: 8 }),
);
const noCode = (title, { scope }) => ({
  element: empty(
    scope ? `No source files in ${scope}` : "No source files yet",
    `${title} It needs code in a language that SIA reads. Next: `,
    h("code", scope ? "sia view" : "sia next"),
  ),
});

function fileGraph(data) {
  const nodes = [...data.files, ...data.outside].map(([id, kind, lines], at) => {
    const isAside = at >= data.files.length;
    const trail = id.split("/");
    return {
      id,
      label: trail.pop(),
      summary: isAside ? `${id}, outside the scope` : id,
      isAside,
      caveat: isAside && "It is outside the scope, so only its links with files inside are counted.",
      kind,
      lines,
      trail,
      hue: ROLE_HUES.get(kind),
      size: 14 + Math.min(22, Math.sqrt(lines)),
    };
  });
  return {
    nodes,
    edges: data.imports,
    noun: "file",
    group: (name, members, depth) => ({
      label: `${name}/`,
      summary: depth ? `${members[0].trail.slice(0, depth + 1).join("/")}/` : undefined,
      hue: members[members.length >> 1].hue,
    }),
    edgeKind: () => "imports",
    inward: () => "imported by",
    describe: (file) =>
      facts([
        ["Path", h("code", file.id)],
        ["Role", file.kind],
        ["Lines", number(file.lines)],
        ["Community", file.words],
      ]),
  };
}

async function filesView(project) {
  const data = await lastingPart("files");
  return data.files.length
    ? explorer(fileGraph(data), "File dependencies", "An arrow leads from a file to one that it imports.")
    : noCode("This view shows which file imports which.", project);
}

async function communitiesView(project) {
  const data = await lastingPart("communities");
  const graph = fileGraph(data);
  const known = new Map(data.communities.map((each) => [each.id, each]));
  const homes = new Map();
  for (const { id, name, files } of data.communities) {
    const numbers = id.split(".");
    const home = {
      trail: numbers.map((_, at) => numbers.slice(0, at + 1).join(".")),
      hue: (numbers[0] - 1) % HUES,
      words: name,
    };
    for (const path of files) homes.set(path, home);
  }
  if (!homes.size) return noCode("This view groups the files that import one another.", project);
  // Communities hold source alone, so a test shows only as a link of a file.
  for (const file of graph.nodes) Object.assign(file, homes.get(file.id) ?? { isAside: true });
  const group = (id, members) => ({
    label: known.get(id).name,
    summary: known.get(id).summary,
    hue: members[0].hue,
  });
  return explorer(
    { ...graph, group, opensGrouped: true },
    "Communities",
    "Files that import one another, as areas, the modules in those, and their groups.",
  );
}
