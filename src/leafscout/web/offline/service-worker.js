// `leafscout site` puts FILES (each name with its checksum) and VERSION above this line.
const PREFIX = `leafscout ${registration.scope} `;
const CACHE = PREFIX + VERSION;

// All files or none. A new version waits until the old one is closed, so two never mix.
addEventListener("install", (event) => {
  const requests = Object.entries(FILES).map(([name, integrity]) =>
    // Hosts may redirect index.html to its folder, and may add to its HTML.
    name === "index.html"
      ? new Request("./", { cache: "no-cache" })
      : new Request(name, { cache: "no-cache", integrity }),
  );
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(requests)));
});

addEventListener("activate", (event) => {
  event.waitUntil(dropOlderVersions().then(() => clients.claim()));
});

addEventListener("fetch", (event) => {
  const url = event.request.url.replace(/[?#].*/, "").replace(/\/index\.html$/, "/");
  const saved = caches.match(url, { cacheName: CACHE, ignoreVary: true });
  event.respondWith(saved.then((response) => response ?? fetch(event.request)));
});

async function dropOlderVersions() {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== CACHE) await caches.delete(name);
  }
}
