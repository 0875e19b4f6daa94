// Not deferred, so that a page is never first drawn in the wrong theme.
{
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  try {
    if (localStorage.theme) root.dataset.theme = localStorage.theme;
  } catch {} // storage may be switched off

  document.addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const chosen = (root.dataset.theme ?? system()) === "dark" ? "light" : "dark";
    root.dataset.theme = chosen;
    try {
      if (chosen === system()) localStorage.removeItem("theme");
      else localStorage.theme = chosen;
    } catch {}
  });
}
