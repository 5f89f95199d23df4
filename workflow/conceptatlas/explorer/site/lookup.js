// Finding what someone typed in a vocabulary: as it is, spelt nearly so, or as pieces.

const folded = (text) =>
  /[^ -~]/.test(text)
    ? text
        .normalize("NFD")
        .replace(/[\u0300-\u036f]/g, "")
        .normalize("NFC")
        .toLowerCase()
    : text.toLowerCase();

export class Lookup {
  constructor(model) {
    Object.assign(this, { model, keys: model.texts.map(folded) });
  }

  /** Tokens that equal the query come first, then those that start with it, then the rest. */
  search(query) {
    const { texts, starts } = this.model;
    const wantsPiece = /^##./.test(query);
    const typed = wantsPiece ? query.slice(2) : query.replace(/^[▁Ġ](?=.)/, "");
    const key = folded(typed);
    const ranks = Array.from({ length: 8 }, () => []);
    this.keys.forEach((text, row) => {
      const place = text.indexOf(key);
      if (place < 0) return;
      const kind = texts[row] === typed ? 0 : text === key ? 1 : place === 0 ? 2 : 3;
      const isOtherForm = Boolean(starts[row]) === wantsPiece;
      ranks[kind < 2 ? kind + 2 * isOtherForm : 2 * kind + isOtherForm].push(row);
    });
    return ranks.flat();
  }

  /** Return the token that spells `text` at the start of a word, or inside one; or else -1. */
  spelling(text, atStart) {
    this.rows ??= Map.groupBy(this.keys.keys(), (row) => this.keys[row]);
    const { texts, starts } = this.model;
    const rows = (this.rows.get(folded(text)) ?? []).filter(
      (row) => Boolean(starts[row]) === atStart,
    );
    return rows.find((row) => texts[row] === text) ?? rows[0] ?? -1;
  }

  token(word) {
    return /^##./.test(word) ? this.spelling(word.slice(2), false) : this.spelling(word, true);
  }

  /** The longest tokens that spell each word in turn. A tokenizer may cut it elsewhere. */
  pieces(term) {
    const rows = [];
    for (const word of term.split(/\s+/).map((text) => [...text])) {
      for (let start = 0, end = word.length; start < word.length; end--) {
        if (end === start) return [];
        const text = word.slice(start, end).join("");
        const row = [!start, !!start]
          .map((at) => this.spelling(text, at))
          .find((at, turn) => at >= 0 && (!turn || end === start + 1));
        if (row == null) continue;
        rows.push(row);
        [start, end] = [end, word.length + 1];
      }
    }
    return rows;
  }

  /** Tokens that one slip of the fingers turns into the query. */
  near(query) {
    const key = folded(query);
    const rows = [];
    if (key.length > 3) this.keys.forEach((text, row) => oneSlipApart(key, text) && rows.push(row));
    return rows.sort((a, b) => this.model.starts[b] - this.model.starts[a]);
  }

  /** The communities that have the query in their label, as in "names of Mexico", or as their path. */
  communities(query) {
    const { model } = this;
    if (/^0(_\d+)+(@\w+)?$/.test(query))
      return [model.atPath(query.split("@")[0])].filter((at) => at >= 0);
    if (query.length < 3) return [];
    this.labels ??= model.names.map((name) => folded(name.slice(0, name.indexOf(": ") + 1)));
    const [key, found] = [folded(query), []];
    this.labels.forEach((label, at) => label.includes(key) && found.push(at));
    return found.sort((a, b) => model.sizes[b] - model.sizes[a]);
  }

  /** Say why no token spells the query. */
  excuse(query) {
    const aside = this.model.aside.find(([token]) => folded(token) === folded(query));
    if (aside) return `${aside[0]} is in no community: it was set aside as ${aside[1]}.`;
    return /^0(_\d+)+$/.test(query)
      ? "No community has this path."
      : `“${query}” is no single token here.`;
  }
}

function oneSlipApart(a, b) {
  if (Math.abs(a.length - b.length) > 1 || a === b) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  const agreeAfter = (inA, inB) => a.slice(at + inA) === b.slice(at + inB);
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && agreeAfter(2, 2);
  return isSwap || agreeAfter(1, 1) || agreeAfter(1, 0) || agreeAfter(0, 1);
}

/** Return the groups of a search box for tokens. `describe` turns a row into a match. */
export function tokenMatches({ lookup }, query, describe, isWanted = () => true) {
  const group = (title, rows) => ({ title, entries: rows.filter(isWanted), describe });
  const found = lookup.search(query);
  if (found.length && lookup.keys[found[0]] === folded(query.replace(/^(##|[▁Ġ])(?=.)/, ""))) {
    return [
      {
        ...group("Tokens", found),
        remark: !isWanted(found[0]) && `Only one of them has “${query}”.`,
      },
    ];
  }
  return [
    { ...group("Tokens that hold it", found), remark: lookup.excuse(query) },
    group("Spelt nearly so", lookup.near(query)),
    group("Pieces that spell it", query.length < 60 ? lookup.pieces(query) : []),
  ];
}
