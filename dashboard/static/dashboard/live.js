// A page with work in progress replaces itself every few seconds. That must not take away
// what the reader has opened, selected or focused.

let opened = new Map();

document.addEventListener("htmx:beforeRequest", (event) => {
  const focused = document.querySelector("#page :focus-visible");
  if (document.hidden || focused || !getSelection().isCollapsed) event.preventDefault();
});

document.addEventListener("htmx:beforeSwap", () => {
  opened = new Map([...document.querySelectorAll("details[id]")].map((each) => [each.id, each.open]));
});

document.addEventListener("htmx:afterSwap", () => {
  for (const [id, open] of opened) document.getElementById(id)?.toggleAttribute("open", open);
});
