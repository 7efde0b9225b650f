import { recall, settings } from "./settings.js";

let words;
export let language;

export async function speak(chosen) {
  const wishes = [chosen, recall("language"), ...navigator.languages.map((tag) => tag.slice(0, 2))];
  const code = wishes.find((wish) => Object.hasOwn(settings.languages, wish)) ?? "en";
  words = await (await fetch(`words-${code}.json`)).json();
  document.documentElement.lang = language = code;
}

export function say(key, values = {}) {
  return words.messages[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** A text from a result, which is always English, in the reader's language. */
export function local(english) {
  return words.advice[english] ?? english;
}

export function nameOf(label) {
  if (Object.hasOwn(settings.names, label)) return local(settings.names[label]);
  return words.messages[`label_${label}`] ?? label.replaceAll("_", " ");
}

export function percent(share) {
  return share.toLocaleString(language, { style: "percent" });
}

/** No photo earns "100%". */
export function chance(probability) {
  return percent(Math.min(probability, 0.99));
}

export function dateTime(iso) {
  return new Date(iso).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
}
