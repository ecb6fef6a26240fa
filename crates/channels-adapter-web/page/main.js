// One document serves as the chat page and as the panel that other sites embed.

import { icon } from "./dom.js";

for (const button of document.querySelectorAll("[data-icon]")) button.prepend(icon(button.dataset.icon));
await import(document.documentElement.matches(".embedded") ? "./panel.js" : "./app.js");
