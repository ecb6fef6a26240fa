// What a site's script tag runs: a button, and a frame that holds the chat (panel.js). The server calls `launch`.

// The shadow tree keeps the page's selectors out, `all` its inherited styles, pixels its font size, and the top layer
// its stacking and transforms. A constructed sheet needs no exception in the page's content security policy.
const STYLE = `
  :host { all: initial !important; }
  :host::before, :host::after { display: none !important; }
  @media print { :host { display: none !important; } }
  .dock {
    --color: #5145d8;
    inset: auto 20px 20px auto; margin: 0; padding: 0; border: 0; overflow: visible;
    background: none; color-scheme: light dark; direction: ltr;
  }
  button {
    position: relative; display: grid; place-items: center; width: 56px; height: 56px; padding: 0;
    border: 0; border-radius: 50%; cursor: pointer; box-shadow: 0 4px 16px #0004;
    background: var(--color); color: #fff; color: oklch(from var(--color) clamp(0, (0.66 - l) * 1000, 1) 0 0);
  }
  button:hover { filter: brightness(1.1); }
  button:focus-visible { outline: 2px solid #fff; box-shadow: 0 0 0 5px #000; }
  .unread button::after {
    content: ""; position: absolute; top: 0; right: 0; width: 12px; height: 12px;
    border: 2px solid #fff; border-radius: 50%; background: #e5283c;
  }
  svg {
    width: 26px; height: 26px;
    fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round;
  }
  iframe {
    display: none; position: fixed; right: 20px; bottom: 88px; width: 390px; height: min(640px, 100dvh - 108px);
    border: 0; border-radius: 16px; background: Canvas; box-shadow: 0 0 0 1px #8883, 0 12px 40px #0004;
  }
  .open iframe { display: block; }
  /* Until the frame shows its own close button, ours must stay in reach. */
  @media (max-width: 480px), (max-height: 480px) {
    iframe { width: calc(100% - 40px); }
    .open.shown iframe { inset: 0; width: 100%; height: 100%; border-radius: 0; }
    .open.shown button { display: none; }
  }
`;
const BUBBLE = "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3";
const CHEVRON = "M6 9.5l6 6 6-6";

/** The site's own storage. Where a browser denies it, the chat lasts as long as the page. */
function storage(prefix) {
  const held = {};
  const tried = (use) => {
    try {
      return use();
    } catch {}
  };
  return {
    get: (name) => tried(() => localStorage.getItem(prefix + name)) ?? held[name] ?? null,
    set: (name, value) => ((held[name] = value), tried(() => localStorage.setItem(prefix + name, value))),
  };
}

function launch(script, origins) {
  if (!origins.includes(location.origin)) {
    return console.error(`Channels: to show the chat here, add "${location.origin}" to the web adapter's \`embed\`.`);
  }
  if (window.channelsChat) return;
  const address = new URL("embed", script.src);
  const kept = storage(`channels:${address}:`);
  let { token, ...options } = script.dataset;
  if (options.color && !CSS.supports("color", options.color)) {
    console.error(`Channels: data-color="${options.color}" is not a CSS colour.`);
    delete options.color;
  }

  const [host, dock, button, frame] = ["channels-chat", "div", "button", "iframe"].map((tag) =>
    document.createElement(tag),
  );
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  const shadow = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  shadow.adoptedStyleSheets = [sheet];
  Object.assign(dock, { className: "dock", popover: "manual" });
  Object.assign(frame, { src: address, title: options.title ?? "Chat", allow: "clipboard-write" });
  if (options.color) dock.style.setProperty("--color", options.color);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.append(path);
  button.append(svg);
  dock.append(button);
  shadow.append(dock);

  const tell = (type) => frame.contentWindow?.postMessage({ type }, address.origin);
  let isOpen = false;
  /** The id of the newest reply, once there is a conversation. */
  let latest = null;

  function draw() {
    if (latest !== null && (isOpen || kept.get("seen") === null)) kept.set("seen", latest);
    const isUnread = Boolean(latest) && latest !== kept.get("seen");
    dock.classList.toggle("open", isOpen);
    dock.classList.toggle("unread", isUnread);
    path.setAttribute("d", isOpen ? CHEVRON : BUBBLE);
    button.ariaExpanded = isOpen;
    button.ariaLabel = isUnread ? `${frame.title}: new message` : frame.title;
  }

  function focusPanel() {
    frame.focus();
    tell("opened");
  }

  function show(open) {
    const hadFocus = shadow.activeElement !== null;
    isOpen = open;
    if (open && !frame.isConnected) dock.append(frame);
    draw();
    if (open && dock.matches(".shown")) focusPanel();
    if (!open && hadFocus) button.focus();
  }

  async function answer(port) {
    let current = token;
    try {
      if (typeof token === "function") current = await token();
    } catch (error) {
      console.error("Channels: the token function failed.", error);
      // Any token at all keeps a signed-in user from being served as an anonymous one.
      current = "unavailable";
    }
    port.postMessage({ options, token: current, visitor: kept.get("visitor") });
  }

  addEventListener("message", ({ source, origin, data, ports }) => {
    if (source !== frame.contentWindow || origin !== address.origin) return;
    if (data.type === "ask") answer(ports[0]);
    if (data.type === "visitor") kept.set("visitor", data.visitor);
    if (data.type === "close") show(false);
    if (data.type === "latest") ((latest = data.id), draw());
    if (data.type === "shown") {
      latest = null;
      dock.classList.add("shown");
      draw();
      if (isOpen) focusPanel();
    }
  });
  button.addEventListener("click", () => show(!isOpen));
  button.addEventListener("keydown", ({ key }) => key === "Escape" && show(false));
  window.channelsChat = {
    open: () => show(true),
    close: () => show(false),
    setToken: (next) => ((token = next), tell("token")),
  };

  function mount() {
    document.body.append(host);
    dock.showPopover();
    // Someone who has never written costs the server nothing. Anyone else may have a reply coming.
    if (kept.get("seen") !== null && !frame.isConnected) dock.append(frame);
    draw();
  }
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", mount);
  else mount();
}
