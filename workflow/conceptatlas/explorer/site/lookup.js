// Finding what someone typed in a vocabulary: as it is, or spelt nearly so.

const SHARE_THAT_IS_USUAL = 0.001;
const parsed = (word) => (/^##./.test(word) ? [word.slice(2), false] : [word, true]);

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

  /** Return the tokens that spell a word in any case and with any accents. "##" asks for a piece. */
  alike(word) {
    const [text, atStart] = parsed(word);
    this.rows ??= Map.groupBy(this.keys.keys(), (row) => this.keys[row]);
    const rows = this.rows.get(folded(text)) ?? [];
    return rows.filter((row) => Boolean(this.model.starts[row]) === atStart);
  }

  /** Return the token that is this word, or else -1. Case and accents count if the model has them. */
  token(word) {
    const { texts } = this.model;
    const isUsual = (hasIt) => texts.filter(hasIt).length > SHARE_THAT_IS_USUAL * texts.length;
    this.hasCapitals ??= isUsual((text) => /^\p{Lu}\p{Ll}+$/u.test(text));
    this.hasAccents ??= isUsual((text) => /[a-z][\u0300-\u036f]/i.test(text.normalize("NFD")));
    const [typed] = parsed(word.normalize("NFC"));
    const cased = this.hasCapitals ? typed : typed.toLowerCase();
    const read = this.hasAccents || this.hasCapitals ? cased : folded(cased);
    const rows = this.alike(word);
    const spelt = (text) => rows.find((row) => texts[row] === text);
    return spelt(typed) ?? spelt(cased) ?? spelt(read) ?? -1;
  }

  /** Tokens that one slip of the fingers turns into the query. */
  near(query) {
    const [text, atStart] = parsed(query);
    const key = folded(text);
    const rows = [];
    if (key.length > 2)
      this.keys.forEach((other, row) => oneSlipApart(key, other) && rows.push(row));
    // Vocabularies list common words early, so that order stays within each form.
    const isOtherForm = (row) => Boolean(this.model.starts[row]) !== atStart;
    return rows.sort((a, b) => isOtherForm(a) - isOtherForm(b));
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

/**
 * Return the groups of a search box for tokens. `describe` turns a row into a match. A page that
 * matches words `acrossCase` wants only one of a word's spellings, which stands for the others.
 */
export function tokenMatches(model, query, describe, { isWanted = () => true, acrossCase } = {}) {
  const { lookup } = model;
  const group = (title, rows) => ({ title, entries: rows.filter(isWanted), describe });
  const found = lookup.search(query);
  const word = query.replace(/^[▁Ġ](?=.)/, "");
  const near = group("Spelt nearly so", lookup.near(word));
  if (!found.length || lookup.keys[found[0]] !== folded(parsed(word)[0])) {
    return [{ ...group("Tokens that hold it", found), remark: lookup.excuse(query) }, near];
  }
  const spellings = lookup.alike(word);
  const isInBoth = isWanted(found[0]) || (acrossCase && spellings.some(isWanted));
  const tokens = {
    ...group("Tokens", found),
    remark: !isInBoth && `Only one of them has “${query}”.`,
  };
  // A misspelt word is often a piece of another, as "wich" is of "sandwich".
  return spellings.length ? [tokens] : [tokens, near];
}
