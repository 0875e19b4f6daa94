// Pointing at a part, in the graph or on the map, marks it in both, along with its arcs.
function mark(event) {
  const number = event.target.closest?.("[data-part]")?.dataset.part;
  for (const each of document.querySelectorAll(".overview .marked")) each.classList.remove("marked");
  if (!number) return;
  for (const each of document.querySelectorAll(`[data-part="${number}"], [data-ends~="${number}"]`)) {
    each.classList.add("marked");
  }
}

document.addEventListener("pointerover", mark);
document.addEventListener("focusin", mark);

// The content security policy forbids style attributes, and lets a script of the site set the same.
document.addEventListener("htmx:load", () => {
  for (const each of document.querySelectorAll("[data-drawn]")) each.style.cssText = each.dataset.drawn;
});
