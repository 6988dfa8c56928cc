// Formatting of numbers and counts.

export const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function abbreviateDigits(text) {
  return text.replace(/\d{41,}/g, (digits) =>
    `${digits.slice(0, 12)}…${digits.slice(-12)} (${formatCount(digits.length, "digit")})`);
}
