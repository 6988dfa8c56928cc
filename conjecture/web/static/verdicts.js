// Verdicts on formulas, identities and the lines of an OEIS entry.
import { createCopyButton, createDetails, createElement, createScroller, createTable } from "./dom.js";
import { abbreviateDigits } from "./text.js";

const KIND_LABELS = { asymptotic: "trend", unread: "unread", prose: "prose" };

// The verdict on a claim, or else the kind of the line.
export const getVerdictLabel = (record) => KIND_LABELS[record.kind] ?? record.verdict;

export function renderVerdictLine(label, text, evidence) {
  return [
    createElement("div.line",
      createElement(`span.badge.${label}`, label),
      createScroller(createElement("code", abbreviateDigits(text ?? ""))),
      text && createCopyButton(text)),
    evidence && createElement("div.line",
      createScroller(abbreviateDigits(evidence)),
      createCopyButton(`${label}: ${text}\n${evidence}`, "Copy verdict")),
  ];
}

function renderProofs({ proofs, proved_from: source }) {
  const certificates = JSON.stringify(proofs, null, 1);
  const start = Math.max(...proofs.map((proof) => proof.start));
  return [
    createElement("p", createElement("span.badge.proved", "proved"), `for all n ≥ ${start} from `, createElement("code", source)),
    createDetails("Certificate",
      createElement("p.note", "A recurrence is a list of polynomials p₀(n), p₁(n), …, for the sum of pⱼ(n) u(n+j). " +
        "The annihilator is a recurrence for the difference of the claim's two sides."),
      createElement("pre", certificates),
      createCopyButton(certificates)),
  ];
}

export function renderFormulaVerdict(record) {
  const label = getVerdictLabel(record);
  if (label === "prose") return createElement("article", renderVerdictLine(label, record.claim));
  const isRewritten = record.read_as && record.read_as.replaceAll(" ", "") !== record.claim.replaceAll(" ", "");
  return createElement("article",
    renderVerdictLine(label, record.claim, record.message),
    record.holds_from !== null && record.holds_from !== record.offset && createElement("p.note", `It holds from n = ${record.holds_from}.`),
    record.proofs.length > 0 && renderProofs(record),
    record.trend && createTable(["n", "ratio"], record.trend.ratios.map(({ n, ratio }) => [n, String(ratio)])),
    record.remarks.map((remark) => createElement("p.note", `Not checked: ${remark}`)),
    isRewritten && createElement("p.note", "Read as ", createElement("code", abbreviateDigits(record.read_as))),
    record.conjectural && createElement("p.note", "Its author calls it a conjecture."));
}
