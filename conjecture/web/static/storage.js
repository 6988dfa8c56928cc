// The answers of this tab, newest first, kept across reloads.

const STORAGE_KEY = "answers";

export const loadAnswers = () => JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]");

// Store as many of the newest `answers` as the browser's quota allows.
export function saveAnswers(answers) {
  for (let count = answers.length; count >= 0; count--) {
    try {
      return sessionStorage.setItem(STORAGE_KEY, JSON.stringify(answers.slice(0, count)));
    } catch (error) {
      if (error.name !== "QuotaExceededError") throw error;
    }
  }
}
