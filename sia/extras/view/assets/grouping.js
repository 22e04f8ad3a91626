"use strict";
// Keeping a graph of any size to a few dozen things on screen.
//
// A graph is {nodes, edges}. A node has an `id`, a `label`, a `kind` and a `trail`, the names of the groups that it is in.
// The edges are a flat list of positions among the nodes: source, target, source, target.

const MOST_SHOWN = 40;
const MOST_ON_A_SIDE = 14;
const MOST_WHEN_NARROW = 9;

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
  const group = ([name, own]) => ({
    id: own[0].trail.slice(0, depth + 1).join("/"),
    depth: depth + 1,
    members: own,
    ...graph.group(name, own, depth),
  });
  return [...[...groups].map(group).sort((a, b) => b.members.length - a.members.length), ...loose];
}

/** The groups from `top` to the one of that id, or as far towards it as there are any. */
function groupsDownTo(top, id, contents) {
  if (id === null || id === top.id) return [top];
  const inner = contents(top).filter((each) => each.members);
  const next = inner.find((each) => each.id === id) ?? inner.find((each) => id.startsWith(`${each.id}/`));
  return [top, ...(next ? groupsDownTo(next, id, contents) : [])];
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

/** Each edge of one node, as the node at its other end. Those that lead from it come first. */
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
  return found.sort((a, b) => b.isOutward - a.isOutward || (a.node.id < b.node.id ? -1 : 1));
}
