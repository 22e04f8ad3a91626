"use strict";
// A graph to walk through: a canvas, and beside it the same things as a list that the keyboard can reach.
//
// Beyond what grouping.js needs, a graph has a `noun` for its nodes, `group(name, members, depth)` for a group's
// label and hue, `edgeKind(position)`, `inward(kind)` to word an edge from its far end, and `describe(node)`.
// It may have `find(text)`, which gives {ranked, others, how}. A node that `isAside` shows only as a link of another.
//
// What is shown follows from the address alone: `q`, the filters, `in` for a group and `item` for a node.

function explorer(graph, title, subtitle) {
  graph.nodes.forEach((node, position) => (node.position = position));
  const own = graph.nodes.filter((node) => !node.isAside);
  const [canvas, crumbs, drawn, side] = [
    h("div.canvas", { "aria-hidden": true }),
    h("nav.crumbs", { "aria-label": "Where you are" }),
    h("small"),
    h("aside", { tabindex: -1 }),
  ];
  const key = (hue) => h("i.key", { "data-hue": hue });
  const hues = new Map(own.map((node) => [node.kind, node.hue]));
  const refilter = () => (address.set({ in: null, item: null }, { replace: true }), search());
  const filter = keptFilters(tally(own.map((node) => node.kind)), refilter, (kind) => key(hues.get(kind)));
  const stale = tally(own.filter((node) => node.mark === "stale").map((node) => node.mark));
  const staleFilter = keptFilters(stale, refilter, sign, "only");
  let root;
  // From the whole graph down to what is open.
  let trail = [];
  let items = [];
  let picture;
  let searches = 0;

  function open(item) {
    const hadFocus = side.contains(document.activeElement) || crumbs.contains(document.activeElement);
    address.set(item.members ? { in: item.id, item: null } : { item: item.id });
    show();
    if (hadFocus) side.focus({ preventScroll: true });
  }

  function itemButton(item) {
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
      h("span", graph.worded?.(item) ?? item.label, h("small", item.summary)),
      item.members && h("b", `${number(item.members.length)} ›`),
    );
  }

  const isNarrow = () => canvas.clientWidth < 500;
  const listed = (name, list) => h("section", name && h("h3", name), paged(list, itemButton));

  /** This and `showNode` fill the list. They give what could be drawn, and the part of it that is. */
  function showGroup(group) {
    const all = contents(group);
    const { ranked = all, others = [] } = group.found ?? {};
    put(
      side,
      all.length
        ? [
            h("h2", group.label),
            h("p.muted", group.summary ?? count(group.members.length, graph.noun)),
            listed(null, ranked),
            others.length > 0 && listed(ranked.length > 0 && "Other matches", others),
          ]
        : empty("Nothing matches", "Try other words, or fewer filters."),
    );
    return { all, shown: all.slice(0, isNarrow() ? MOST_WHEN_NARROW : MOST_SHOWN) };
  }

  function showNode(node) {
    const neighbours = neighboursOf(graph, node);
    const relations = Map.groupBy(neighbours, (each) =>
      each.isOutward ? each.kind : graph.inward(each.kind),
    );
    const ends = (list) => [...new Set(list.map((each) => each.node))];
    const [to, from] = [true, false].map((way) =>
      ends(neighbours.filter((each) => each.isOutward === way && each.node !== node)),
    );
    const sides = [from.filter((each) => !to.includes(each)), to].map((each) =>
      each.slice(0, isNarrow() ? MOST_WHEN_NARROW : MOST_ON_A_SIDE),
    );
    const detail = h("div");
    const counts = [...relations].map(([name, list]) => `${name} ${number(list.length)}`);
    put(
      side,
      h("h2", graph.worded?.(node) ?? node.label),
      detail,
      h(
        "p.links",
        h("strong", count(neighbours.length, "link")),
        counts.length > 0 && `: ${counts.join(", ")}`,
      ),
      node.caveat && h("p.muted", node.caveat),
      [...relations].map(([name, list]) => listed(`${name} (${number(list.length)})`, ends(list))),
    );
    Promise.resolve(graph.describe(node)).then(
      (found) => put(detail, found),
      (failure) => put(detail, failure.message),
    );
    return { all: [...new Set([node, ...from, ...to])], shown: [node, ...sides.flat()], sides };
  }

  const contents = (group) =>
    group.found
      ? group.members
      : contentsOf(graph, group, group === root && graph.opensGrouped && !searched().length ? 1 : MOST_SHOWN);

  function show() {
    const [group, name] = [address.get("in"), address.get("item")];
    const node = name && graph.nodes.find((each) => each.id === name);
    trail = [...groupsDownTo(root, group, contents), ...(node ? [node] : [])];
    const last = trail.at(-1);
    const { all, shown, sides } = (last.members ? showGroup : showNode)(last);
    if (name && !node) side.prepend(h("p.notice", h("code", name), " is not in this page."));
    side.scrollTop = 0;
    items = shown;
    // Around a node, the links among its neighbours would hide its own.
    const links = linksAmong(graph, items).filter((each) => !sides || !each.source || !each.target);
    const crumb = (each) =>
      h(
        "button",
        { onclick: () => open(each), "aria-current": each === last ? "location" : null },
        shorten(each.label.replaceAll("`", ""), 28),
      );
    put(crumbs, trail.map(crumb));
    const centre = sides ? 1 : 0;
    put(
      drawn,
      shown.length < all.length &&
        `${shown.length - centre} of ${number(all.length - centre)} are drawn. The list has them all. `,
      links.length > MOST_LINKS && `The strongest ${MOST_LINKS} of ${links.length} links are drawn.`,
    );
    picture ??= drawing(canvas, (at) => open(items[at]));
    picture.show(items, links, sides);
  }

  async function matching(text) {
    const allowed = (node) => filter.allows(node.kind) && staleFilter.allows(node.mark);
    const words = searched();
    const members = own.filter(
      (node) => allowed(node) && (!text || matches(words, node.id, node.label, node.words ?? "")),
    );
    if (!text || !graph.find) return { members };
    const { how, ...found } = await graph.find(text);
    const ranked = found.ranked.filter(allowed);
    const all = [...new Set([...ranked, ...found.others.filter(allowed), ...members])];
    return { members: all, found: { ranked, others: all.slice(ranked.length) }, summary: how };
  }

  async function search() {
    const [turn, text] = [(searches += 1), address.get("q")?.trim()];
    side.ariaBusy = true;
    const found = await matching(text).catch((failure) => ({ members: [], failure }));
    if (turn !== searches) return;
    side.ariaBusy = null;
    const label = text || found.members.length < own.length ? "Matches" : "Everything";
    root = { id: null, label, depth: 0, ...found };
    show();
    if (found.failure)
      put(side, h("div", { role: "alert" }, empty("The search failed", found.failure.message)));
  }

  const tool = (text, name, onclick) => h("button", { "aria-label": name, title: name, onclick }, text);
  const tools = h(
    "div.tools",
    tool("+", "Zoom in", () => picture?.zoom(1.3)),
    tool("−", "Zoom out", () => picture?.zoom(1 / 1.3)),
    tool("Fit", "Fit", () => picture?.fit()),
  );
  return {
    element: h(
      "div.stack",
      h(
        "div.bar",
        heading(title, subtitle),
        h("div.bar", hues.size > 1 && filter.element, stale.size > 0 && staleFilter.element),
      ),
      h("section.card.explorer", h("div.stage", h("div.bar", crumbs, tools, drawn), canvas), side),
    ),
    search,
    forgets: { in: null, item: null },
    back: () => trail.length > 1 && (open(trail.at(-2)), true),
    restyle: () => picture?.restyle(),
    close: () => ((searches += 1), picture?.close()),
  };
}
