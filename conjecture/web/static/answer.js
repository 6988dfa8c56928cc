// An answer: a query, and the events that the server has sent for it.
import { appendChildren, createCopyButton, createElement } from "./dom.js";
import { encodeQuery } from "./query.js";
import { renderSequence } from "./sequences.js";
import { renderConjectures, renderStatementVerdict } from "./statements.js";
import { formatCount } from "./text.js";
import { getVerdictLabel, renderFormulaVerdict } from "./verdicts.js";

const MAX_TITLE_LENGTH = 120;
const truncateTitle = (text) => (text.length > MAX_TITLE_LENGTH ? `${text.slice(0, MAX_TITLE_LENGTH)}…` : text);

function renderEvent({ note, error, partial, result }) {
  if (partial) return createElement("div.partial", renderConjectures(partial));
  if (note) return createElement("p.note.reading", note);
  if (error) return createElement("p.error", error);
  if (result.candidates) return result.plot ? renderSequence(result) : renderConjectures(result);
  return result.kind ? renderFormulaVerdict(result) : renderStatementVerdict(result);
}

export class Answer {
  #summary = createElement("p.summary");

  constructor({ query, events = [], isComplete = false }) {
    Object.assign(this, { query, events, isComplete, key: encodeQuery(query) });
    const title = createElement("h2",
      query.command === "verify" ? "Verify " : "Generate from ",
      createElement("code", truncateTitle(query.input ?? query.claim ?? "").replace(/\s*\n\s*/g, " ↵ ")));
    this.element = createElement("section",
      createElement("p.earlier-label", "An earlier question, not the one now in the form"),
      createElement("div.line", title, createCopyButton(new URL(this.key, location).href, "Copy link")),
      this.#summary,
      events.map(renderEvent));
    this.#summary.textContent = this.summarizeResults();
  }

  addEvent(event) {
    if (this.events.at(-1)?.partial && !event.error) {
      this.events.pop();
      this.element.lastElementChild.remove();
    }
    this.events.push(event);
    appendChildren(this.element, renderEvent(event));
    this.#summary.textContent = this.summarizeResults();
  }

  // Return the number of candidates, or of verdicts with each label.
  summarizeResults() {
    const results = this.events.flatMap(({ partial, result }) => partial ?? result ?? []);
    if (results.length === 0) return "";
    if (this.query.command === "generate") {
      const countItems = (key) => results.flatMap((result) => result[key] ?? []).length;
      const extras = Object.entries({ corrections: "possible typo", columns: "column formula" })
        .filter(([key]) => countItems(key))
        .map(([key, noun]) => formatCount(countItems(key), noun));
      return [formatCount(countItems("candidates"), results[0].plot ? "formula" : "conjecture"), ...extras].join(", ");
    }
    const counts = Object.entries(Object.groupBy(results, getVerdictLabel)).map(([label, group]) => `${group.length} ${label}`);
    return `${formatCount(results.length, "verdict")}: ${counts.join(", ")}`;
  }

  toJSON() {
    return { query: this.query, events: this.events, isComplete: this.isComplete };
  }
}
