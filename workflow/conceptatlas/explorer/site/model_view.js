// One model: its tree, its map and the details of what is selected, kept in step by the address.
"use strict";

let openModel = null;

async function modelView(index, state, isCurrent) {
  const entry = named(index.models, state.model, "model");
  const model = await loadModel(entry.name);
  const row = state.token == null ? -1 : model.row(state.token);
  const community = state.community == null ? -1 : model.community(state.community);
  const [neighbours, details] = await Promise.all([
    row < 0 ? [] : model.nearest(row),
    community < 0 ? null : model.details(community),
  ]);
  if (!isCurrent()) return;
  if (openModel?.model !== model || !openModel.root.isConnected) {
    openModel = modelParts(index, model);
    showPage(openModel.root);
  }
  const { map, tree, panel, levels } = openModel;
  const level = model.ks.indexOf(Number(state.level));
  levels.lastChild.value = level < 0 ? "" : state.level;
  const hadFocus = panel.contains(document.activeElement);
  fill(
    panel,
    row >= 0 && tokenDetails(model, row, neighbours, community),
    details && communityDetails(model, community, details, entry.can_run),
    row < 0 && !details && modelDetails(entry),
  );
  panel.scrollTop = 0;
  if (hadFocus) panel.focus();
  tree.show(community);
  map.show({ community, row, level, neighbours: neighbours.map((at) => at.row) }, state.at);
}

function modelParts(index, model) {
  const [map, tree] = [new TokenMap(model), new CommunityTree(model)];
  const panel = element("aside", { class: "details", tabindex: -1, "aria-label": "Details" });
  const names = index.models.map(({ name }) => [name, name]);
  const models = choice("Model", names, model.name, (name) => go({ view: "model", model: name }));
  const ks = [["", "automatic"], ...model.ks.map((k) => [k, `k = ${k}`])];
  const levels = choice("Level shown", ks, "", (level) =>
    go({ ...currentState(), level, at: map.at }),
  );
  const search = searchBox("Find a word or a label", (query) => [
    ...model.search(query, 8).map((row) => ({
      text: model.shown(row),
      detail: model.names[model.community(model.tokenState(row).community)],
      state: model.tokenState(row),
    })),
    ...model.searchLabels(query, 4).map((community) => ({
      text: model.names[community],
      detail: `a community of ${counted(model.sizes[community], "token")}`,
      state: model.communityState(community),
    })),
  ]);
  const showAll = () => {
    go({ ...model.communityState(-1), level: currentState().level });
    map.look(WHOLE_MAP);
  };
  const tools = element(
    "div",
    { class: "tools" },
    button("Whole map", showAll),
    button("+", () => map.move(0, 0, 1.5), { "aria-label": "Zoom in" }),
    button("−", () => map.move(0, 0, 1 / 1.5), { "aria-label": "Zoom out" }),
    levels,
  );
  const root = element(
    "div",
    { class: "model" },
    element("div", { class: "finder" }, models, search, tree.list),
    element("div", { class: "map" }, tools, element("div", {}, map.canvas, map.tip), map.legend),
    panel,
  );
  return { model, root, map, tree, panel, levels };
}
