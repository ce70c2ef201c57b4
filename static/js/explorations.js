// The browser's keys and selection. A key presses the element whose data-key names it.
import { renew } from "./follow.js";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const selected = () => document.querySelector("[data-item].selected");
const TYPING = "textarea, input:not([type=radio], [type=checkbox], [type=file], [type=range])";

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
  if (target.type !== "search" || !["ArrowDown", "Enter"].includes(key)) return false;
  if (key === "Enter" && !target.closest("#filters")) return false;
  target.blur();
  move(0);
  return true;
}

function handle(event) {
  const { key, target } = event;
  const dialog = document.querySelector("dialog[open]");
  if (key === "Escape" && !dialog && target.matches("textarea, input, select")) {
    target.blur();
    return true;
  }
  if (target.matches(TYPING)) return keyWhileTyping(event);
  if (dialog) {
    if (target.matches("select")) return false;
    if (key === "q" || (key === "?" && dialog.id === "keys")) dialog.close();
    return !dialog.open;
  }
  const isOnItem = target.matches("[data-item]:not(.scene)");
  const step = { j: 1, k: -1, ...(isOnItem && { ArrowDown: 1, ArrowUp: -1 }) }[key];
  if (step) move(step);
  if (key === "Enter" && target.closest("a, button, summary, select, [type=file]")) return false;
  return Boolean(step) || press(key);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !event.key) return;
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

// "Back" returns to the last list as it was left: its filters, its length and its selected row.
// A search inside one session is such a list too, for that session's pages, until it is left.
const here = () => location.pathname + location.search;
const recall = (name) => JSON.parse(sessionStorage.getItem(name) ?? "{}");
let isEndingSearch = false;
document.addEventListener("click", ({ target }) => (isEndingSearch = Boolean(target.closest("[data-ends-search]"))));

function rememberList() {
  if (!document.querySelector("[data-list]")) return;
  const session = document.querySelector("[data-ends-search]") && new URLSearchParams(location.search).get("session");
  const list = JSON.stringify({ url: here(), id: selectedId, items: all("[data-item]").length, session });
  sessionStorage.removeItem("sessionSearch");
  if (!isEndingSearch) sessionStorage.setItem(session ? "sessionSearch" : "explorationsList", list);
}
addEventListener("pagehide", rememberList);

const lists = [recall("sessionSearch"), recall("explorationsList")];
const thisList = lists.find(({ url }) => url === here());
const isSearched = `${location.pathname}/`.includes(`/sessions/${lists[0].session}/`);
const wayBack = lists[isSearched ? 0 : 1].url;
if (thisList) selectedId = thisList.id;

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
  if (wayBack && !thisList) all(".trail [data-back]").forEach((link) => (link.href = wayBack));
  if (!selected()) select(document.getElementById(selectedId) ?? document.querySelector("[data-item]"));
}
document.addEventListener("htmx:afterSettle", settle);
document.addEventListener("renewed", ({ detail: { added } }) => {
  settle();
  if (!document.querySelector("[data-unfold]")?.checked) return;
  for (const fold of all(".work, .work details")) fold.open ||= added.some((node) => node.contains(fold));
});

if (thisList?.items > all("[data-item]").length && document.getElementById("more")) {
  await renew(thisList.items).catch(() => {});
  selectedId = thisList.id;
}

const hit = document.querySelector("[data-best]") ?? document.querySelector("[data-hit]");
const wanted = hit ?? document.getElementById(location.hash.slice(1) || selectedId);
select(wanted?.closest("[data-item]"), { reveal: !hit });
hit?.scrollIntoView({ block: "center" });
settle();
