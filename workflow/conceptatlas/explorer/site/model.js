// One model's tokens and communities. A token goes by its row, and a community by its number.
import { currentState } from "./elements.js";
import { loadData } from "./loading.js";
import { Lookup } from "./lookup.js";

const loadedModels = new Map();

export async function loadModel(name) {
  const data = await loadData("models", name, "model");
  if (!loadedModels.has(name)) loadedModels.set(name, new Model(name, data));
  return loadedModels.get(name);
}

class Model {
  constructor(name, data) {
    Object.assign(this, data, { name });
    // Siblings are numbered in a run. The root, -1, has its place before all others.
    this.firstChild = new Int32Array(this.sizes.length + 1);
    this.childCount = new Int32Array(this.sizes.length + 1);
    this.depths = new Uint16Array(this.sizes.length);
    this.parents.forEach((parent, at) => {
      if (!this.childCount[parent + 1]++) this.firstChild[parent + 1] = at;
      this.depths[at] = parent < 0 ? 0 : this.depths[parent] + 1;
    });
    this.levels = [this.leaves];
    while (this.levels.length < this.ks.length) {
      this.levels.unshift(this.levels[0].map((at) => this.parents[at]));
    }
    this.lookup = new Lookup(this);
  }

  children(community) {
    const first = this.firstChild[community + 1];
    return Array.from({ length: this.childCount[community + 1] }, (_, at) => first + at);
  }

  /** Whether any community below this one is smaller. */
  splits(community) {
    const number = this.childCount[community + 1];
    return number > 1 || (number === 1 && this.splits(this.firstChild[community + 1]));
  }

  ancestors(community) {
    return community < 0 ? [] : [...this.ancestors(this.parents[community]), community];
  }

  path(community) {
    const steps = this.ancestors(community).map((at) => at - this.firstChild[this.parents[at] + 1]);
    return [0, ...steps].join("_");
  }

  atPath(path) {
    const steps = path.split("_").slice(1);
    return steps.reduce((found, step) => this.children(found)[step] ?? NaN, -1);
  }

  community(path) {
    const found = this.atPath(path);
    if (found >= 0) return found;
    throw new Error(`${this.name} has no community ${path}. Paths change with the settings.`);
  }

  row(tokenId) {
    const found = this.ids.indexOf(Number(tokenId));
    if (found >= 0) return found;
    throw new Error(`${this.name} has kept no token with the id ${tokenId}.`);
  }

  members(community) {
    const rows = [];
    this.levels[this.depths[community]].forEach((at, row) => at === community && rows.push(row));
    return rows;
  }

  colour(community) {
    return this.palette[this.colours[community]];
  }

  /** `texts` spells out what cannot be printed, which a config needs as it is. */
  rawText(row) {
    return this.unprintable[row] ?? this.texts[row];
  }

  /** A token's text, with ## before a piece of a word. */
  shown(row) {
    const text = this.texts[row];
    const isPiece = !this.starts[row] && /^[\p{L}\p{N}]/u.test(text);
    return this.lookalikes[row] ?? (isPiece ? `##${text}` : text);
  }

  /** Return each token's `place` in its community, the most typical first, its `confidence` and `core`. */
  level(depth) {
    return loadData("models", this.name, `level-${depth}`);
  }

  /** Return the `core` and the `fringe`, each with the most typical first. */
  async rankedMembers(community) {
    const { place, confidence, core } = await this.level(this.depths[community]);
    const rows = this.members(community).sort((a, b) => place[a] - place[b]);
    const isFringe = (row) => !core[row];
    return {
      core: rows.filter((row) => !isFringe(row)),
      fringe: rows.filter(isFringe),
      place,
      confidence,
      isFringe,
    };
  }

  async details(community) {
    const file = `communities-${Math.floor(community / this.communitiesPerFile)}`;
    return (await loadData("models", this.name, file))[community % this.communitiesPerFile];
  }

  async nearest(row) {
    const file = `neighbours-${Math.floor(row / this.tokensPerFile)}`;
    const { rows, percent } = await loadData("models", this.name, file);
    const start = (row % this.tokensPerFile) * this.neighbours;
    return Array.from(rows.slice(start, start + this.neighbours), (other, at) => ({
      row: other,
      similarity: percent[start + at] / 100,
    })).filter((neighbour) => neighbour.row >= 0);
  }

  /** The community in which a token opens. */
  home(row) {
    return this.levels[this.homeDepths[row]][row];
  }

  tokenState(row) {
    return { ...this.communityState(this.home(row)), token: this.ids[row] };
  }

  /** How the map is drawn stays as it was chosen. */
  communityState(community) {
    const { view, level, colour } = currentState();
    return {
      ...(view === "model" && { level, colour }),
      view: "model",
      model: this.name,
      community: community < 0 ? null : this.path(community),
    };
  }
}

export const inModel = (model, community) => ({ view: "model", model, community });
