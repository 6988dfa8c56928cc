// The result of Generate for a sequence.
import { createButton, createCopyButton, createElement, createTable } from "./dom.js";
import { renderFormula, renderTerms, renderTriangle } from "./formulas.js";
import { describeFormulaSource, renderSpareTerms } from "./glossary.js";
import { abbreviateDigits } from "./text.js";

const EXPORT_LABELS = { latex: "LaTeX", python: "Python", pari: "PARI/GP", bfile: "b-file" };
const EQUATION_LABELS = {
  recurrence: "Linear recurrence",
  differential: "Linear differential equation for the generating function",
  algebraic: "Algebraic equation for the generating function",
};

function renderExports(exports) {
  const preview = createElement("div.export");
  const buttons = Object.entries(EXPORT_LABELS).map(([format, label]) =>
    createButton(label, () =>
      preview.replaceChildren(createElement("pre", exports[format]), createCopyButton(exports[format]))));
  return [createElement("div.row", buttons), preview];
}

function renderCandidate(candidate, { terms, offset }) {
  const isConstant = terms.length === 1;
  const badge = createElement(
    `span.badge.${candidate.confidence >= 0.9 ? "likely" : "doubtful"}`,
    `${(100 * candidate.confidence).toFixed(1)}% confidence`);
  badge.title = "The estimated chance that the next ten terms are right";
  const agreement = candidate.within_digits ? "agrees with the digits given" : "only near the later terms";
  return [
    createElement("p", badge,
      createElement("span.note", describeFormulaSource(candidate.source), !isConstant && [" · ", renderSpareTerms(candidate.spare)])),
    candidate.approximate &&
      createElement("p.note", `An approximation: ${agreement}, relative error ${candidate.error.toExponential(1)}`),
    renderFormula(candidate.formula, candidate.mathml[0]),
    candidate.also.map((text, index) =>
      renderFormula(text, candidate.mathml[index + 1], candidate.also_proved.includes(text) ? "or, proved equal" : "or")),
    renderTerms("Unknown terms:", (candidate.filled ?? []).map(({ index, value }) => `a(${index}) = ${value}`)),
    candidate.row_lengths?.length > 0 && renderTriangle(terms, offset, candidate),
    isConstant
      ? renderTerms("Value:", candidate.next.slice(0, 1))
      : renderTerms("Next:", candidate.next_polynomials ?? candidate.next),
    candidate.exports && renderExports(candidate.exports),
  ];
}

function renderCorrection(correction, result) {
  const changes = correction.changes.map(({ index, given, value }) => `a(${index}) were ${value}, not ${given}`);
  return createElement("article",
    createElement("p", createElement("span.badge.doubtful", "possible typo"), abbreviateDigits(`If ${changes.join(", and ")}:`)),
    renderCandidate(correction, result));
}

function renderColumns(columns) {
  return columns.length > 0 && createElement("article",
    createElement("h3", "As a table, with a(n) = T(n,k)"),
    columns.map(({ column, offset, formula, mathml }) => renderFormula(formula, mathml[0], `k = ${column}, n ≥ ${offset}`)));
}

function renderGrowth(growth) {
  const hasFactorial = growth.factorial_power.value !== 0;
  const estimates = { C: growth.C, μ: growth.mu, α: growth.alpha, ...(hasFactorial && { β: growth.factorial_power }) };
  const rows = Object.entries(estimates).map(([name, { value, error }]) =>
    [name, String(Number(value.toPrecision(15))), `± ${error.toPrecision(1)}`]);
  return createElement("article",
    createElement("h3", "An estimate of the growth, not a formula"),
    createElement("p", "|a(n)| ≈ C μ", createElement("sup", "n"), " n", createElement("sup", "α"),
      hasFactorial && [" (n!)", createElement("sup", "β")]),
    createTable(null, rows));
}

function renderExclusions(exclusions) {
  return exclusions.length > 0 && createElement("article",
    createElement("h3", "Ruled out, up to each (order, degree of the coefficients)"),
    Object.entries(Object.groupBy(exclusions, ({ kind }) => kind)).map(([kind, group]) =>
      createElement("p", `${EQUATION_LABELS[kind]}: ${group.map(({ order, degree }) => `(${order},\u00a0${degree})`).join(", ")}`)));
}

function renderPlot(result) {
  return createElement("article", createElement("picture",
    Object.assign(createElement("source"), { media: "(max-width: 36rem)", srcset: result.narrow_plot }),
    Object.assign(createElement("img"), { src: result.plot, alt: "The given and the predicted terms" })));
}

function renderOeisMatch(match) {
  const link = Object.assign(createElement("a", match.id), { href: `https://oeis.org/${match.id}`, rel: "noreferrer" });
  return createElement("article",
    createElement("p", link, ` ${match.name}`),
    createElement("p.note", match.relation),
    renderTerms("It goes on:", match.next));
}

export function renderSequence(result) {
  const [best, ...others] = result.candidates.map((candidate) =>
    createElement("article", renderCandidate(candidate, result)));
  return [
    best ?? createElement("article",
      createElement("p", `No formula: ${result.reason}`),
      renderTerms("An unchecked guess by the numeric model:", result.guess?.next ?? [])),
    best && result.timed_out && createElement("p.note", "The search timed out, so it may have missed a better formula."),
    result.corrections.map((correction) => renderCorrection(correction, result)),
    renderColumns(result.columns),
    result.growth && renderGrowth(result.growth),
    renderExclusions(result.ruled_out),
    result.term_count > 1 && renderPlot(result),
    others,
    result.matches.length > 0 && createElement("h3", "In the OEIS"),
    result.matches.map(renderOeisMatch),
  ];
}
