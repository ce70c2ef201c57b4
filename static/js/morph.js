// Makes a part of the page match a fresh copy of it, changing only what differs. So what the reader
// has done stays: open folds, scrolled boxes, selected text, the focus, and what is half typed.
// A [data-lazy] element loads its own content, and is left alone.
const isOurs = (name) => name === "selected" || name.startsWith("htmx-");
const kindOf = (node) => `${node.nodeName} ${node.id || (node.classList?.[0] ?? "")}`;

function copyAttributes(old, fresh) {
  for (const name of old.classList) if (isOurs(name)) fresh.classList.add(name);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

// Returns the nodes that it added.
export function morph(old, fresh, added = []) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return added;
  }
  if (old.matches("[data-lazy]")) return added;
  if (old.matches("time[datetime]:not([title])") && old.dateTime === fresh.dateTime) return added;
  copyAttributes(old, fresh);
  const spare = Map.groupBy(old.childNodes, kindOf);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(kindOf(child))?.shift(), child]);
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = old.firstChild;
  for (const [kept, child] of pairs) {
    // Moving an element would reset its scrolled boxes, so it is the text between that gives way.
    if (kept?.nodeType === Node.ELEMENT_NODE) while (next?.nodeType === Node.TEXT_NODE) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
    if (kept) morph(kept, child, added);
    else added.push(child);
  }
  return added;
}
