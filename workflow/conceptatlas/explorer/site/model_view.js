// One model: its tree, its map and the details of what is selected, kept in step by the address.
import { colourings } from "./colouring.js";
import { communityDetails, modelDetails, tokenDetails } from "./details.js";
import {
  button,
  choice,
  count,
  counted,
  currentState,
  element,
  fill,
  go,
  named,
  warning,
} from "./elements.js";
import { tokenMatches } from "./lookup.js";
import { TokenMap, WHOLE_MAP } from "./map.js";
import { loadModel } from "./model.js";
import { handToNotebook } from "./notebook.js";
import { setTitle, showPage } from "./page.js";
import { searchBox } from "./search_box.js";
import { MOST_WORDS, selectionDetails, selectionOf, wordsForm } from "./selection.js";
import { CommunityTree } from "./tree.js";

export let openModel = null;

export async function modelView(index, state, isCurrent) {
  const entry = named(index.models, state.model, "model");
  const model = await loadModel(entry.name);
  const row = state.token == null ? -1 : model.row(state.token);
  const community = state.community == null ? -1 : model.community(state.community);
  const level = model.ks.indexOf(Number(state.level));
  const choices = colourings(index, model);
  const colouring = choices.find(({ name }) => name === state.colour);
  const shadedDepth = level >= 0 ? level : community < 0 ? 0 : model.depths[community];
  const [neighbours, details, members, shading] = await Promise.all([
    row < 0 ? [] : model.nearest(row),
    community < 0 ? null : model.details(community),
    community < 0 ? null : model.rankedMembers(community),
    colouring?.load(shadedDepth),
  ]);
  if (!isCurrent()) return;
  if (openModel?.model !== model) openModel = modelParts(index, model, choices);
  const { root, map, tree, panel, levels, colours, pasted } = openModel;
  const isNew = !root.isConnected;
  if (isNew) showPage(root);
  levels.lastChild.value = level < 0 ? "" : state.level;
  colours.lastChild.value = colouring?.name ?? "";
  pasted.field.value = state.words ?? pasted.field.value;
  const selection = selectionOf(model, state);
  const audit = index.audits.find((at) => at.model === model.name);
  const study = { canRun: entry.can_run, audit };
  const hadFocus = panel.contains(document.activeElement);
  const token = row >= 0 && tokenDetails(model, row, neighbours, community);
  handToNotebook(model, selection?.rows ?? (row < 0 ? [] : [row]));
  fill(
    panel,
    state.dropped != null &&
      warning(
        `A selection of over ${count(MOST_WORDS)} tokens cannot follow you to another model.`,
      ),
    selection && selectionDetails(model, selection, level, study, colouring),
    details ? communityDetails(model, community, details, members, study, token, colouring) : token,
    !token && !details && !selection && modelDetails(entry),
  );
  const subject = [state.token, state.community, state.words, state.lasso].join();
  if (subject !== openModel.subject) {
    panel.scrollTop = 0;
    const isStacked = panel.offsetTop > map.canvas.parentNode.offsetTop + 100;
    const isBrowsing = tree.list.contains(document.activeElement) && !tree.wasClicked;
    if (isStacked && !isBrowsing && (token || details || selection)) panel.scrollIntoView();
  }
  if (hadFocus || openModel.wasAsked) panel.focus({ preventScroll: true });
  Object.assign(openModel, { subject, wasAsked: false, word: row < 0 ? null : model.shown(row) });
  setTitle(
    row >= 0 && model.shown(row),
    details && `${model.names[community]} (${state.community})`,
    selection && "a selection",
    model.name,
  );
  tree.show(community);
  const rows = neighbours.map((at) => at.row);
  map.show({ community, row, level, shading, neighbours: rows, chosen: selection?.rows }, state.at);
}

/** Go to another model with the same word, or the same list of words. */
async function changeModel(name) {
  const { lasso, level, colour } = currentState();
  let { words } = currentState();
  const { model, word } = openModel;
  // Each model has a map of its own, so a lasso can only travel as the words that it caught.
  if (lasso) {
    const { rows } = selectionOf(model, { lasso });
    if (rows.length > MOST_WORDS)
      return go({ view: "model", model: name, level, colour, dropped: 1 });
    words = rows.map((row) => (model.starts[row] ? "" : "##") + model.texts[row]).join("\n");
  }
  const other = word && (await loadModel(name).catch(() => null));
  const row = other ? other.lookup.token(word) : -1;
  go(
    row < 0
      ? { view: "model", model: name, level, colour, words: words ?? word }
      : other.tokenState(row),
  );
}

function modelParts(index, model, choices) {
  const [map, tree] = [new TokenMap(model), new CommunityTree(model)];
  const panel = element("aside", { class: "details", tabindex: -1, "aria-label": "Details" });
  const names = index.models.map(({ name }) => [name, name]);
  const models = choice("Model", names, model.name, changeModel);
  const setting = (title, key, values) =>
    choice(title, values, "", (value) => go({ ...currentState(), [key]: value, at: map.at }));
  const levels = setting("Level shown", "level", [
    ["", "automatic"],
    ...model.ks.map((k) => [k, `k = ${k}`]),
  ]);
  const colours = setting("Colour by", "colour", [
    ["", "community"],
    ...choices.map(({ name, title }) => [name, title]),
  ]);
  const toToken = (row) => ({
    text: model.shown(row),
    detail: model.names[model.home(row)],
    state: model.tokenState(row),
  });
  const toCommunity = (community) => ({
    text: model.names[community],
    detail: `${counted(model.sizes[community], "token")}, path ${model.path(community)}`,
    state: model.communityState(community),
  });
  function find(query) {
    const labels = {
      title: "Communities",
      entries: model.lookup.communities(query),
      describe: toCommunity,
    };
    const tokens = tokenMatches(model, query, toToken);
    return labels.entries.length && !tokens[0].entries.length ? [labels] : [...tokens, labels];
  }
  const toDetails = () => (openModel.wasAsked = true);
  const select = (selected) => {
    toDetails();
    go({ ...model.communityState(-1), ...selected });
  };
  const pasted = wordsForm((words) => select({ words }));
  const lasso = button("Lasso", () => setLasso(!map.isLassoing), { title: "Or drag with Shift" });
  const setLasso = (isOn) => lasso.setAttribute("aria-pressed", (map.isLassoing = isOn));
  setLasso(false);
  map.onlasso = (corners) => {
    setLasso(false);
    select({ lasso: corners.map((corner) => corner.join("*")).join("_"), at: map.at });
  };
  const showAll = () => {
    go(model.communityState(-1));
    map.look(WHOLE_MAP);
  };
  const tools = element(
    "div",
    { class: "tools" },
    button("Whole map", showAll),
    button("+", () => map.move(0, 0, 1.5), { "aria-label": "Zoom in" }),
    button("−", () => map.move(0, 0, 1 / 1.5), { "aria-label": "Zoom out" }),
    lasso,
    button("Select all in sight", () => map.selectInSight()),
    levels,
    colours,
  );
  const search = searchBox("Find a word or a label", find, toDetails);
  const root = element(
    "div",
    { class: "model" },
    element("div", { class: "finder" }, models, search, pasted.root, tree.list),
    element("div", { class: "map" }, tools, element("div", {}, map.canvas, map.tip), map.legend),
    panel,
  );
  return { model, root, map, tree, panel, levels, colours, pasted, setLasso };
}

addEventListener("keydown", ({ key }) => key === "Escape" && openModel?.setLasso(false));
