"use strict";
// Keeping a graph of any size to a few dozen things on screen.
//
// A graph is {nodes, edges}. A node has an `id`, a `label`, a `kind` and a `trail`, the names of the groups that it is in.
// The edges are a flat list of positions among the nodes: source, target, source, target.

const MOST_SHOWN = 40;
const MOST_NEIGHBOURS = 24;

/** Too many things, as runs of neighbours in the alphabet. */
function inRuns(items, depth) {
  const size = Math.max(Math.ceil(items.length / 24), 24);
  const sorted = items.toSorted((a, b) => (a.label < b.label ? -1 : 1));
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => {
    const run = sorted.slice(at * size, (at + 1) * size);
    const label = `${shorten(run[0].label, 16)} – ${shorten(run.at(-1).label, 16)}`;
    return { id: `run ${depth} ${at}`, label, depth, members: run.flatMap((item) => item.members ?? item) };
  });
}

/** What to show of a group: its nodes when there are at most `few`, or else the groups in it. */
function contentsOf(graph, { members, depth }, few) {
  if (members.length <= few) return members;
  const [groups, loose] = [new Map(), []];
  for (const node of members) {
    const name = node.trail[depth];
    if (name === undefined) loose.push(node);
    else if (groups.has(name)) groups.get(name).push(node);
    else groups.set(name, [node]);
  }
  if (groups.size === 1 && !loose.length) return contentsOf(graph, { members, depth: depth + 1 }, few);
  const group = ([name, own]) =>
    own.length === 1
      ? own[0]
      : { id: `group ${name}`, depth: depth + 1, members: own, ...graph.group(name, own, depth) };
  const items = [
    ...[...groups].map(group).sort((a, b) => (b.members?.length ?? 1) - (a.members?.length ?? 1)),
    ...loose,
  ];
  return items.length > MOST_SHOWN ? inRuns(items, depth) : items;
}

/** The edges between the items, each with the number of the graph's own that it stands for. */
function linksAmong(graph, items) {
  const holder = new Int32Array(graph.nodes.length).fill(-1);
  items.forEach((item, at) => (item.members ?? [item]).forEach((node) => (holder[node.position] = at)));
  const links = new Map();
  for (let at = 0; at < graph.edges.length; at += 2) {
    const source = holder[graph.edges[at]];
    const target = holder[graph.edges[at + 1]];
    if (source < 0 || target < 0 || source === target) continue;
    const key = source * items.length + target;
    if (!links.has(key)) links.set(key, { source, target, weight: 0, kind: graph.edgeKind(at / 2) });
    links.get(key).weight += 1;
  }
  return [...links.values()];
}

/** Each edge of one node, as the node at its other end. */
function neighboursOf(graph, node) {
  const found = [];
  for (let at = 0; at < graph.edges.length; at += 1) {
    if (graph.edges[at] === node.position)
      found.push({
        node: graph.nodes[graph.edges[at ^ 1]],
        isOutward: at % 2 === 0,
        kind: graph.edgeKind(at >> 1),
      });
  }
  return found;
}
