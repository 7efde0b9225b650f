export const settings = await (await fetch("settings.json")).json();

// A browser that blocks storage throws on any use of it. The page then remembers for one visit.
const thisVisit = new Map();

export function remember(name, value) {
  thisVisit.set(name, value);
  try {
    localStorage.setItem(`leafscout.${name}`, value);
  } catch {}
  return value;
}

export function recall(name) {
  try {
    return localStorage.getItem(`leafscout.${name}`) ?? thisVisit.get(name);
  } catch {
    return thisVisit.get(name);
  }
}
