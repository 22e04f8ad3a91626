"use strict";
// Drawing items and links with Cytoscape, in the colours of the page.

const HUES = 9;
const MOST_LINKS = 120;

function graphStyle() {
  const colour = (name) => {
    const probe = document.body.appendChild(h("i"));
    probe.style.color = `var(--${name})`;
    const found = getComputedStyle(probe).color;
    probe.remove();
    return found;
  };
  const rule = (selector, style) => ({ selector, style });
  const text = {
    "font-family": getComputedStyle(document.body).fontFamily,
    "text-background-color": colour("card"),
    "text-background-opacity": 0.85,
    "text-background-padding": 2,
    "text-background-shape": "roundrectangle",
  };
  return [
    rule("node", {
      ...text,
      label: "data(label)",
      width: "data(size)",
      height: "data(size)",
      color: colour("ink"),
      "background-color": colour("faint"),
      "font-size": 13,
      "text-valign": "bottom",
      "text-margin-y": 6,
      "text-wrap": "wrap",
      "text-max-width": 140,
      "overlay-opacity": 0,
    }),
    ...Array.from({ length: HUES }, (_, hue) =>
      rule(`node[hue = ${hue}]`, {
        "background-color": colour(`hue-${hue}`),
        "border-color": colour(`hue-${hue}`),
      }),
    ),
    rule("node.group", {
      shape: "round-rectangle",
      "background-opacity": 0.25,
      "border-width": 2,
      "font-weight": "bold",
    }),
    rule("node.ended", {
      "background-opacity": 0.2,
      "border-width": 2,
      "border-style": "dashed",
      color: colour("muted"),
    }),
    rule("node.stale", { "outline-width": 3, "outline-offset": 2, "outline-color": colour("warn") }),
    rule("edge", {
      ...text,
      width: "data(width)",
      "curve-style": "bezier",
      "target-arrow-shape": "triangle",
      "arrow-scale": 1,
      "line-color": colour("faint"),
      "target-arrow-color": colour("faint"),
      opacity: "data(opacity)",
      "font-size": 11,
      color: colour("muted"),
      "text-rotation": "autorotate",
      label: "data(label)",
      events: "no",
    }),
    rule("edge.contradicts", {
      "line-color": colour("bad"),
      "target-arrow-color": colour("bad"),
      "line-style": "dashed",
    }),
    rule("edge.near", { "line-color": colour("accent"), "target-arrow-color": colour("accent"), opacity: 1 }),
    rule("node.chosen", {
      "underlay-color": colour("accent"),
      "underlay-opacity": 0.25,
      "underlay-padding": 8,
      "underlay-shape": "ellipse",
      "font-weight": "bold",
    }),
    rule("node.before", { "text-halign": "left", "text-margin-x": -6 }),
    rule("node.after", { "text-halign": "right", "text-margin-x": 6 }),
    rule("node.before, node.after", { "text-valign": "center", "text-margin-y": 0, "text-wrap": "ellipsis" }),
    rule(".far", { opacity: 0.2 }),
  ];
}

function elementsOf(items, links) {
  const largest = Math.max(...items.map((item) => item.members?.length ?? 1));
  const strongest = links.toSorted((a, b) => b.weight - a.weight).slice(0, MOST_LINKS);
  const node = (item, at) => ({
    data: {
      id: `${at}`,
      label:
        shorten(item.label.replaceAll("`", ""), 48) +
        (item.members ? `\n${number(item.members.length)}` : ""),
      hue: item.hue ?? -1,
      size: item.members ? 26 + 34 * Math.sqrt(item.members.length / largest) : (item.size ?? 22),
    },
    classes: [item.members && "group", item.mark].filter(Boolean),
    // Starting from a spiral, the layout is much the same each time.
    position: { x: 70 * Math.sqrt(at) * Math.cos(at * 2.4), y: 50 * Math.sqrt(at) * Math.sin(at * 2.4) },
  });
  const edge = ({ source, target, weight, kind }) => ({
    data: {
      source: `${source}`,
      target: `${target}`,
      // Among many links, only the strong ones stand out.
      opacity: links.length < 40 ? 0.85 : 0.4 + 0.4 * Math.sqrt((weight - 1) / strongest[0].weight),
      width: 1.2 + Math.min(3, Math.log2(weight) / 2),
      label: weight > 1 || ["imports", "about"].includes(kind) ? "" : kind,
    },
    classes: kind === "contradicts" ? [kind] : [],
  });
  return [...items.map(node), ...strongest.map(edge)];
}

