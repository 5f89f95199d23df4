// Labels that were typed but not added. The browser keeps them through a reload or a change of list.
import { showDrafts } from "./outbox.js";

export class Drafts {
  constructor(project, annotator) {
    this.name = `drafts ${project} ${annotator.toLowerCase()}`;
    this.show();
  }

  /** Each entry has a concept's key, its `text`, and the `list` in which that was typed. */
  all() {
    return new Map(JSON.parse(localStorage.getItem(this.name) ?? "[]"));
  }

  get(key) {
    return this.all().get(key)?.text;
  }

  set(key, text, list) {
    const drafts = this.all();
    if (text.trim()) drafts.set(key, { text, list });
    else drafts.delete(key);
    try {
      localStorage.setItem(this.name, JSON.stringify([...drafts]));
    } catch {
      // The storage is full, so only the page's own count can tell of this label.
    }
    this.show(drafts);
  }

  show(drafts = this.all()) {
    showDrafts([...drafts.values()].map(({ list }) => list));
  }
}
