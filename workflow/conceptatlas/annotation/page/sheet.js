// One person's answers for one list. All of it is at hand, so no key ever waits for the server.
import { handIn, waitingAnswers } from "./outbox.js";
import { insist } from "./server.js";

const [AHEAD, BEHIND, AT_LEAST_AHEAD] = [60, 5, 30];

const slotOf = ({ question, subject, sibling }) =>
  [question, ...[subject, sibling].filter(Boolean).sort()].join(" ");

export class Sheet {
  static async open(collection, annotator, options) {
    // What is sent while the request runs may be missing from its reply.
    const before = waitingAnswers();
    const data = await insist("collection", { collection, annotator }, options);
    const sheet = data && new Sheet(data, annotator);
    [...before, ...waitingAnswers()].forEach((answer) => sheet?.apply(answer));
    return sheet;
  }

  constructor(data, annotator) {
    Object.assign(this, data, { annotator, answers: new Map(data.answers), undoing: [] });
    this.clouds = new Map();
  }

  about(at, question) {
    const { key, title, sibling } = this.concepts[at];
    const other = question === "merge" ? this.concepts[sibling].key : null;
    return { annotator: this.annotator, question, subject: key, sibling: other, title };
  }

  answer(at, question) {
    return this.answers.get(slotOf(this.about(at, question))) ?? null;
  }

  isJudged(at) {
    return this.answers.get(`meaningful ${this.concepts[at].key}`) != null;
  }

  apply(answer) {
    if (answer.annotator.toLowerCase() !== this.annotator.toLowerCase()) return;
    const { action, value } = answer;
    const before = this.answers.get(slotOf(answer)) ?? [];
    let after = value;
    if (action === "add") after = [...new Set([...before, ...value])];
    if (action === "remove") after = before.filter((label) => !value.includes(label));
    this.answers.set(slotOf(answer), after);
  }

  give(at, question, value, action = "set") {
    const opposite = { add: "remove", remove: "add" }[action];
    const before = opposite ? value : this.answer(at, question);
    this.undoing.push([at, question, before, opposite ?? "set"]);
    const answer = { ...this.about(at, question), value, action };
    this.apply(answer);
    handIn(this.title, answer);
  }

  /** Take back the last change, and return the number of its concept. */
  undo() {
    const change = this.undoing.pop();
    if (!change) return null;
    this.give(...change);
    this.undoing.pop();
    return change[0];
  }

  /** `clouds` has each concept's words, or a promise of them while they are on their way. */
  fetchAround(at) {
    const { concepts, clouds } = this;
    const around = (steps) =>
      steps
        .map((step) => concepts.at((at + step) % concepts.length))
        .flatMap((concept) => [concept, concepts[concept.sibling] ?? concept])
        .map(({ key }) => key)
        .filter((key) => !clouds.has(key));
    if (around([-1, 0, 1, AT_LEAST_AHEAD]).length) {
      const steps = Array.from({ length: AHEAD + BEHIND }, (_, step) => step - BEHIND);
      const keys = [...new Set(around(steps))];
      const fetched = insist("clouds", { collection: this.title, keys });
      const keep = (key) => fetched.then((all) => clouds.set(key, all[key]).get(key));
      keys.forEach((key) => clouds.set(key, keep(key)));
    }
  }
}
