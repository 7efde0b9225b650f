import { el } from "./dom.js";
import { recall, remember, settings } from "./settings.js";
import { say } from "./words.js";

const REASONS = {
  0: "error_network",
  401: "error_token",
  404: "error_gone",
  408: "error_network",
  413: "error_too_large",
  503: "error_busy",
  507: "error_full",
};

class Refusal extends Error {
  constructor(status) {
    super(`HTTP status ${status}`);
    this.status = status;
  }
}

/** Keep the keys in the link, and take them off the screen and out of the history. */
export function takeKeysFromLink() {
  const keys = new URLSearchParams(location.hash.slice(1));
  for (const name of ["token", "adviser"]) {
    if (!keys.has(name)) continue;
    // The adviser's key is an access token too.
    remember("token", remember(name, encodeURIComponent(keys.get(name))));
    history.replaceState(null, "", name === "adviser" ? "#review" : "#check");
  }
}

function growerKey() {
  // Not randomUUID, which a plain-http page on a local network lacks.
  const random = () => crypto.getRandomValues(new Uint32Array(8)).join("-");
  return recall("grower") ?? remember("grower", random());
}

export async function call(path, { method = "GET", body, json } = {}) {
  const key = recall(path.startsWith("review") ? "adviser" : "token");
  const headers = {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(path.startsWith("cases") && { "X-Grower-Key": growerKey() }),
    ...(json && { "Content-Type": "application/json" }),
  };
  const request = { method, headers, body: json ? JSON.stringify(json) : body };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Refusal(0);
  });
  if (!response.ok) throw new Refusal(response.status);
  return response;
}

export async function upload(path, file, body = new FormData()) {
  if (file.size > settings.server.upload_bytes) throw new Refusal(413);
  body.set("photo", file);
  return (await call(path, { method: "POST", body })).json();
}

export function failureNotice(error) {
  const megabytes = settings.server?.upload_bytes / 1e6;
  const reason = REASONS[error.status];
  return el(
    "p",
    { class: "notice alarm", role: "alert" },
    say(reason ?? "error_other", { megabytes }),
    !reason && el("small", { lang: "en" }, error.message),
  );
}

/** A form that cannot be sent twice at once, and that keeps what was typed if sending fails. */
export function form(buttonText, fields, send) {
  const button = el("button", { class: "primary" }, buttonText);
  const outcome = el("div");
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    outcome.replaceChildren();
    try {
      await send(new FormData(event.target), event.target);
    } catch (error) {
      outcome.append(failureNotice(error));
    }
    button.disabled = false;
  }
  return el("form", { onsubmit }, fields, outcome, button);
}
