// Typeset formulas, lists of terms and triangles.
import { createCopyButton, createElement, createScroller, createTable } from "./dom.js";
import { abbreviateDigits } from "./text.js";

// The server generates MathML only from a formula that it has parsed.
const parseMathml = (clause) => new DOMParser().parseFromString(clause, "application/xml").documentElement;

export function renderFormula(text, mathmlClauses, label) {
  const content = mathmlClauses.length ? mathmlClauses.map(parseMathml) : createElement("code", abbreviateDigits(text));
  return createElement("div.line",
    label && createElement("span.note", label),
    createScroller(createElement("div.formula", content)),
    createCopyButton(text));
}

export function renderTerms(label, terms) {
  const text = terms.join(", ");
  return terms.length > 0 && createElement("div.line",
    createScroller(`${label} `, createElement("code", abbreviateDigits(text))),
    createCopyButton(text));
}

export function renderTriangle(givenTerms, offset, { next, filled, row_lengths: rowLengths }) {
  const renderPredicted = (term) => createElement("em.predicted", abbreviateDigits(term));
  const cells = [...givenTerms.map(abbreviateDigits), ...next.map(renderPredicted)];
  for (const { index, value } of filled ?? []) cells[index - offset] = renderPredicted(value);
  const rows = rowLengths.map((length) => ["", ...cells.splice(0, length)]);
  return [createElement("p.note", "By rows, with predicted terms in italics:"), createTable(null, rows)];
}
