// The run page: the composer, following the stream, and the narrow screen's run list.
const setup = document.getElementById("setup");
const composer = document.getElementById("composer");
const question = composer.elements.text;
const transcript = document.getElementById("transcript");
const sidebar = document.getElementById("sidebar");
const sidebarToggle = document.querySelector("[data-sidebar-toggle]");

question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  composer.requestSubmit();
});
setup.addEventListener("submit", (event) => {
  event.preventDefault();
  question.focus();
});

// The new turn may have replaced the button by the time that its request is answered.
document.addEventListener("htmx:beforeRequest", ({ detail: { elt, xhr } }) => {
  if (elt.matches("[data-asks]")) xhr.addEventListener("load", () => xhr.status < 400 && follow(true));
});

// Ask and Stop hide each other, which would drop the keyboard's focus.
composer.addEventListener("click", ({ target }) => {
  if (target.matches("button:focus-visible")) question.focus();
});

// A refusal given during an answer ends with it.
let wasAnswering = false;
document.addEventListener("htmx:wsAfterMessage", () => {
  const answering = composer.querySelector("#status").dataset.state === "answering";
  if (wasAnswering && !answering) composer.querySelector(".request-error")?.remove();
  wasAnswering = answering;
});

// A turn that ends has only its fan-out drawn again, which leaves the answer's selection alone.
document.addEventListener("htmx:wsAfterMessage", () => {
  for (const { parentElement: turn, dataset } of transcript.querySelectorAll(".fanout")) turn.dataset.status = dataset.turnStatus;
});

// Locked fields that no longer match the run mean that Ask will start a new one.
const changed = (field) =>
  field.type === "checkbox"
    ? field.checked !== field.defaultChecked
    : field.value.trim() !== field.defaultValue.trim();
const hasBareName = () => [...setup.querySelectorAll(".model input")].some(({ value }) => /^[^/]+$/.test(value.trim()));
setup.addEventListener("input", () => {
  document.getElementById("bare-name").hidden = !hasBareName();
  const offer = document.getElementById("carry-offer");
  if (offer) offer.hidden = hasBareName() || ![...setup.querySelectorAll("[data-locked]")].some(changed);
});

// Keep to the newest text, unless the reader has scrolled away from it.
const MARGIN = 18;
let following = !location.hash;
let lastTop = 0;
function follow(always = false) {
  following ||= always;
  if (following && transcript.querySelector(".turn")) {
    transcript.scrollTop = Math.max(transcript.scrollTop, placeToRest());
  }
}
// The end of the newest answer stays in sight, with the first cards beside it or under it.
// An error stays in sight above the ways on that it offers.
function placeToRest() {
  const turn = transcript.querySelector("#turns > .turn:last-child");
  const [cards, error] = [":scope > .fanout", ".exchange > .note.error"].map((part) => turn?.querySelector(part));
  const view = transcript.getBoundingClientRect();
  const topOf = (element) => transcript.scrollTop + element.getBoundingClientRect().top - view.top;
  if (error) return topOf(error) - MARGIN;
  if (!cards) return transcript.scrollHeight;
  const exchange = turn.querySelector(".exchange");
  const end = topOf(turn) + exchange.offsetHeight + 2 * MARGIN;
  return cards.offsetLeft > exchange.offsetLeft ? Math.max(topOf(turn), end - view.height) : end - view.height / 2;
}
function noteScroll() {
  const { scrollTop, scrollHeight, clientHeight } = transcript;
  if (scrollHeight - scrollTop - clientHeight < 40) following = true;
  else if (scrollTop < lastTop) following = false;
  lastTop = scrollTop;
}
transcript.addEventListener("scroll", noteScroll);
document.addEventListener("htmx:wsBeforeMessage", () => transcript.scrollTop === lastTop || noteScroll());
let frame;
document.addEventListener("htmx:wsAfterMessage", () => {
  lastTop = transcript.scrollTop; // An update can shift the text, which is not the reader leaving.
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => follow());
  const title = document.querySelector("#stats h1")?.textContent;
  if (title) document.title = `${title} · Context Explorer`;
});
transcript.addEventListener("htmx:afterSettle", ({ target }) => target.matches(".way-in-place") && follow());
follow();

const offline = document.getElementById("offline");
htmx.config.wsReconnectDelay = (attempt) => Math.min(250 * 2 ** attempt, 3000);
document.addEventListener("htmx:wsClose", () => (offline.hidden = false));
document.addEventListener("htmx:wsOpen", () => (offline.hidden = true));

document.addEventListener("click", ({ target }) => {
  const suggestion = target.closest("[data-suggest]");
  if (suggestion) {
    question.value = suggestion.textContent;
    question.dispatchEvent(new Event("input", { bubbles: true }));
    question.focus();
  }
  if (target === sidebarToggle) {
    if (sidebar.classList.toggle("open")) (sidebar.querySelector("a") ?? sidebar.querySelector("input")).focus();
  } else if (!sidebar.contains(target)) {
    sidebar.classList.remove("open");
  }
});
document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape" || !sidebar.classList.contains("open")) return;
  sidebar.classList.remove("open");
  sidebarToggle.focus();
});
