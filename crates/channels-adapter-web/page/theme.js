// A classic script, so that the chosen theme is set before the first paint.
// Embedded, the host's page chooses it, and a browser may deny the frame any storage.
if (location.pathname.endsWith("/embed")) {
  document.documentElement.classList.add("embedded");
} else {
  const KEY = "channels:theme";
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = localStorage.getItem(KEY) ?? "";

  addEventListener("click", (event) => {
    if (!event.target.closest('[data-testid="theme"]')) return;
    const chosen = (root.dataset.theme || system()) === "dark" ? "light" : "dark";
    // Choosing what the system shows goes back to following it.
    root.dataset.theme = chosen === system() ? "" : chosen;
    localStorage.setItem(KEY, root.dataset.theme);
  });
}
