// What is typed into a [data-draft="key"] outlives a reload, a redraw or a closed sheet. It is kept
// in this tab's storage, and fields with the same key share it. Once the server has taken it:
//   by default      it is forgotten
//   [data-clears]   it also leaves the field
//   [data-stays]    it is kept, as the server may give it up again
// A [data-offer] draft is not put back unasked, as the server's text may be newer. A whole form can
// be one: `data-offer` is then the address that draws it from its fields.
const keyOf = (field) => `draft:${field.dataset.draft}`;
const isForm = (field) => field.localName === "form";
const read = (field) => (isForm(field) ? String(new URLSearchParams(new FormData(field))) : field.value);
const forget = (field) => sessionStorage.removeItem(keyOf(field));

function keep(field) {
  const text = read(field);
  try {
    if (text.trim() && text !== field.defaultValue) sessionStorage.setItem(keyOf(field), text);
    else forget(field);
  } catch {
    forget(field); // It is too large to store, and an older draft would mislead.
  }
}

function write(field, text) {
  if (isForm(field)) {
    const values = Object.fromEntries(new URLSearchParams(text));
    return htmx.ajax("POST", field.dataset.offer, { source: "#sheet-body", target: "#sheet-body", values });
  }
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function tell(field, text, label, act) {
  const note = Object.assign(document.createElement("p"), { className: "note info row draft-note" });
  const button = Object.assign(document.createElement("button"), { type: "button", className: "small", textContent: label });
  note.append(Object.assign(document.createElement("span"), { className: "grow", textContent: text }), button);
  button.addEventListener("click", (event) => {
    event.stopPropagation(); // Or a menu around it would close.
    note.remove();
    act();
    field.focus();
  });
  (field.closest("label") ?? field).before(note);
}

function restore(field) {
  if (field.matches("[data-changed]")) return keep(field);
  const draft = sessionStorage.getItem(keyOf(field));
  if (draft === null || draft === read(field)) return;
  if (field.matches("[data-offer]")) {
    tell(field, "You made changes here that were not saved.", "Put them back", () => write(field, draft));
  } else if (field.value === field.defaultValue) {
    write(field, draft);
    const discard = () => write(field, field.defaultValue);
    if (field.defaultValue) tell(field, "This is your draft. It is not in use yet.", "Discard it", discard);
  }
}

function settle(field, { elt, formData }) {
  if (isForm(field)) return field === elt && forget(field);
  const sent = formData.get(field.name);
  if (!sent || !field.value.startsWith(sent) || field.matches("[data-stays]")) return;
  // The next text may have been begun already.
  if (field.matches("[data-clears]")) write(field, field.value.slice(sent.length));
  else if (field.value === sent) forget(field);
}

document.addEventListener("input", ({ target }) => {
  const field = target.closest("[data-draft]");
  if (field) keep(field);
});
// Whoever signs in next must not find them.
document.querySelector(".topbar form")?.addEventListener("submit", () => sessionStorage.clear());
document.addEventListener("htmx:load", ({ target }) => {
  if (target.matches("[data-draft]")) restore(target);
  target.querySelectorAll("[data-draft]").forEach(restore);
});
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, requestConfig } }) => {
  if (requestConfig.verb !== "post" || xhr.status >= 400) return;
  for (const field of document.querySelectorAll("[data-draft]")) settle(field, requestConfig);
});
