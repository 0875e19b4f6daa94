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

// live.js holds back a page's refresh while something has the focus. A diff that was asked for must load.
document.body.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target.closest("#parts")) event.stopPropagation();
});
