// Every press of a button acts once, and none is dropped. See web/once.py and runs/pages/shown.py.

const posts = (button) => button.matches("[hx-post]") || button.form?.matches("[hx-post], [data-change]");

// By its second click, a double click may be over another button: Stop, say, where Ask was.
addEventListener(
  "click",
  (event) => {
    const button = event.detail > 1 && event.target.closest("button");
    if (!button || !posts(button)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// A browser drops a click if an update replaces the button while it is held down.
const purposeOf = (button) =>
  JSON.stringify(["hx-post", "hx-get", "name", "value"].map((name) => button.getAttribute(name)));
let held;
addEventListener("mousedown", ({ target, button, detail }) => {
  held = button === 0 && detail === 1 && target.closest("button");
});
addEventListener("mouseup", ({ target }) => {
  const released = target.closest?.("button");
  if (held && !held.isConnected && released && purposeOf(released) === purposeOf(held)) released.click();
});

// The same request from the same element is the same press, until its answer has taken effect.
const presses = new WeakMap();
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "post") return;
  const values = JSON.stringify([detail.path, ...detail.formData]);
  let press = presses.get(detail.elt);
  if (press?.values !== values || press.endedAt < (detail.triggeringEvent?.timeStamp ?? Infinity)) {
    press = { values, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    presses.set(detail.elt, press);
  }
  detail.headers["Idempotency-Key"] = press.key;
  const shown = document.querySelector("[data-shown]");
  if (shown) detail.headers["X-Shown"] = shown.dataset.shown;
});

// A redirect takes effect only when the page is left, which Back may undo.
let leaving = [];
document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
  const press = presses.get(elt);
  if (press && xhr.getResponseHeader("HX-Redirect")) leaving.push(press);
  else if (press) press.endedAt = performance.now();
});
addEventListener("pageshow", () => leaving.splice(0).forEach((press) => (press.endedAt = 0)));

// A form[data-queue] is redrawn by its own response, and htmx would drop the presses that wait for
// that. They are sent from here in order, with whatever is pressed after them, and drawn once.
let queue = Promise.resolve();
let waiting = 0;

function enqueue(send) {
  waiting += 1;
  queue = queue.then(send).catch(() => {}).finally(() => (waiting -= 1));
}

document.addEventListener("htmx:confirm", (event) => {
  const { elt, path, triggeringEvent, issueRequest } = event.detail;
  const isQueued = elt.matches("form[data-queue]");
  if (!triggeringEvent?.isTrusted || !(isQueued || waiting)) return;
  event.preventDefault();
  if (!isQueued) return enqueue(() => issueRequest(false));
  const [target, swap, select] = ["hx-target", "hx-swap", "hx-select"].map((name) => elt.getAttribute(name));
  const values = new FormData(elt, triggeringEvent.submitter);
  enqueue(() => htmx.ajax("POST", path, { source: target, target, swap, select, values }));
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isQueued = waiting && detail.requestConfig?.formData.has("back");
  if (isQueued && (waiting > 1 || detail.target.closest("dialog:not([open])"))) detail.shouldSwap = false;
});
