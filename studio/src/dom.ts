// Small tools for the page. Text only ever enters it as text nodes, never as markup.

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function icon(name: string): SVGElement {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

export function iconButton(name: string, title: string, onclick: () => void): HTMLButtonElement {
  return element("button", { title, onclick }, icon(name));
}

/** Leaves the same text alone, which keeps a selection and spares the layout. */
export function setText(target: Element, text: string): boolean {
  if (target.textContent === text) return false;
  target.textContent = text;
  return true;
}

/** The server sends null for what is not finite. A whole number keeps all its digits. */
export function formatNumber(value: number | null, digits = 6): string {
  if (value === null) return "not finite";
  const rounded = Number.isSafeInteger(value) ? value : Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const [plain, scientific] = [`${rounded}`, rounded.toExponential().replace("+", "")];
  return (size >= 1e7 || size < 1e-4) && scientific.length <= plain.length ? scientific : plain.replace("+", "");
}

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let toastTimer = 0;

export function toast(text: string): void {
  const box = Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => (box.hidden = true), 4000);
}

/** Asks for a text, or without a `proposal` for consent. Null if the user declines. */
export function ask(question: string, proposal?: string): Promise<string | null> {
  const dialog = byId<HTMLDialogElement>("question");
  const reply = Object.assign(byId<HTMLInputElement>("reply"), {
    value: proposal ?? "",
    hidden: proposal === undefined,
  });
  dialog.querySelector("label")!.textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  reply.select();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? reply.value.trim() : null)));
}

/** The user's preferences, which the browser keeps across reloads. */
export const storage = {
  get<T>(key: string): T | null {
    return JSON.parse(localStorage.getItem(key) ?? "null") as T | null;
  },
  set(key: string, value: unknown): void {
    localStorage.setItem(key, JSON.stringify(value));
  },
};
