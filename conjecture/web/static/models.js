// The tables of a finite model.
import { createElement, createScroller, createTable } from "./dom.js";
import { formatCount } from "./text.js";

const formatArguments = (args) => (args.length === 1 ? String(args[0]) : `(${args.join(", ")})`);

function renderCayleyTable(symbol, entries) {
  const listAxis = (axis) => [...new Set(entries.map((entry) => entry.arguments[axis]))].sort((x, y) => x - y);
  const values = new Map(entries.map((entry) => [entry.arguments.join(), String(entry.value)]));
  const columns = listAxis(1);
  const rows = listAxis(0).map((row) => [row, ...columns.map((column) => values.get(`${row},${column}`))]);
  return createTable([symbol, ...columns], rows);
}

function renderOperation({ symbol, kind, entries }) {
  const renderText = (text) => createScroller(createElement("code", text));
  const arity = entries[0]?.arguments.length;
  if (arity === 0) return renderText(`${symbol} = ${entries[0].value}`);
  if (kind !== "functor") {
    const members = entries.filter((entry) => entry.value).map((entry) => formatArguments(entry.arguments));
    return renderText(`${symbol} = {${members.join(", ")}}`);
  }
  if (arity === 2) return renderCayleyTable(symbol, entries);
  return renderText(`${symbol}: ${entries.map((entry) => `${formatArguments(entry.arguments)} ↦ ${entry.value}`).join(", ")}`);
}

export function renderModel(model) {
  return model && [
    createElement("p.note", `A model with ${formatCount(model.size, "element")}:`),
    createElement("div.model", model.tables.map(renderOperation)),
  ];
}
