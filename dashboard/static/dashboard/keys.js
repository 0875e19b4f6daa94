// "/" goes to the search box. "j" and "k" go down and up the rows of a page.
const ROW_LINKS = "#page :is(tbody tr, .cases > li, .names > li)";

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  if (event.key === "/") {
    event.preventDefault();
    document.getElementById("find").focus();
    document.getElementById("find").select();
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...document.querySelectorAll(ROW_LINKS)].filter((row) => row.querySelector("a")?.checkVisibility());
    const here = rows.findIndex((row) => row.contains(document.activeElement));
    rows[here < 0 ? 0 : here + (event.key === "j" ? 1 : -1)]?.querySelector("a").focus();
  }
});

// A table that is wider than a phone must take the focus, or the keyboard cannot scroll it.
function letScroll() {
  for (const table of document.querySelectorAll(".table:not([tabindex])")) {
    if (table.scrollWidth > table.clientWidth) table.tabIndex = 0;
  }
}

document.addEventListener("htmx:load", letScroll);
document.addEventListener("toggle", letScroll, true);
document.querySelector(".sections [aria-current]")?.parentElement.scrollTo({
  left: document.querySelector(".sections [aria-current]").offsetLeft - 100,
});
