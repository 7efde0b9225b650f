// The page's side of the offline app: save it, and hand photos to the model's thread.
import { el, fill } from "./dom.js";
import { say } from "./words.js";

const saved = save().then(
  () => true,
  () => false,
);
// Started once the files are saved, so that the model crosses the network only once.
let worker = saved.then(startWorker);

async function save() {
  const { serviceWorker } = navigator;
  const registering = serviceWorker.register("service-worker.js");
  if (serviceWorker.controller) return void registering.catch(() => {});
  const { active, installing, waiting } = await registering;
  if (!active) {
    await new Promise((resolve, reject) => {
      serviceWorker.oncontrollerchange = resolve;
      (installing ?? waiting).onstatechange = ({ target }) =>
        target.state === "redundant" && reject();
    });
  }
  navigator.storage?.persist?.();
}

function startWorker() {
  const started = new Worker("model-worker.js", { type: "module" });
  return { started, broken: new Promise((resolve) => (started.onerror = resolve)) };
}

export function readiness() {
  const node = el("p", { class: "said", role: "status" }, say("offline_saving"));
  saved.then((ready) => fill(node, say(ready ? "offline_ready" : "offline_failed")));
  return node;
}

export async function examine(file) {
  const { started, broken } = await worker;
  const { port1, port2 } = new MessageChannel();
  started.postMessage(file, [port2]);
  const reply = await Promise.race([
    new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data))),
    broken.then(() => ({ failure: "the model could not start" })),
  ]);
  port1.close();
  if (reply.failure) {
    started.terminate();
    worker = startWorker(); // So that "Try again" can succeed.
    throw new Error(reply.failure);
  }
  return reply;
}
