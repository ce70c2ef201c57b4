// The browser's keys and selection. A key presses the element whose data-key names it.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const selected = () => document.querySelector("[data-item].selected");
const TYPING = "textarea, select, input:not([type=radio], [type=checkbox], [type=file])";

let selectedId = "";

function select(item, { reveal = false } = {}) {
  if (!item) return;
  selected()?.classList.remove("selected");
  item.classList.add("selected");
  selectedId = item.id;
  if (!reveal) return;
  item.focus({ preventScroll: true });
  item.scrollIntoView({ block: item.matches(".scene") ? "start" : "nearest" });
}

function move(step) {
  const items = all("[data-item]");
  select(items[items.indexOf(selected()) + step] ?? selected() ?? items[0], { reveal: true });
}

function press(key) {
  const selector = `[data-key~="${CSS.escape(key)}"]`;
  const target =
    selected()?.querySelector(selector) ?? all(selector).find((each) => !each.closest("[data-item]"));
  if (!target) return false;
  if (target.matches(TYPING)) {
    target.focus();
    target.select();
  } else {
    target.click();
  }
  return true;
}

function keyWhileTyping({ key, target }) {
  if (target.type !== "search" || !["Escape", "ArrowDown", "Enter"].includes(key)) return false;
  if (key === "Enter" && !target.closest("#filters")) return false;
  target.blur();
  if (key !== "Escape") move(0);
  return true;
}

function handle(event) {
  const { key, target } = event;
  if (target.matches(TYPING)) return keyWhileTyping(event);
  const dialog = document.querySelector("dialog[open]");
  if (dialog) {
    if (key === "q" || (key === "?" && dialog.id === "keys")) dialog.close();
    return !dialog.open;
  }
  const isOnItem = target.matches("[data-item]:not(.scene)");
  const step = { j: 1, k: -1, ...(isOnItem && { ArrowDown: 1, ArrowUp: -1 }) }[key];
  if (step) move(step);
  if (key === "Enter" && target.closest("a, button, summary, [type=file]")) return false;
  return Boolean(step) || press(key);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !event.key) return;
  if (handle(event)) event.preventDefault();
});
document.addEventListener("focusin", ({ target }) => select(target.closest("[data-item]")));

document.addEventListener("click", ({ target }) => {
  const { press: key, show } = target.closest("[data-press], [data-show]")?.dataset ?? {};
  if (key) press(key);
  if (show) document.getElementById(show).showModal();
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-unfold]")) {
    for (const fold of all(".work, .work details")) fold.open = target.checked;
  }
  // A field that only points at the filters sits outside them, so its event never gets there.
  if (target.getAttribute("form") === "filters") target.form.requestSubmit();
});

// "Back" returns to the last list as it was left: its filters, and its selected row.
function rememberList() {
  const isInsideOneSession = new URLSearchParams(location.search).has("session");
  if (isInsideOneSession || !document.querySelector("[data-list]")) return;
  sessionStorage.explorationsList = JSON.stringify({ url: here(), id: selectedId });
}
const here = () => location.pathname + location.search;
const lastList = JSON.parse(sessionStorage.explorationsList ?? "{}");
addEventListener("pagehide", rememberList);
if (lastList.url === here()) selectedId = lastList.id;
else if (lastList.url) all(".trail [data-back]").forEach((link) => (link.href = lastList.url));

const upload = document.querySelector("#upload input");
if (upload) {
  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => carriesFiles(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    upload.files = event.dataTransfer.files;
    upload.dispatchEvent(new Event("change", { bubbles: true }));
  });
  // Otherwise choosing the same file again would be no change.
  upload.form.addEventListener("htmx:afterRequest", () => upload.form.reset());
}

const LOCAL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function settle() {
  for (const time of all("time[data-local]")) {
    time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
    delete time.dataset.local;
  }
  if (!selected()) select(document.getElementById(selectedId) ?? document.querySelector("[data-item]"));
}
document.addEventListener("htmx:afterSettle", settle);

const hit = document.querySelector("[data-best]") ?? document.querySelector("[data-hit]");
const wanted = hit ?? document.getElementById(location.hash.slice(1) || selectedId);
select(wanted?.closest("[data-item]"), { reveal: !hit });
hit?.scrollIntoView({ block: "center" });
settle();
