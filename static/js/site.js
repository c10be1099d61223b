// Every page works without this file. It adds copying, a shortcut and hints.
"use strict";

const announce = (text) => {
  document.getElementById("Announcer").textContent = text;
};

// The Clipboard API exists only on HTTPS and localhost; the older command works everywhere.
function copyByCommand(text) {
  let copied = false;
  const supply = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    copied = true;
  };
  document.addEventListener("copy", supply);
  const allowed = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return allowed && copied;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyByCommand(text);
  }
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const copied = await copy(button.dataset.copy);
  button.dataset.result = copied ? "Copied" : "Could not copy";
  announce(button.dataset.result);
  setTimeout(() => {
    delete button.dataset.result;
    announce("");
  }, 2000);
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select");
  if (event.key !== "/" || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  document.querySelector("input[type=search]")?.focus();
});

// A diagram that goes on past its frame says so, and a tall one opens at its leftmost node.
for (const frame of document.querySelectorAll(".diagram-scroll")) {
  const mark = () => {
    const right = frame.scrollWidth - frame.clientWidth - frame.scrollLeft > 24;
    const below = frame.scrollHeight - frame.clientHeight - frame.scrollTop > 24;
    if (right || below) frame.dataset.more = right ? "right" : "below";
    else delete frame.dataset.more;
  };
  const nodes = [...frame.querySelectorAll(".dg-stop")].map((node) => node.getBoundingClientRect());
  const [first] = nodes.sort((a, b) => a.left - b.left);
  if (first) frame.scrollTop = first.top - frame.getBoundingClientRect().top - frame.clientHeight / 2;
  frame.addEventListener("scroll", mark);
  new ResizeObserver(mark).observe(frame);
}

// A thumbnail that arrives late, or not at all, is no news.
const isQuiet = ({ requestConfig }) => requestConfig.elt.hasAttribute("data-quiet");

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (isQuiet(detail)) return;
  announce(document.querySelector("[data-announce]")?.textContent ?? "");
});
