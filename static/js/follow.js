// A page with a [data-follow] polls that address for a mark. When it is no longer the page's own,
// the page is fetched again and changed in place, and "renewed" is announced.
import { morph } from "./morph.js";

const PAUSE = 1500;
const LAZY_PAUSE = 10_000;
const LANDMARKS = "[data-item], .scene > *, .work > .fold, .panel, .panel > *";
const main = document.getElementById("main");
const follower = () => main.querySelector("[data-follow]");

async function get(url, headers) {
  const response = await fetch(url, { headers, cache: "no-store", redirect: "error" });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

// The page as it is now, with its list loaded as far as so many items.
async function freshCopy(items) {
  const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
  const copy = await parse(await get(location.href));
  for (let more; (more = copy.getElementById("more")) && copy.querySelectorAll("[data-item]").length < items; ) {
    const rest = await parse(await get(more.getAttribute("hx-get"), { "HX-Request": "true", "HX-Trigger": "more" }));
    more.replaceWith(...rest.body.children);
  }
  return copy;
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// Notes what is on the screen. The function that this returns scrolls most of it back to where it
// was: one row may have gone to the top of its list.
function keepPlace() {
  const topOf = (element) => element.getBoundingClientRect().top;
  const seen = scrollY ? [...main.querySelectorAll(LANDMARKS)].filter(isInView) : [];
  const starting = seen.filter((element) => topOf(element) >= 0);
  const tops = (starting.length ? starting : seen).map((element) => [element, topOf(element)]);
  const focused = document.activeElement;
  return () => {
    const shifts = tops.filter(([element]) => element.isConnected).map(([element, top]) => topOf(element) - top);
    scrollBy(0, shifts.sort((a, b) => a - b)[(shifts.length - 1) >> 1] ?? 0);
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  };
}

// A [data-lazy] part is costly, so it is told to "renew" only now and then, and only when in view.
const outdated = new Set();
let lazyDue = 0;

function renewLazyParts() {
  if (performance.now() < lazyDue) return;
  for (const part of outdated) {
    if (!isInView(part) || part.querySelector(":is(input, select):focus")) continue;
    outdated.delete(part);
    lazyDue = performance.now() + LAZY_PAUSE;
    htmx.trigger(part.querySelector("form") ?? part, "renew");
  }
}

const itemCount = () => main.querySelectorAll("[data-item]").length;

export async function renew(items = itemCount()) {
  const [address, itemsBefore] = [location.href, itemCount()];
  const copy = await freshCopy(items);
  // The reader has asked for something else meanwhile. The next poll tries again.
  if (address !== location.href || itemsBefore !== itemCount() || main.querySelector("form.htmx-request")) return;
  main.querySelectorAll("[data-lazy]").forEach((part) => outdated.add(part));
  const restorePlace = keepPlace();
  const added = morph(main, copy.getElementById("main"));
  document.title = copy.title;
  htmx.process(main);
  document.dispatchEvent(new CustomEvent("renewed", { detail: { added } }));
  restorePlace();
}

async function look() {
  let isLost = false;
  try {
    const { mark } = await (await get(follower().dataset.follow)).json();
    if (mark !== follower().dataset.mark) await renew();
    renewLazyParts();
  } catch {
    isLost = true;
  }
  main.toggleAttribute("data-lost", isLost);
}

async function follow() {
  while (follower()) {
    const began = performance.now();
    if (!document.hidden) await look();
    // A session that is slow to read is read less often.
    const pause = Math.max(PAUSE, 3 * (performance.now() - began));
    await new Promise((resolve) => {
      const signal = AbortSignal.timeout(pause);
      signal.addEventListener("abort", resolve);
      for (const name of ["visibilitychange", "sessions-changed"]) document.addEventListener(name, resolve, { signal });
    });
  }
}
follow();
