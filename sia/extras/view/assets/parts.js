"use strict";
// The data: held in the document when it was saved, and asked of the server otherwise.

const IS_SAVED = document.querySelector("script[data-part]") !== null;

async function part(name) {
  if (IS_SAVED) {
    const hex = [...new TextEncoder().encode(name)]
      .map((byte) => byte.toString(16).padStart(2, "0"))
      .join("");
    return JSON.parse(document.querySelector(`script[data-part="${hex}"]`).textContent);
  }
  const response = await fetch(encodeURIComponent(name)).catch(() => null);
  if (!response?.ok) throw new Error("SIA did not answer. Look at its terminal, or run `sia view` again.");
  const found = await response.json();
  if (found.failure)
    throw new Error(found.failure.map((each) => `${each.message} Fix: ${each.fix}`).join(" "));
  return found;
}

const lastingParts = new Map();

/** A large part is read once while its view stays open, so that Back within a graph is quick. */
async function lastingPart(name) {
  if (!lastingParts.has(name)) lastingParts.set(name, await part(name));
  return lastingParts.get(name);
}