/** Stretch the layout to the shape of the canvas, then push apart whatever overlaps, labels included. */
function spread(cy) {
  const [width, height] = [cy.width(), cy.height()];
  const whole = cy.nodes().boundingBox({ includeLabels: false });
  const share = Math.min(1, 0.5 + cy.nodes().length / 25);
  const boxes = cy.nodes().map((node) => {
    const { w, h } = node.boundingBox();
    const x = ((node.position("x") - whole.x1) / whole.w) * (width - 180) * share;
    const y = ((node.position("y") - whole.y1) / whole.h) * (height - 120) * share;
    return { x, y, w: w + 10, h: h + 14 };
  });
  for (let round = 0; round < 80; round += 1) {
    boxes.forEach((a, at) => {
      for (const b of boxes.slice(at + 1)) {
        const overlap = {
          x: (a.w + b.w) / 2 - Math.abs(a.x - b.x),
          y: (a.h + b.h) / 2 - Math.abs(a.y - b.y),
        };
        const axis = overlap.x / width < overlap.y / (height * 0.6) ? "x" : "y";
        const push = (Math.max(0, overlap[axis]) / 2) * (a[axis] < b[axis] ? 1 : -1);
        a[axis] -= push;
        b[axis] += push;
      }
    });
  }
  cy.nodes().positions((_, at) => boxes[at]);
}

/** The first node in the middle, those that lead to it on its left, and those that it leads to on its right. */
function flank(cy, [before, after]) {
  const reach = Math.max(70, Math.min(260, cy.width() / 2 - 180));
  const column = (side, x) => side.map((_, at) => ({ x, y: 38 * (at - (side.length - 1) / 2) }));
  const places = [{ x: 0, y: 0 }, ...column(before, -reach), ...column(after, reach)];
  cy.nodes().forEach((node, at) => {
    node.position(places[at]).addClass(!at ? "chosen" : at <= before.length ? "before" : "after");
  });
}

/** `container` must be in the document. `onOpen` is given the position of an item that was clicked. */
function drawing(container, onOpen) {
  const cy = cytoscape({
    container,
    style: graphStyle(),
    minZoom: 0.15,
    maxZoom: 3,
    boxSelectionEnabled: false,
    autounselectify: true,
  });
  const fit = () => {
    cy.fit(undefined, 28);
    if (cy.zoom() > 1.15) cy.zoom(1.15).center();
  };
  const highlight = (at) => {
    cy.elements().removeClass("far near");
    if (at === null) return;
    const node = cy.getElementById(`${at}`);
    cy.elements().not(node.closedNeighborhood()).addClass("far");
    node.connectedEdges().addClass("near");
  };
  cy.on("tap", "node", (event) => onOpen(+event.target.id()));
  cy.on("mouseover", "node", (event) => highlight(event.target.id()));
  cy.on("mouseout", "node", () => highlight(null));
  cy.on("resize", fit);
  return {
    highlight,
    fit,
    zoom: (factor) =>
      cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } }),
    restyle: () => cy.style(graphStyle()),
    close: () => cy.destroy(),
    show(items, links, sides) {
      cy.elements().remove();
      if (!items.length) return;
      cy.add(elementsOf(items, links));
      if (sides) return (flank(cy, sides), fit());
      cy.layout({
        name: "cose",
        animate: false,
        fit: false,
        numIter: 400,
        idealEdgeLength: 70,
        nodeRepulsion: 60_000,
        componentSpacing: 70,
        nodeDimensionsIncludeLabels: true,
      }).run();
      spread(cy);
      fit();
    },
  };
}
