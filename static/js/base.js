// What every page has: errors in place, copy buttons, the sheet, and menus.
const sheet = document.getElementById("sheet");

// An error shows inside the nearest [data-errors], or else beside what was pressed.
const errorPlace = (source) => source.closest("[data-errors]") ?? source.parentElement;

function showError(source, text) {
  const message = Object.assign(document.createElement("p"), {
    className: "note error request-error",
    role: "alert",
    textContent: text,
  });
  errorPlace(source.isConnected ? source : document.getElementById("main"))?.append(message);
  message.scrollIntoView({ block: "nearest" });
}

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  errorPlace(detail.elt)?.querySelectorAll(":scope > .request-error").forEach((old) => old.remove());
});
document.addEventListener("htmx:responseError", ({ detail: { elt, xhr } }) => {
  if (xhr.status === 402) return; // consent.js asks about it.
  const plain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showError(elt, plain ? xhr.responseText : `The server answered ${xhr.status}. Reload and try again.`);
});
document.addEventListener("htmx:sendError", ({ detail }) => {
  showError(detail.elt, "Context Explorer is not answering. Start it, then try again.");
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "sheet-body" && !sheet.open) sheet.showModal();
});

// A <details data-keep-open> that is swapped for one with the same id stays unfolded.
let unfolded = [];
document.addEventListener("htmx:beforeSwap", () => {
  unfolded = [...document.querySelectorAll("[data-keep-open][open]")].map(({ id }) => id);
});
document.addEventListener("htmx:afterSwap", () => {
  for (const id of unfolded) document.getElementById(id)?.setAttribute("open", "");
});

// A response closes the sheet with the header `HX-Trigger: close-sheet`.
document.addEventListener("close-sheet", () => sheet.close());

// [data-copy] copies the element that it names, or else the code block it sits in.
async function copy(button) {
  const source = button.dataset.copy
    ? document.querySelector(button.dataset.copy)
    : button.closest(".code").querySelector("code");
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: press Ctrl+C";
  }
  setTimeout(() => (button.textContent = label), 1500);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}

document.addEventListener("click", ({ target }) => {
  const copyButton = target.closest("[data-copy]");
  if (copyButton) copy(copyButton);
  target.closest("[data-close]")?.closest("dialog").close();
  closeMenus(target.closest(".menu-items") ? null : target.closest("details.menu"));
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());

// See templates/waited.html. Both moments are the server's, whose clock may differ from ours.
customElements.define(
  "time-waited",
  class extends HTMLElement {
    connectedCallback() {
      const began = Date.now() - 1000 * (this.getAttribute("now") - this.getAttribute("since"));
      const tick = () => {
        const seconds = Math.floor((Date.now() - began) / 1000);
        const minutes = seconds < 60 ? "" : `${Math.floor(seconds / 60)} min `;
        this.textContent = seconds < 3 ? "" : `${minutes}${seconds % 60} s`;
      };
      tick();
      this.timer = setInterval(tick, 500);
    }

    disconnectedCallback() {
      clearInterval(this.timer);
    }
  },
);

// A key that an input method takes, such as the Enter that confirms a word, is no shortcut.
// Safari has ended the composition by then, and only the key's code tells.
const isComposing = (event) => event.isComposing || event.keyCode === 229;
window.addEventListener("keydown", (event) => isComposing(event) && event.stopPropagation(), { capture: true });
