// The Ask page. Each line of the response is the whole answer so far, as HTML from the server.
const form = document.getElementById("ask");
const answers = document.getElementById("answers");
const send = document.getElementById("send");
const consent = document.getElementById("consent");
const stop = document.getElementById("stop");
const KEPT = "answers";
const MOST_KEPT = 20;

let underWay = null;

// The answers outlive a reload and a visit to a source. They last as long as the browser's tab.
function keepAnswers() {
  const panels = [...answers.querySelectorAll("article:has(> h2):not(:has([name=consent]))")];
  try {
    sessionStorage.setItem(KEPT, panels.slice(0, MOST_KEPT).map((panel) => panel.outerHTML).join(""));
  } catch {
    sessionStorage.removeItem(KEPT); // The storage is full, and older answers alone would mislead.
  }
}

async function* frames(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    if (lines.length) yield JSON.parse(lines.at(-1));
  }
}

function endEarly(panel, text, tone) {
  panel.querySelector("[data-pending]")?.remove();
  panel.append(Object.assign(document.createElement("p"), { className: `note ${tone}`, textContent: text }));
}

async function ask(panel) {
  try {
    const response = await fetch(form.action, { method: "POST", body: new FormData(form), signal: underWay.signal });
    if (!response.ok) return endEarly(panel, `The server answered ${response.status}. Reload and try again.`, "error");
    for await (const html of frames(response)) {
      panel.innerHTML = html;
      keepAnswers();
    }
    if (panel.querySelector("[data-pending]")) throw new Error("The stream ended early");
  } catch {
    // Leaving the page ends the request in the same way, so this note is not kept.
    if (!underWay.signal.aborted) return endEarly(panel, "Context Explorer is not answering. Start it, then try again.", "error");
    endEarly(panel, "Stopped. The citations above were not checked.", "warn");
    keepAnswers();
  }
}

function setBusy(busy) {
  underWay = busy ? new AbortController() : null;
  send.hidden = busy;
  stop.hidden = !busy;
  answers.ariaBusy = busy;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (underWay) return;
  if (event.submitter?.name === "consent") consent.value = event.submitter.value;
  answers.querySelector("article:has([name=consent])")?.remove();
  const panel = Object.assign(document.createElement("article"), { className: "panel stack" });
  panel.innerHTML = '<p class="row muted" data-pending><span class="spinner"></span>Searching…</p>';
  answers.prepend(panel);
  setBusy(true);
  await ask(panel);
  setBusy(false);
});

answers.innerHTML = sessionStorage.getItem(KEPT) ?? "";
for (const panel of answers.querySelectorAll("article:has([data-pending])")) {
  endEarly(panel, "This answer was cut off, and its citations were not checked. Ask again for all of it.", "warn");
}

stop.addEventListener("click", () => underWay?.abort());
form.elements.question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  form.requestSubmit();
});
