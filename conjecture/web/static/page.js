// The page's controller: it connects the form, the URL, the running job and the list of answers.
import { Answer } from "./answer.js";
import { streamEvents } from "./api.js";
import { decodeQuery, encodeQuery, fillForm, readQuery } from "./query.js";
import { loadAnswers, saveAnswers } from "./storage.js";

const MAX_ANSWERS = 20;
const [form, main, statusElement, cancelButton] = ["form", "main", "#status", "#cancel"].map((selector) =>
  document.querySelector(selector));
let answers = loadAnswers().map((record) => new Answer(record));
let runningJob = null; // an AbortController

function markEarlierAnswers() {
  for (const [index, { element, key, query }] of answers.entries()) {
    element.classList.toggle("earlier", index > 0 || key !== encodeQuery(readQuery(form, query.command)));
  }
}

function renderAnswers() {
  main.replaceChildren(...answers.map(({ element }) => element));
  markEarlierAnswers();
}

function moveToFront(answer) {
  answers = [answer, ...answers.filter(({ key }) => key !== answer.key)].slice(0, MAX_ANSWERS);
  renderAnswers();
}

async function runQuery(query) {
  runningJob?.abort();
  const job = (runningJob = new AbortController());
  const answer = new Answer({ query });
  moveToFront(answer);
  statusElement.textContent = "Working…";
  cancelButton.hidden = false;
  try {
    for await (const event of streamEvents(query, job.signal)) answer.addEvent(event);
    answer.isComplete = !answer.events.at(-1)?.error;
  } catch (error) {
    answer.addEvent({
      error: job.signal.aborted ? "Cancelled." : `The request failed (${error.message}). Check that the server is running.`,
    });
  }
  saveAnswers(answers);
  if (runningJob !== job) return;
  runningJob = null;
  if (document.activeElement === cancelButton) form.elements.input.focus();
  cancelButton.hidden = true;
  const outcome = answer.isComplete ? "Done." : answer.events.at(-1).error;
  statusElement.textContent = `${outcome} ${answer.summarizeResults()}`;
}

function submitForm(command) {
  const query = readQuery(form, command);
  if (encodeQuery(query) !== location.hash) history.pushState(null, "", encodeQuery(query));
  runQuery(query);
}

// Show the answer to the query in the URL, and run the query if no complete answer is stored.
function restoreFromUrl() {
  const linkedQuery = decodeQuery(location.hash);
  runningJob?.abort();
  fillForm(form, linkedQuery ?? {});
  statusElement.textContent = "";
  if (!linkedQuery) return renderAnswers();
  const query = readQuery(form, linkedQuery.command);
  const stored = answers.find(({ key, isComplete }) => isComplete && key === encodeQuery(query));
  return stored ? moveToFront(stored) : runQuery(query);
}

form.onsubmit = (event) => {
  event.preventDefault();
  submitForm(event.submitter.value);
};
form.onkeydown = (event) => {
  const isShortcut = event.ctrlKey || event.metaKey;
  if (event.key !== "Enter" || event.isComposing || !(isShortcut || event.target.matches("input"))) return;
  event.preventDefault();
  const command = event.shiftKey || form.elements.claim.value.trim() ? "verify" : "generate";
  form.requestSubmit(form.querySelector(`[value=${command}]`));
};
form.oninput = () => {
  markEarlierAnswers();
  if (!runningJob) statusElement.textContent = "";
};
cancelButton.onclick = () => runningJob?.abort();
for (const example of document.querySelectorAll("#examples button")) {
  example.onclick = () => {
    fillForm(form, { input: example.textContent });
    submitForm(example.dataset.command ?? "generate");
  };
}
addEventListener("popstate", restoreFromUrl);
restoreFromUrl();
