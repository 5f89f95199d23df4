// Showing the view that the address names.
import { auditView } from "./audit_view.js";
import { downloadsView } from "./downloads.js";
import { editView } from "./edit_view.js";
import { address, button, currentState, element, fill, link, preference } from "./elements.js";
import { compareView, healthView } from "./health_view.js";
import { layersView } from "./layers_view.js";
import { loadData } from "./loading.js";
import { modelView } from "./model_view.js";
import { overview } from "./overview.js";
import { main, showText } from "./page.js";
import { alignmentView, pairView } from "./pair_view.js";
import { proofView } from "./proof_view.js";
import { provenanceView } from "./provenance.js";
import { shortcutsView } from "./shortcuts_view.js";
import { tasksView } from "./tasks_view.js";

const VIEWS = {
  overview: { title: "Overview", show: overview },
  model: { title: "Models", show: modelView },
  alignment: { title: "Agreement", show: alignmentView },
  pair: { under: "alignment", show: pairView },
  health: { title: "Health", show: healthView },
  compare: { title: "Training", show: compareView, needs: "compare" },
  audit: { title: "Audit", show: auditView, needs: "audits" },
  shortcuts: { title: "Shortcuts", show: shortcutsView, needs: "shortcuts" },
  proof: { title: "Edit", show: proofView, needs: "proofs" },
  edit: { title: "Experiments", show: editView, needs: "edits" },
  tasks: { title: "Tasks", show: tasksView, needs: "tasks" },
  layers: { title: "Layers", show: layersView, needs: "layers" },
  downloads: { title: "Figures and tables", show: downloadsView },
  provenance: { title: "Methods", show: provenanceView },
};
let turn = 0;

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
    document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest" });
    await VIEWS[name].show(index, state, () => ours === turn);
  } catch (error) {
    const problem = element("p", { class: "warning", role: "alert" }, error.message);
    if (ours === turn) {
      const ways = [button("Try again", route), link({}, "Go to the overview")];
      showText(problem, element("p", { class: "tools" }, ways));
    }
  }
  if (ours === turn) main.setAttribute("aria-busy", "false");
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  route();
}

document.querySelector("#theme").onclick = () => {
  const isDark = document.documentElement.dataset.theme !== "dark";
  setTheme(isDark);
  preference("theme", isDark ? "dark" : "light");
};
prefersDark.onchange = () => setTheme(prefersDark.matches);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const field = main.querySelector("input[type=search]");
  if (event.key !== "/" || !field || event.target.matches("input, textarea")) return;
  event.preventDefault();
  field.focus();
  field.select();
});
setTheme(preference("theme") ? preference("theme") === "dark" : prefersDark.matches);
