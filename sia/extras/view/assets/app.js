"use strict";
// The tabs, the search box, the theme and the keys.
//
// A view is an async function that gives {element}, and may add `search(words)`, `back()`, `restyle()` and `close()`,
// and `forgets`, the changes to the address that a new search brings.

const VIEWS = new Map([
  ["change", changeView],
  ["requirements", livingView],
  ["rules", rulesView],
  ["knowledge", knowledgeView],
  ["timeline", timelineView],
  ["files", filesView],
  ["communities", communitiesView],
]);
const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
const searchBox = byId("search");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let view = {};
let visits = 0;
let typing;
// The address after the last search. Back skips the keystrokes that led to it.
let typedAt;

const searched = () => searchBox.value.toLowerCase().split(/\s+/).filter(Boolean);

function showProject(project) {
  document.title = `${project.name} · SIA`;
  put(byId("project"), project.name);
  put(byId("where"), project.branch && tag(project.branch), project.scope && tag(`scope: ${project.scope}`));
  put(byId("when"), `${IS_SAVED ? "Saved, without private notes," : "Read"} on ${moment(project.at)}`);
}

async function visit() {
  const { view: wanted, argument } = address.read();
  const name = VIEWS.has(wanted) ? wanted : "change";
  const own = (visits += 1);
  for (const tab of byId("tabs").children) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  byId("tabs").querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "center" });
  view.close?.();
  view = {};
  clearTimeout(typing);
  typedAt = null;
  searchBox.value = address.get("q") ?? "";
  if (main.dataset.view !== name) lastingParts.clear();
  delete main.dataset.view;
  put(main, h("p.empty.waiting", { role: "status" }, "Reading the project…"));
  let next;
  try {
    const project = await part("project");
    showProject(project);
    next = await VIEWS.get(name)(project, argument);
  } catch (failure) {
    next = { element: h("div", { role: "alert" }, empty("This view cannot be shown", failure.message)) };
  }
  if (own !== visits) return;
  view = next;
  put(main, view.element);
  await view.search?.(searched());
  if (own !== visits) return;
  main.dataset.view = name;
  if (address.get("open")) main.querySelector("details.row[open]")?.scrollIntoView({ block: "nearest" });
}

function searchAgain() {
  clearTimeout(typing);
  if (searchBox.value === (address.get("q") ?? "")) return;
  address.set({ q: searchBox.value, ...view.forgets }, { replace: location.hash === typedAt });
  typedAt = location.hash;
  view.search?.(searched());
}

function switchTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme ?? (systemIsDark.matches ? "dark" : "light")) === "dark" ? "light" : "dark";
  view.restyle?.();
}

function moveFocus(step) {
  const items = [...main.querySelectorAll("[data-item]")];
  items[Math.max(0, items.indexOf(document.activeElement) + step)]?.focus();
  return items.length > 0;
}

/** Whether the key was used. */
function press({ key, target }) {
  if (key === "Escape") {
    if (target !== searchBox && view.back?.()) return true;
    searchBox.value = "";
    searchAgain();
    main.focus({ preventScroll: true });
  } else if (target === searchBox) return key === "ArrowDown" && moveFocus(1);
  else if (target.matches("select")) return false;
  else if (key === "ArrowDown" || key === "ArrowUp")
    return !target.matches("input") && moveFocus(key === "ArrowDown" ? 1 : -1);
  else if (key === "/") searchBox.focus();
  else if (key === "t") switchTheme();
  else if (/^[1-9]$/.test(key) && key <= VIEWS.size) location.hash = [...VIEWS.keys()][key - 1];
  else return false;
  return true;
}

put(
  byId("tabs"),
  [...VIEWS.keys()].map((name) => h("a", { href: `#${name}` }, name)),
);
byId("theme").addEventListener("click", switchTheme);
systemIsDark.addEventListener("change", () => view.restyle?.());
searchBox.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(searchAgain, 120);
});
addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event)) event.preventDefault();
});
addEventListener("hashchange", visit);
visit();
