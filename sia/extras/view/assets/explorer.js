"use strict";
// A graph to walk through: a canvas, and beside it the same things as a list that the keyboard can reach.
//
// Beyond what grouping.js needs, a graph has a `noun` for its nodes, `group(name, members, depth)` for a group's
// label and hue, `edgeKind(position)`, `inward(kind)` to word an edge from its far end, and `describe(node)`.

function explorer(graph, title, subtitle) {
  graph.nodes.forEach((node, position) => (node.position = position));
  const [canvas, crumbs, side] = [
    h("div.canvas", { "aria-hidden": true }),
    h("nav.crumbs", { "aria-label": "Where you are" }),
    h("aside", { tabindex: -1 }),
  ];
  const key = (hue) => h("i.key", { "data-hue": hue });
  const hues = new Map();
  for (const node of graph.nodes) hues.set(node.kind, node.hue);
  const filter = filters(
    tally(graph.nodes.map((node) => node.kind)),
    () => search(searched()),
    (kind) => key(hues.get(kind)),
  );
  // The groups and nodes that were opened, from the whole graph on.
  let trail = [];
  let items = [];
  let picture;

  function go(next) {
    const hadFocus = side.contains(document.activeElement) || crumbs.contains(document.activeElement);
    trail = next;
    show();
    if (hadFocus) side.focus();
  }

  const open = (item) =>
    go(trail.includes(item) ? trail.slice(0, trail.indexOf(item) + 1) : [...trail, item]);

  function itemButton(item, note) {
    const point = () => picture.highlight(items.includes(item) ? items.indexOf(item) : null);
    const leave = () => picture.highlight(null);
    return h(
      "button.item",
      {
        "data-item": "",
        onclick: () => open(item),
        onfocus: point,
        onmouseenter: point,
        onblur: leave,
        onmouseleave: leave,
      },
      key(item.hue),
      h("span", item.label, h("small", note ?? item.summary)),
      item.members && h("b", `${number(item.members.length)} ›`),
    );
  }

  function showGroup(group) {
    const few = trail.length === 1 && graph.opensGrouped && !searched().length ? 1 : MOST_SHOWN;
    items = contentsOf(graph, group, few);
    const head = [
      h("h2", group.label),
      h("p.muted", group.summary ?? count(group.members.length, graph.noun)),
    ];
    put(side, items.length ? [head, items.map((item) => itemButton(item))] : empty("Nothing matches"));
  }

  function showNode(node) {
    const neighbours = neighboursOf(graph, node);
    items = [...new Set([node, ...neighbours.slice(0, MOST_NEIGHBOURS).map((each) => each.node)])];
    const detail = h("div");
    const line = (each) => itemButton(each.node, each.isOutward ? each.kind : graph.inward(each.kind));
    put(
      side,
      h("h2", node.label),
      detail,
      h("h3", count(neighbours.length, "link")),
      paged(neighbours, line, MOST_NEIGHBOURS),
    );
    Promise.resolve(graph.describe(node)).then(
      (found) => put(detail, found),
      (failure) => put(detail, failure.message),
    );
  }

  function show() {
    const last = trail.at(-1);
    (last.members ? showGroup : showNode)(last);
    const links = linksAmong(graph, items);
    const crumb = (each) =>
      h(
        "button",
        { onclick: () => open(each), "aria-current": each === last ? "location" : null },
        shorten(each.label, 28),
      );
    put(
      crumbs,
      trail.map(crumb),
      links.length > MOST_LINKS && h("small", `the strongest ${MOST_LINKS} of ${links.length} links`),
    );
    picture ??= drawing(canvas, (at) => open(items[at]));
    picture.show(items, links, last);
  }

  function search(words) {
    const members = graph.nodes.filter(
      (node) =>
        filter.allows(node.kind) && (!words.length || matches(words, node.id, node.label, node.words ?? "")),
    );
    go([{ label: members.length < graph.nodes.length ? "Matches" : "Everything", members, depth: 0 }]);
  }

  const tool = (text, name, onclick) => h("button", { "aria-label": name, title: name, onclick }, text);
  const tools = h(
    "div.tools",
    tool("+", "Zoom in", () => picture.zoom(1.3)),
    tool("−", "Zoom out", () => picture.zoom(1 / 1.3)),
    tool("Fit", "Fit", () => picture.fit()),
  );
  return {
    element: h(
      "div.stack",
      h("div.bar", heading(title, subtitle), hues.size > 1 && filter.element),
      h("section.card.explorer", h("div.stage", h("div.bar", crumbs, tools), canvas), side),
    ),
    search,
    back: () => trail.length > 1 && (go(trail.slice(0, -1)), true),
    restyle: () => picture?.restyle(),
    close: () => picture?.close(),
  };
}
