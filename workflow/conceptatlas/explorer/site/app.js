// Showing the view that the address names.
"use strict";

const VIEWS = {
  overview: { title: "Overview", show: overview },
  model: { title: "Models", show: modelView },
  alignment: { title: "Agreement", show: alignmentView },
  pair: { under: "alignment", show: pairView },
  health: { title: "Health", show: healthView },
  compare: { title: "Training", show: compareView, needs: "compare" },
  audit: { title: "Audit", show: auditView, needs: "audits" },
  proof: { title: "Edit", show: proofView, needs: "proofs" },
  edit: { title: "Experiments", show: editView, needs: "edits" },
  tasks: { title: "Tasks", show: tasksView, needs: "tasks" },
  layers: { title: "Layers", show: layersView, needs: "layers" },
  downloads: { title: "Figures and tables", show: downloadsView },
  provenance: { title: "Methods", show: provenanceView },
};
const main = document.querySelector("main");
let shownView = null;
let turn = 0;

/** Replace the view. Within one view, the scroll and the control in use stay as they were. */
function showPage(root) {
  const { view } = currentState();
  const { name, type } = main.contains(document.activeElement) ? document.activeElement : {};
  const scrolled = view === shownView ? main.scrollTop : 0;
  main.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  fill(main, root);
  const controls = view === shownView ? [...main.querySelectorAll("select, input")] : [];
  (controls.find((at) => at.name === name && at.type === type) ?? main).focus({
    preventScroll: true,
  });
  main.scrollTop = scrolled;
  shownView = view;
}

const showText = (...children) => showPage(element("div", { class: "page" }, children));

async function route() {
  const ours = ++turn;
  const state = currentState();
  const name = Object.hasOwn(VIEWS, state.view) ? state.view : "overview";
  main.setAttribute("aria-busy", "true");
  try {
    const index = await loadData("index");
    const current = VIEWS[name].under ?? name;
    const tabs = Object.entries(VIEWS).filter(
      ([, { title, needs }]) => title && (!needs || index[needs].length),
    );
    const tab = ([view, { title }]) =>
      element("a", { href: address({ view }), "aria-current": view === current && "page" }, title);
    fill(document.querySelector("nav"), tabs.map(tab));
    document.title = `${state.model ?? VIEWS[current].title} – conceptatlas`;
    await VIEWS[name].show(index, state, () => ours === turn);
  } catch (error) {
    const problem = element("p", { class: "warning", role: "alert" }, error.message);
    if (ours === turn) showText(problem, link({}, "Go to the overview"));
  }
  if (ours === turn) main.setAttribute("aria-busy", "false");
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  route();
}

document.querySelector("#theme").onclick = () =>
  setTheme(document.documentElement.dataset.theme !== "dark");
prefersDark.onchange = () => setTheme(prefersDark.matches);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const field = main.querySelector("input[type=search]");
  if (event.key !== "/" || !field || event.target === field) return;
  event.preventDefault();
  field.focus();
  field.select();
});
setTheme(prefersDark.matches);
