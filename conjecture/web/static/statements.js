// Verdicts on statements, and the result of Generate for a statement.
import { createCopyButton, createDetails, createElement, createScroller } from "./dom.js";
import { describeStatementSource } from "./glossary.js";
import { renderModel } from "./models.js";
import { formatCount } from "./text.js";
import { renderVerdictLine } from "./verdicts.js";

function renderStatementDetails(summary, text) {
  return text && createDetails(summary,
    createElement("div.line", createScroller(createElement("code", text)), createCopyButton(text)));
}

function renderSources({ premises, tptp }, premiseStatements) {
  return createElement("div.sources",
    premises.map((name) => Object.hasOwn(premiseStatements, name) &&
      renderStatementDetails(`Premise ${name}`, premiseStatements[name])),
    renderStatementDetails("TPTP", tptp));
}

export function renderStatementVerdict(record) {
  const { id, evidence, satisfiability, szs_status: szsStatus } = record;
  return createElement("article",
    renderVerdictLine(record.verdict, record.statement, id ? `${id}: ${evidence}` : evidence),
    renderModel(record.model),
    szsStatus && createElement("p", `SZS status ${szsStatus}`, satisfiability && ` for the input: ${satisfiability.evidence}`),
    renderModel(satisfiability?.model),
    renderSources(record, record.premise_statements));
}

function renderConjecture(candidate, premiseStatements) {
  const { verdict, tested_cases: caseCount } = candidate;
  const testing = caseCount ? `passed ${formatCount(caseCount, "test case")}` : verdict === "open" && "not tested on any case";
  const notes = [describeStatementSource(candidate.source), candidate.analogy, testing];
  return createElement("article",
    renderVerdictLine(verdict, candidate.statement, candidate.evidence),
    createElement("p.note", notes.filter(Boolean).join(" · ")),
    renderSources(candidate, premiseStatements));
}

export function renderConjectures(result) {
  return [
    result.prompt_verdict
      ? createElement("article.prompt",
        createElement("h3", "Your statement", result.id && `, ${result.id}`),
        renderVerdictLine(result.prompt_verdict, result.statement, result.prompt_evidence),
        renderSources({ premises: result.prompt_premises ?? [] }, result.premise_statements))
      : createElement("h3", result.statement ?? result.id),
    result.reason && createElement("p", `No conjecture: ${result.reason}`),
    result.candidates.map((candidate) => renderConjecture(candidate, result.premise_statements)),
  ];
}
