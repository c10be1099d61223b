// Search as you type: its history, its focus and its failures. The pages work without this file.
"use strict";

{
  const form = document.getElementById("Search");
  const box = form.elements.q;
  const failure = document.getElementById("SearchFailed");
  const isSearch = ({ target }) => target?.id === "Results";

  function withTypedText(path) {
    const url = new URL(path, location);
    if (box.value.trim()) url.searchParams.set("q", box.value);
    else url.searchParams.delete("q");
    return url.pathname + url.search;
  }

  // The page's links and hidden fields lag behind a request in flight. So a link takes the text
  // from the box, and the box takes its filters from a link that has not been answered yet.
  let chosenPath = null;
  let sentText = box.value;
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (!isSearch(detail)) return;
    sentText = box.value;
    if (detail.elt !== form) chosenPath = detail.path;
    if (!chosenPath) return;
    for (const name of [...detail.formData.keys()]) detail.formData.delete(name);
    detail.path = withTypedText(chosenPath);
  });
  form.addEventListener("htmx:confirm", (event) => {
    const isTyping = event.detail.triggeringEvent.type === "input";
    if (isTyping && box.value === sentText) event.preventDefault();
  });
  document.addEventListener("click", ({ target }) => {
    const tag = target.closest("a.tag");
    if (tag) tag.href = withTypedText(tag.href);
  });

  // One search is one step for the Back button, however many keys it took. It ends with Enter,
  // with leaving the box, or when its text is replaced, or deleted after a look at the results.
  const LOOK_MILLISECONDS = 1500;
  let open = null;
  box.addEventListener("blur", () => (open = null));
  box.addEventListener("input", () => {
    if (!open || box.value.startsWith(open.text)) return;
    const isPrompt = performance.now() - open.shownAt < LOOK_MILLISECONDS;
    if (!(isPrompt && box.value && open.text.startsWith(box.value))) open = null;
  });
  document.addEventListener("htmx:beforeHistoryUpdate", ({ detail }) => {
    const { elt, triggeringEvent } = detail.requestConfig;
    const isHere = detail.history.path === location.pathname + location.search;
    if (isHere || (open && elt === form)) detail.history.type = "replace";
    const goesOn = triggeringEvent.type === "input" && document.activeElement === box;
    open = goesOn ? { text: sentText, shownAt: performance.now() } : null;
  });

  // A chip, or a filter in the drawer, is gone after the swap, and would take the focus with it.
  document.addEventListener("htmx:afterSwap", ({ detail }) => {
    if (!isSearch(detail)) return;
    chosenPath = null;
    failure.hidden = true;
    if (document.activeElement === document.body) document.getElementById("Total")?.focus();
  });

  for (const name of ["htmx:responseError", "htmx:sendError"]) {
    document.addEventListener(name, ({ detail }) => {
      if (!isSearch(detail)) return;
      chosenPath = sentText = null;
      failure.querySelector("a").href = detail.pathInfo.finalRequestPath;
      failure.hidden = false;
    });
  }
}
