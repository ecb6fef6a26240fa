// The message box and its files.

import { find, h, icon } from "./dom.js";
import { chip } from "./parts.js";

const [form, input, picker, send, stop] = ["composer", "input", "file-input", "send", "stop"].map(find);

const dataUrl = (file) =>
  new Promise((resolve, reject) => {
    const onerror = () => reject(new Error(`${file.name} cannot be read.`));
    Object.assign(new FileReader(), { onload: ({ target }) => resolve(target.result), onerror }).readAsDataURL(file);
  });

/** `onSend(parts)` takes a message; `attempt(promise)` shows a failure. Returns a way to say that the agent is busy. */
export function composer({ limits, onSend, onStop, attempt }) {
  let files = [];
  let busy = false;
  const isEmpty = () => !input.value.trim() && files.length === 0;

  function drawButtons() {
    send.disabled = isEmpty();
    stop.hidden = !busy;
    send.hidden = busy && isEmpty();
  }

  function fit() {
    input.style.height = "auto";
    input.style.height = `${input.scrollHeight}px`;
    drawButtons();
  }

  function setFiles(next) {
    files = next;
    const remove = (file) => {
      const onclick = () => (setFiles(files.filter((other) => other !== file)), input.focus());
      return h("button", { type: "button", "aria-label": `Remove ${file.name}`, onclick }, icon("close"));
    };
    find("attachments").replaceChildren(...files.map((file) => chip(file.name, remove(file))));
    drawButtons();
  }

  async function attach(chosen) {
    const added = [...chosen];
    const all = [...files, ...added];
    if (all.length > limits.files) throw new Error(`A message holds up to ${limits.files} files.`);
    if (all.reduce((sum, { size }) => sum + size, 0) > limits.fileBytes) {
      throw new Error(`A message holds up to ${limits.fileBytes / 2 ** 20} MiB of files.`);
    }
    const read = async (file) => ({ name: file.name, type: file.type, size: file.size, url: await dataUrl(file) });
    const ready = await Promise.all(added.map(read));
    setFiles([...files, ...ready]);
    input.focus();
  }

  async function submit() {
    if (isEmpty()) return;
    const text = input.value.trim() && input.value.trimEnd();
    if (new Blob([text]).size > limits.textBytes)
      throw new Error(`A message holds up to ${limits.textBytes / 1024} KiB of text.`);
    const parts = files.map(({ name, type, url }) => ({ type: "file", filename: name, mediaType: type, url }));
    input.value = "";
    setFiles([]);
    fit();
    input.focus();
    await onSend(text ? [...parts, { type: "text", text }] : parts);
  }

  function take(event, data) {
    if (!data.files.length) return;
    event.preventDefault();
    attempt(attach(data.files));
  }

  form.addEventListener("submit", (event) => (event.preventDefault(), attempt(submit())));
  input.addEventListener("input", fit);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && !event.shiftKey) (event.preventDefault(), form.requestSubmit());
    if (event.key === "Escape" && busy) (event.preventDefault(), attempt(onStop()));
  });
  // Office programs copy a picture of the selection along with its text.
  input.addEventListener("paste", (event) => event.clipboardData.getData("text") || take(event, event.clipboardData));
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => take(event, event.dataTransfer));
  find("attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => (attempt(attach(picker.files)), (picker.value = "")));
  stop.addEventListener("click", () => (attempt(onStop()), input.focus()));

  return (isBusy) => {
    busy = isBusy;
    drawButtons();
  };
}
