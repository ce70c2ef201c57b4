// Puts a streaming answer's text in place. htmx would do the same, but it visits and fires events
// on every element that comes or goes, and rendered text has nothing in it for htmx.
const TEXT_SWAP = /^(beforeend|innerHTML):#((?:stream|tail|step|waiting)-[\d-]+)$/;
const GROUP_SIZE = 12;

// Finished blocks go in groups, which the browser skips while they are out of sight.
function openGroup(stream) {
  const last = stream.lastElementChild;
  const isGroup = last?.matches(".settled");
  if (isGroup && last.childElementCount < GROUP_SIZE) return last;
  const next = stream.appendChild(Object.assign(document.createElement("div"), { className: "settled" }));
  if (isGroup) {
    // Its true height, since a guess that is corrected later would look like the reader scrolling.
    last.style.containIntrinsicHeight = `auto ${last.getBoundingClientRect().height}px`;
    last.style.contentVisibility = "auto";
  }
  return next;
}

// On the window, so that it comes after the listeners that note how things stood.
window.addEventListener("htmx:wsBeforeMessage", (event) => {
  const { message } = event.detail;
  if (!message.startsWith("<div hx-swap-oob")) return;
  const frame = Object.assign(document.createElement("template"), { innerHTML: message });
  const parts = [...frame.content.children];
  const swaps = parts.map((part) => TEXT_SWAP.exec(part.getAttribute("hx-swap-oob")));
  if (swaps.includes(null)) return;

  event.preventDefault();
  for (const [index, [, how, id]] of swaps.entries()) {
    const [target, nodes] = [document.getElementById(id), parts[index].childNodes];
    if (how === "innerHTML") target?.replaceChildren(...nodes);
    else if (target?.matches(".stream")) openGroup(target).append(...nodes);
    else target?.append(...nodes);
  }
  htmx.trigger(event.target, "htmx:wsAfterMessage", { message });
});
