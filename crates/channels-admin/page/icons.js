// Line icons on a grid of 24.

const PATHS = {
  approvals: "M12 3l7.5 3v5.5c0 4.4-3 7.9-7.5 9.5-4.5-1.6-7.5-5.1-7.5-9.5V6zM9 12l2.2 2.2L15 10",
  back: "M14 6l-6 6 6 6",
  conversations: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3",
  done: "M4.5 12.5l5 5L19.5 7",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  duties: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16M12 8v4.5l3 1.8",
  file: "M13 3H6v18h12V8zM13 3v5h5",
  fold: "M10 7l5 5-5 5",
  installs: "M9 3v5M15 3v5M6.5 8h11v4a5.5 5.5 0 0 1-11 0zM12 17.5V21",
  messages: "M6 16a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M18 3a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M8.5 18.5H16a3.25 3.25 0 0 0 0-6.5H8a3.25 3.25 0 0 1 0-6.5h7.5",
  out: "M14 4h6v6M20 4l-9 9M18 14v4a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2h4",
  overview: "M3 12.5h4l3-7.5 4 14 3-6.5h4",
  parked: "M3.5 5h17v4h-17zM5.5 9v9a2 2 0 0 0 2 2h9a2 2 0 0 0 2-2V9M10 13h4",
  pause: "M9 6v12M15 6v12",
  people: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4.5 20.5a7.5 6 0 0 1 15 0",
  playground: "M7.5 5v14l11-7z",
  retry: "M19.5 12a7.5 7.5 0 1 1-2.4-5.5L19.5 9M19.5 4v5h-5",
  signOut: "M14 4H7a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h7M11 12h10M17.5 8.5L21 12l-3.5 3.5",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16v16M12 9l4-3.5M12 14l7-5.5M12 19l8-6",
  tool: "M8.5 7.5L4 12l4.5 4.5M15.5 7.5L20 12l-4.5 4.5",
  warning: "M12 4L2.5 20h19zM12 10v4.5M12 17.3v.1",
};

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach((pair) => node.setAttribute(...pair));
  node.append(...children);
  return node;
}

export const icon = (name) =>
  shape("svg", { viewBox: "0 0 24 24", class: `icon ${name}-icon`, "aria-hidden": true }, shape("path", { d: PATHS[name] }));
