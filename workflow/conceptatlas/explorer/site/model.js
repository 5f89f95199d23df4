// One model's tokens and communities. A token goes by its row, and a community by its number.
"use strict";

const loadedModels = new Map();

async function loadModel(name) {
  const data = await loadData("models", name, "model");
  if (!loadedModels.has(name)) loadedModels.set(name, new Model(name, data));
  return loadedModels.get(name);
}

const folded = (text) => text.normalize("NFC").toLowerCase();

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
    this.keys = this.texts.map(folded);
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

  community(path) {
    let found = -1;
    for (const step of path.split("_").slice(1)) found = this.children(found)[step] ?? NaN;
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

  /** A token's text, with ## before a piece of a word. */
  shown(row) {
    const text = this.texts[row];
    return !this.starts[row] && /^[\p{L}\p{N}]/u.test(text) ? `##${text}` : text;
  }

  /** Tokens that equal the query come first, then those that start with it, then the rest. */
  search(query, limit, isWanted = () => true) {
    const wantsPiece = /^##./.test(query);
    const typed = wantsPiece ? query.slice(2) : query.replace(/^[▁Ġ](?=.)/, "");
    const key = folded(typed);
    const ranks = Array.from({ length: 8 }, () => []);
    this.keys.forEach((text, row) => {
      const place = text.indexOf(key);
      if (place < 0) return;
      const kind = this.texts[row] === typed ? 0 : text === key ? 1 : place === 0 ? 2 : 3;
      const isOtherForm = Boolean(this.starts[row]) === wantsPiece;
      const found = ranks[kind < 2 ? kind + 2 * isOtherForm : 2 * kind + isOtherForm];
      if (found.length < limit && isWanted(row)) found.push(row);
    });
    return ranks.flat().slice(0, limit);
  }

  /** The largest communities that have the query in their label, as in "names of Mexico". */
  searchLabels(query, limit) {
    if (query.length < 3) return [];
    this.labels ??= this.names.map((name) => folded(name.slice(0, name.indexOf(": ") + 1)));
    const key = folded(query);
    const found = [];
    this.labels.forEach((label, at) => label.includes(key) && found.push(at));
    return found.sort((a, b) => this.sizes[b] - this.sizes[a]).slice(0, limit);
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

  /** The address of a token, within its first community that is small enough to read. */
  tokenState(row) {
    const level = this.levels.find((level) => this.sizes[level[row]] <= 300) ?? this.leaves;
    return { ...this.communityState(level[row]), token: this.ids[row] };
  }

  communityState(community) {
    return {
      view: "model",
      model: this.name,
      community: community < 0 ? null : this.path(community),
    };
  }
}
