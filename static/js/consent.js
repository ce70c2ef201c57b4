// Status 402 means that an action waits for consent to its price. Agreeing sends it again.
// The question has a dialog of its own, so that a form in the sheet stays as it was typed.
const dialog = document.getElementById("price-check");

document.addEventListener("htmx:responseError", ({ detail: { elt, xhr, requestConfig } }) => {
  if (xhr.status !== 402 || dialog.open) return;
  const { verb, path, formData } = requestConfig;
  dialog.innerHTML = xhr.responseText;
  // A second press of Enter must not agree to a price that has not been read.
  dialog.querySelector("[data-close]").autofocus = true;
  dialog.querySelector("form").addEventListener("submit", ({ submitter }) => {
    formData.set("consent", submitter.value);
    // An update of the page may have replaced the button meanwhile.
    const from = elt.isConnected ? { source: elt } : { source: document.getElementById("main"), swap: "none" };
    htmx.ajax(verb, path, { ...from, values: formData });
  });
  dialog.showModal();
});
