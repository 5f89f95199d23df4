// The concepts of one layer, and all the words of the one that is open.
import { count, counted, element, isolated, link, note, percent } from "./elements.js";
import { reveal } from "./page.js";
import { csvColumns, plainColumns, table } from "./tables.js";

const WORDS_IN_A_LINE = 12;

/** Return each word with its count, the commonest first. */
export function wordsOf(data, layer, concept) {
  const { starts, words, counts } = data.members[layer];
  const wordIds = words.subarray(starts[concept], starts[concept + 1]);
  return Array.from(wordIds, (word, at) => [data.vocabulary[word], counts[starts[concept] + at]]);
}

export function conceptLink(data, state, layer, concept) {
  const words = wordsOf(data, layer, concept).map(([word]) => word);
  const more = words.length - WORDS_IN_A_LINE;
  const text = isolated(words.slice(0, WORDS_IN_A_LINE).join(" "));
  return link({ ...state, layer, concept }, text, more > 0 && ` … and ${count(more)} more`);
}

export function conceptPart({ name, data, state, layer, tagset, pick, about }) {
  const matches = data.matches.filter((row) => row.layer === layer);
  const matchOf = new Map(
    matches.filter((row) => row.tagset === tagset).map((row) => [row.concept, row]),
  );
  const concepts = data.concepts
    .filter((row) => row.layer === layer)
    .map((row) => ({
      ...row,
      words: wordsOf(data, layer, row.concept)
        .map(([word]) => word)
        .join(" "),
    }));
  const withStatus = (status) => concepts.filter((row) => row.status === status);
  const byTags = concepts
    .filter((row) => matchOf.has(row.concept))
    .map((row) => ({ ...row, ...matchOf.get(row.concept), tags: matchOf.get(row.concept).tag }));
  const lists = {
    all: ["all", concepts],
    tags: [
      `aligned by ${data.tagsets[tagset]}`,
      { any: withStatus("aligned"), combination: withStatus("combination") }[tagset] ?? byTags,
    ],
    aligned: ["aligned by any tag", withStatus("aligned")],
    combination: ["explained by a combination", withStatus("combination")],
    unexplained: ["unexplained", withStatus("unexplained")],
  };
  const status = Object.hasOwn(lists, state.status) ? state.status : state.tagset ? "tags" : "all";
  const explained = (tags, row) =>
    tags ? [isolated(tags), element("small", {}, data.tagsets[row.tagset])] : "nothing";
  const columns = [
    ...plainColumns("concept"),
    { title: "occurrences", key: "size" },
    {
      title: "words, the commonest first",
      key: "words",
      show: (_, row) => conceptLink(data, state, layer, row.concept),
    },
    { title: "explained by", key: "tags", show: explained },
    { title: "labels", key: "labels", csvOnly: !data.labelled_by.length },
    ...csvColumns("status", "tagset", "share"),
  ];
  const opened = concepts.find((row) => String(row.concept) === state.concept);
  const details = opened && openConcept(name, data, opened, matches, about);
  const content = [
    element("h2", {}, `The concepts of layer ${layer}`),
    pick(
      "Show",
      "status",
      Object.keys(lists),
      status,
      (at) => `${lists[at][0]} (${count(lists[at][1].length)})`,
    ),
    table(`${name} concepts`, columns, lists[status][1], {
      shown: 10,
      about: { layer, showing: lists[status][0], ...about },
    }),
    details,
    note(
      data.labelled_by.length > 0 && ["Labels by: ", isolated(data.labelled_by.join(", ")), ". "],
      "To judge and label concepts, run: conceptatlas annotate",
    ),
  ];
  return { content, draw: () => reveal(details, `${layer} ${state.concept}`) };
}

function openConcept(name, data, { layer, concept, size }, matches, about) {
  const words = wordsOf(data, layer, concept).map(([word, occurrences]) => ({ word, occurrences }));
  const tags = matches
    .filter((row) => row.concept === concept)
    .map((row) => `${row.tag} (${data.tagsets[row.tagset]}, ${percent(row.share)})`);
  return element(
    "section",
    { id: "concept", tabindex: -1 },
    element(
      "h3",
      {},
      `Concept ${concept}: ${counted(words.length, "word")}, ${counted(size, "time")}`,
    ),
    note("It aligns with ", isolated(tags.join(", ") || "no single tag"), "."),
    table(`${name} words`, plainColumns("word", "occurrences"), words, {
      shown: 30,
      about: { layer, concept, ...about },
    }),
  );
}
