// The comparison page: it asks for news while work goes on, and keeps opened answers open.
const watcher = document.getElementById("watcher");
setInterval(() => document.getElementById("watched") && htmx.trigger(watcher, "look"), 400);

let folds = [];
document.addEventListener("htmx:beforeSwap", () => {
  folds = [...document.querySelectorAll(".questions details")].map(({ id, open }) => [id, open]);
});
document.addEventListener("htmx:oobAfterSwap", () => {
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
});

document.addEventListener("keydown", ({ key, metaKey, ctrlKey, target }) => {
  if (key === "Enter" && (metaKey || ctrlKey)) target.closest("#try form")?.requestSubmit();
});
