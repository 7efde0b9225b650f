const SCREENFUL = 60;
const photos = JSON.parse(document.getElementById("photos").textContent);
const [form, tally, cards, more] = ["form", "[role=status]", ".cards", "button"].map((part) =>
  document.querySelector(`#gallery ${part}`),
);
const dialog = document.querySelector("dialog");
let chosen = [];

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function box([left, top, right, bottom, sick]) {
  const node = make("div", { className: sick ? "box sick" : "box" });
  node.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  return node;
}

function card(photo, boxes = []) {
  const facts = [
    photo.confidence && `${Math.round(100 * Math.min(photo.confidence, 0.99))}% likely`,
    photo.severity !== null && `${Math.round(photo.severity)}% of leaf area`,
    photo.doubt,
  ];
  const image = photo.picture && make("img", { src: photo.picture, alt: "" });
  const caption = [
    make("b", {}, photo.finding),
    facts.filter(Boolean).join(", "),
    make("small", {}, photo.name),
    make("small", {}, photo.day),
  ];
  const picture = make("div", { className: "picture" }, image, ...(image ? boxes.map(box) : []));
  return make("figure", { className: "card" }, picture, make("figcaption", {}, ...caption));
}

function showMore() {
  const shown = cards.children.length;
  for (const photo of chosen.slice(shown, shown + SCREENFUL)) {
    const node = cards.appendChild(card(photo));
    node.tabIndex = 0;
    node.dataset.photo = photo.number;
  }
  more.hidden = cards.children.length === chosen.length;
}

function filter() {
  const { tag, plot, day, text } = form.elements;
  const words = text.value.toLowerCase();
  chosen = photos.filter(
    (photo) =>
      (!tag.value || photo.tags.includes(tag.value)) &&
      (!plot.value || photo.plot === plot.selectedOptions[0].textContent) &&
      (!day.value || photo.day === day.value) &&
      photo.name.toLowerCase().includes(words),
  );
  tally.textContent = `${chosen.length.toLocaleString("en")} of ${photos.length.toLocaleString("en")} photos`;
  cards.replaceChildren();
  showMore();
}

function follow({ target }) {
  const { show, photo: number } = target.closest("[data-show], [data-photo]")?.dataset ?? {};
  if (show) {
    form.reset();
    form.elements.tag.value = show;
    filter();
  } else if (number) {
    const photo = photos.find((one) => one.number === Number(number));
    dialog.firstChild.replaceChildren(card(photo, photo.boxes));
    dialog.showModal();
  }
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
document.addEventListener("click", follow);
cards.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // Else the same press would reach the dialog's Close button.
  follow(event);
});
filter();
