// The entity graph. Choosing an entity, by pointer or from the menu, fetches its neighbours and lists its relations.
import { causeOf, on, toast, words } from "./app.js";

const root = document.getElementById("graph");
const choice = document.getElementById("graph-choice");
const panel = document.getElementById("graph-panel");
const explored = new Set();
const PADDING = 20;
const AREA_A_NODE = 115 * 115;
const LEAST_GAP = 115;
const LARGEST_FIT = 1.25;

const graph = cytoscape({
  container: document.getElementById("graph-canvas"),
  minZoom: 0.2,
  maxZoom: 3,
  boxSelectionEnabled: false,
  autounselectify: true,
});

// A canvas cannot read CSS variables, so the colours are taken from the elements that wear them.
function paint() {
  const { color: text, backgroundColor: surface, borderColor: line, fontFamily } = getComputedStyle(root);
  const muted = getComputedStyle(root.querySelector(".legend")).color;
  const kinds = [...root.querySelectorAll("[data-kind]")].map((key) => ({
    selector: `node[kind = "${key.dataset.kind}"]`,
    style: { "background-color": getComputedStyle(key, "::before").backgroundColor },
  }));
  const label = {
    "label": "data(label)",
    "font-family": fontFamily.replaceAll('"', ""),
    "text-outline-color": surface,
    "text-outline-width": 2,
    "text-wrap": "ellipsis",
    "text-max-width": 130,
  };
  const size = (node) => 16 + 5 * Math.log2(node.data("mentions"));
  graph.style([
    { selector: "node", style: { ...label, "width": size, "height": size, "color": text, "background-color": text, "font-size": 15, "text-valign": "bottom", "text-margin-y": 4 } },
    ...kinds,
    { selector: "edge", style: { ...label, "width": 1.2, "color": muted, "font-size": 12, "line-color": muted, "line-opacity": 0.55, "curve-style": "bezier", "target-arrow-shape": "triangle", "target-arrow-color": muted, "text-rotation": "autorotate" } },
    { selector: ".chosen", style: { "outline-width": 4, "outline-color": line, "outline-offset": 2, "font-weight": "bold" } },
    { selector: ".faded", style: { "opacity": 0.3 } },
  ]);
}

function fit(elements = graph.elements()) {
  graph.fit(elements, PADDING);
  if (graph.zoom() > LARGEST_FIT) graph.zoom(LARGEST_FIT);
  graph.center(elements);
}

async function fetchGraph(url) {
  let response;
  try {
    response = await fetch(url, { headers: { "HX-Request": "true", "HX-Current-URL": location.href } });
  } catch {
    return toast(words.offline, "error");
  }
  const login = response.headers.get("HX-Redirect");
  if (login) return location.assign(login);
  if (response.ok) return response.json();
  return toast(causeOf(response.status, response.headers.get("Content-Type"), await response.text()), "error");
}

async function load(url, near) {
  root.ariaBusy = "true";
  const found = await fetchGraph(url);
  const added = [...(found?.nodes ?? []), ...(found?.edges ?? [])].filter(({ id }) => !graph.hasElementWithId(id));
  if (found) explored.add(url);
  if (added.length) {
    // New nodes start around the one that led to them, so that the rest need hardly move.
    const { x, y } = near?.position() ?? { x: 0, y: 0 };
    graph.add(added.map((data, n) => ({ data, position: { x: x + 80 * Math.cos(n), y: y + 80 * Math.sin(n) } })));
    arrange(!near);
    listChoices();
  }
  root.ariaBusy = "false";
}

function arrange(afresh) {
  if (afresh) graph.layout({ name: "circle", fit: false }).run();
  graph.layout({ name: "cose", animate: false, fit: false, nodeDimensionsIncludeLabels: true, nodeRepulsion: 9000, idealEdgeLength: 70 }).run();
  spread();
  separate();
  fit();
}

// The layout knows nothing of the window's shape. Turned and stretched to it, the labels can stay large.
function spread() {
  const nodes = graph.nodes();
  const extent = () => nodes.boundingBox({ includeLabels: false });
  if (extent().w > extent().h !== graph.width() > graph.height()) {
    nodes.positions((node) => ({ x: node.position("y"), y: node.position("x") }));
  }
  const { w, h } = extent();
  const scale = Math.sqrt((nodes.length * AREA_A_NODE) / (graph.width() * graph.height()));
  const [across, down] = [(scale * graph.width()) / w, (scale * graph.height()) / h];
  nodes.positions((node) => ({ x: node.position("x") * across, y: node.position("y") * down }));
}

function separate() {
  const places = graph.nodes().map((node) => ({ ...node.position() }));
  for (let round = 0; round < 40; round++) {
    for (const [n, one] of places.entries()) {
      for (const other of places.slice(n + 1)) {
        const [x, y] = [other.x - one.x || 1, other.y - one.y];
        const push = Math.max(LEAST_GAP / Math.hypot(x, y) - 1, 0) / 4;
        Object.assign(one, { x: one.x - x * push, y: one.y - y * push });
        Object.assign(other, { x: other.x + x * push, y: other.y + y * push });
      }
    }
  }
  graph.nodes().positions((_, n) => places[n]);
}

function listChoices() {
  const nodes = graph.nodes().sort((a, b) => a.data("label").localeCompare(b.data("label")));
  choice.replaceChildren(choice.options[0], ...nodes.map((node) => new Option(node.data("label"), node.id())));
}

async function choose(id) {
  const node = graph.getElementById(id);
  const more = node.data("more");
  root.dataset.chosen = id;
  if (more && !explored.has(more)) await load(more, node);
  if (root.dataset.chosen !== id) return;
  choice.value = id;
  graph.elements().removeClass("chosen faded");
  panel.querySelector("[data-hint]").hidden = node.nonempty();
  panel.querySelector("[data-chosen]").hidden = node.empty();
  if (node.empty()) return;
  node.addClass("chosen");
  graph.elements().not(node.closedNeighborhood()).addClass("faded");
  fit(node.closedNeighborhood());
  Object.assign(panel.querySelector("h2 a"), { textContent: node.data("label"), href: node.data("url") });
  panel.querySelector("ul").replaceChildren(...node.connectedEdges().map(describe));
}

function describe(edge) {
  const link = Object.assign(document.createElement("a"), { className: "plain statement", textContent: edge.data("text"), href: edge.data("url") });
  const item = document.createElement("li");
  item.append(link);
  return item;
}

graph.on("tap", ({ target }) => choose(target === graph ? "" : (target.isEdge() ? target.source() : target).id()));
choice.addEventListener("change", () => choose(choice.value));
on("click", "[data-fit]", () => fit());
on("click", "[data-zoom]", (button) => {
  const renderedPosition = { x: graph.width() / 2, y: graph.height() / 2 };
  graph.zoom({ level: graph.zoom() * button.dataset.zoom, renderedPosition });
});
new MutationObserver(paint).observe(document.documentElement, { attributeFilter: ["data-theme"] });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);

paint();
await load(root.dataset.source);
if (root.dataset.start) choose(root.dataset.start);
