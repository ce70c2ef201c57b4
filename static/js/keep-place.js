// The socket replaces parts of the run page whole. This carries over what the reader had done to
// them: open folds and menus, scrolled boxes, the focus, and the turn being read.
const PARTS = ".card, .turn, #turns, #stats, #probe-set";
const main = document.getElementById("main");
const transcript = document.getElementById("transcript");
const sheet = document.getElementById("sheet");

const kindOf = (element) =>
  element.getAttribute("hx-post") ?? element.getAttribute("hx-get") ?? element.classList[0];

// Notes where an element is in its part. Should it be replaced, the function that this returns
// calls `putBack` with what has taken its place.
function keep(element, putBack, { orPart = false } = {}) {
  const part = element?.closest(PARTS);
  if (!part) return () => {};
  const kind = kindOf(element);
  const alike = (within) =>
    [within, ...within.querySelectorAll(element.localName)].filter(
      (other) => other.localName === element.localName && kindOf(other) === kind,
    );
  const index = alike(part).indexOf(element);
  return () => {
    const newPart = !element.isConnected && document.getElementById(part.id);
    const successor = newPart && (alike(newPart)[index] ?? (orPart && newPart));
    if (successor) putBack(successor);
  };
}

const keepOpen = (fold) => keep(fold, (successor) => (successor.open = true));

function keepScrolled(box) {
  const { scrollLeft, scrollTop } = box;
  return keep(box, (successor) => successor.scrollTo(scrollLeft, scrollTop));
}

function keepFocus() {
  const focus = (successor) => {
    if (successor.matches(PARTS)) successor.tabIndex = -1;
    successor.focus({ preventScroll: true });
  };
  return keep(document.activeElement, focus, { orPart: true });
}

function keepTurnInView() {
  const edge = transcript.getBoundingClientRect().top;
  const turn = [...transcript.querySelectorAll(".turn")].find((t) => t.getBoundingClientRect().bottom > edge + 1);
  const top = turn?.getBoundingClientRect().top;
  return keep(turn, (successor) => (transcript.scrollTop += successor.getBoundingClientRect().top - top));
}

const scrolled = new Set();
transcript.addEventListener("scroll", ({ target }) => scrolled.add(target), { capture: true });

let kept = [];
document.addEventListener("htmx:wsBeforeMessage", () => {
  for (const box of scrolled) if (!box.isConnected) scrolled.delete(box);
  kept = [
    ...[...main.querySelectorAll("details[open]")].map(keepOpen),
    ...[...scrolled].map(keepScrolled),
    keepFocus(),
    keepTurnInView(),
  ];
});
document.addEventListener("htmx:wsAfterMessage", () => kept.splice(0).forEach((putBack) => putBack()));

// The browser gives the focus back to what opened the sheet, but not if that was replaced meanwhile.
let backToOpener;
sheet.addEventListener("htmx:beforeSwap", () => {
  if (!sheet.open) backToOpener = keepFocus();
});
sheet.addEventListener("close", () => backToOpener?.());
