// A page with work in progress replaces itself every few seconds. That must not take away
// what the reader has opened, scrolled to, selected or focused.

const all = (selector) => [...document.querySelectorAll(`#page :is(${selector})`)];
const FOCUSABLE = "a, button, summary, [tabindex]";
const SCROLLING = ".table, .log";
const nameOf = (each) =>
  each.getAttribute("href") ?? each.getAttribute("formaction") ?? each.closest("[id]").id + each.tagName;
const isRefresh = (event) => event.detail.requestConfig?.elt.getAttribute("hx-trigger")?.startsWith("every");
let restore = () => {};

document.addEventListener("htmx:beforeRequest", (event) => {
  const typing = document.activeElement.matches("#page :is(input, textarea, select)");
  if (isRefresh(event) && (document.hidden || typing || !getSelection().isCollapsed)) event.preventDefault();
});

document.addEventListener("htmx:beforeSwap", (event) => {
  if (!isRefresh(event)) return;
  const opened = all("details[id]").map((each) => [each.id, each.open]);
  const scrolled = all(SCROLLING).map((each) => [each.scrollLeft, each.scrollTop]);
  const alike = (name) => all(FOCUSABLE).filter((each) => nameOf(each) === name);
  const focused = all(":focus")[0];
  const name = focused && nameOf(focused);
  const rank = focused && alike(name).indexOf(focused);
  restore = () => {
    for (const [id, open] of opened) document.getElementById(id)?.toggleAttribute("open", open);
    all(SCROLLING).forEach((each, index) => each.scrollTo(...(scrolled[index] ?? [0, 0])));
    if (focused) alike(name)[rank]?.focus({ preventScroll: true });
  };
});

document.addEventListener("htmx:afterSwap", () => {
  restore();
  restore = () => {};
});

document.addEventListener("htmx:afterRequest", (event) => {
  if (isRefresh(event)) document.getElementById("offline").hidden = event.detail.successful === true;
});

// A block with data-load holds a link. Once it is in view, that part of the linked page takes the link's place.
function loadShown() {
  for (const block of all("[data-load]").filter((each) => !each.closest("details:not([open])"))) {
    const select = `${block.dataset.load} > *`;
    delete block.dataset.load;
    htmx.ajax("GET", block.querySelector("a").href, { source: block, target: block, select, swap: "innerHTML" });
  }
}

document.addEventListener("htmx:load", loadShown);
document.addEventListener("toggle", loadShown, true);

// A link to a folded block, such as the bot's comment, unfolds it.
const unfoldTarget = () => document.getElementById(location.hash.slice(1))?.closest("details")?.toggleAttribute("open", true);
addEventListener("hashchange", unfoldTarget);
unfoldTarget();
