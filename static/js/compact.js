// The Compact screen. Changes to the draft go to the server one at a time, in the order made.
const draft = document.getElementById("draft");
const slider = document.getElementById("budget");
const onward = document.getElementById("continue");
const sender = document.getElementById("sender");
const cards = document.getElementById("strategies");
const editor = () => document.getElementById("editor");
const isBlank = () => !editor()?.value.trim();
const stops = slider.dataset.stops.split(" ");

let queue = Promise.resolve();
let waiting = 0;
let unsaved = false;
let budgetMoved = false;
let areCardsStale = false;
let timer;

function setBusy(change) {
  waiting += change;
  document.getElementById("main").ariaBusy = waiting > 0;
  areCardsStale = true;
  if (!waiting) htmx.trigger(cards, "redraw");
}

async function post(values) {
  let successful = false;
  const note = ({ detail }) => (successful = detail.successful);
  sender.addEventListener("htmx:afterRequest", note, { once: true });
  await htmx.ajax("POST", draft.dataset.url, { source: sender, swap: "none", values }).catch(() => {});
  return successful;
}

async function saveText() {
  if (!unsaved) return true;
  const text = editor().value;
  const { strategy, fingerprint } = Object.fromEntries(new FormData(onward));
  const saved = await post({ text, strategy, fingerprint });
  unsaved = !saved || editor().value !== text;
  return saved;
}

function enqueue(step) {
  setBusy(1);
  queue = queue.then(step).finally(() => setBusy(-1));
}

// Cards that were asked for before a change would undo the choice that it made.
cards.addEventListener("htmx:beforeRequest", ({ target }) => {
  if (target === cards) areCardsStale = waiting > 0;
});
cards.addEventListener("htmx:beforeSwap", ({ target, detail }) => {
  if (target === cards && areCardsStale) detail.shouldSwap = false;
});

// The answer replaces the text, so what was typed is saved first, and typing waits meanwhile.
function change(read) {
  enqueue(async () => {
    editor()?.setAttribute("readonly", "");
    const values = read();
    if (isBlank()) unsaved = false;
    if (await saveText()) await post(values);
    editor()?.removeAttribute("readonly");
  });
}

slider.addEventListener("input", () => {
  const budget = Number(stops[slider.value]).toLocaleString("en-US");
  document.querySelector("output[for=budget]").value = budget;
  slider.ariaValueText = `${budget} tokens`;
  if (budgetMoved) return; // The change that is still queued will read the newest place.
  budgetMoved = true;
  change(() => {
    budgetMoved = false;
    return { budget: stops[slider.value] };
  });
});

draft.addEventListener("input", ({ target }) => {
  if (target.type === "radio") change(() => ({ strategy: target.value }));
  if (target !== editor()) return;
  unsaved = true;
  clearTimeout(timer);
  if (!isBlank()) timer = setTimeout(() => enqueue(saveText), 400);
});

draft.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-change]")) return;
  event.preventDefault();
  if (form.dataset.confirm) {
    if (!confirm(form.dataset.confirm)) return;
    unsaved = false;
  }
  const values = Object.fromEntries(new FormData(form, event.submitter));
  change(() => values);
});

// A model's job began or ended. The text stays as it is if it is being worked on.
document.addEventListener("draft-changed", () => {
  if (document.activeElement !== editor()) change(() => ({}));
  else enqueue(async () => (await saveText()) && post({ is_typing: "" }));
});

// Continuing waits for every change, so that what is handed over is what was on the screen.
onward.addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("button");
    if (!button || !(waiting || unsaved)) return;
    event.preventDefault();
    event.stopPropagation();
    enqueue(saveText);
    queue.then(() => unsaved || button.click());
  },
  { capture: true },
);

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
