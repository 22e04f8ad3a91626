"use strict";
// The files and their imports, grouped by folder or by community.

const ROLE_HUES = new Map(
  Object.entries({ source: 0, test: 1, example: 2, config: 5, doc: 6, generated: 8 }),
);
const noCode = () => ({
  element: empty("No source files", "SIA found no code here in a language that it reads."),
});

function fileGraph(data) {
  const nodes = data.files.map(([id, kind, lines]) => {
    const trail = id.split("/");
    return {
      id,
      label: trail.pop(),
      summary: id,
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
    group: (name, members) => ({ label: `${name}/`, hue: members[members.length >> 1].hue }),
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

async function filesView() {
  const data = await part("files");
  return data.files.length
    ? explorer(fileGraph(data), "File dependencies", "An arrow leads from a file to one that it imports.")
    : noCode();
}

async function communitiesView() {
  const data = await part("communities");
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
  if (!homes.size) return noCode();
  // Communities hold source alone, so the other files go, and the edges are numbered anew.
  const [nodes, edges] = [[], []];
  const places = graph.nodes.map((file) =>
    homes.has(file.id) ? nodes.push(Object.assign(file, homes.get(file.id))) - 1 : -1,
  );
  for (let at = 0; at < data.imports.length; at += 2) {
    const [source, target] = [places[data.imports[at]], places[data.imports[at + 1]]];
    if (source >= 0 && target >= 0) edges.push(source, target);
  }
  const group = (id, members) => ({
    label: known.get(id).name,
    summary: known.get(id).summary,
    hue: members[0].hue,
  });
  return explorer(
    { ...graph, nodes, edges, group, opensGrouped: true },
    "Communities",
    "Files that import one another, as areas, the modules in those, and their groups.",
  );
}
