// Explanations of the labels in results.
import { createElement } from "./dom.js";

const SOURCES = {
  solvers: "exact fitting of known kinds of formula",
  model: "the neural model",
  search: "a search over programs",
};
const STATEMENT_SOURCES = {
  ...SOURCES,
  solvers: "substituting analogous symbols",
  embeddings: "substituting symbols that are used alike",
  variants: "a converse, generalization or repair",
  patterns: "the pattern of another theorem",
  corollaries: "chaining known theorems from its hypotheses",
  exploration: "enumerating the theory's equations",
};

export const describeFormulaSource = (source) => `found by ${SOURCES[source] ?? source}`;
export const describeStatementSource = (source) => `found by ${STATEMENT_SOURCES[source] ?? source}`;

export function renderSpareTerms(count) {
  if (count <= 0) return createElement("span", "no terms are left to confirm it");
  const element = createElement("span", `confirmed by ${count} more term${count === 1 ? "" : "s"} than it took to fit it`);
  return Object.assign(element, { title: "The given terms, minus the initial values and fitted constants" });
}
