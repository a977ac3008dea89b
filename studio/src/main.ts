import { bindCommands } from "./commands";
import { setUpDevices } from "./devices";
import { byId, icon, storage, toast } from "./dom";
import { server } from "./server";
import { Studio } from "./studio";

function setUpTheme(redraw: () => void): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    document.documentElement.classList.toggle("dark", storage.get<boolean>("dark") ?? system.matches);
    redraw();
  };
  system.onchange = apply;
  byId("theme").onclick = () => {
    const wantsDark = !document.documentElement.classList.contains("dark");
    storage.set("dark", wantsDark === system.matches ? null : wantsDark);
    apply();
  };
  apply();
}

function setUpFrame(): void {
  for (const button of document.querySelectorAll<HTMLElement>("[data-icon]"))
    button.prepend(icon(button.dataset.icon!));
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.onmousedown = ({ target }) => target === dialog && dialog.close();
  }
  for (const menu of document.querySelectorAll<HTMLElement>("[popover]")) menu.onclick = () => menu.hidePopover();

  const live = byId<HTMLInputElement>("live");
  live.checked = storage.get<boolean>("live") ?? true;
  live.onchange = () => storage.set("live", live.checked);

  const divider = byId("divider");
  const placeDivider = () => {
    document.body.style.setProperty("--editor-width", storage.get<string>("editorWidth"));
    document.body.style.setProperty("--editor-height", storage.get<string>("editorHeight"));
  };
  divider.onpointerdown = ({ pointerId }) => divider.setPointerCapture(pointerId);
  divider.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (!divider.hasPointerCapture(pointerId)) return;
    const { top, height } = divider.parentElement!.getBoundingClientRect();
    if (divider.offsetWidth > divider.offsetHeight) storage.set("editorHeight", `${(100 * (clientY - top)) / height}%`);
    else storage.set("editorWidth", `${(100 * clientX) / innerWidth}%`);
    placeDivider();
  };
  placeDivider();
}

async function start(): Promise<void> {
  // Commands report what they cannot do by throwing.
  window.onerror = (_message, _file, _line, _column, error) => error && toast(error.message);
  window.onunhandledrejection = ({ reason }) => toast(reason.message);

  let studio: Studio | undefined = undefined;
  setUpTheme(() => studio?.plots.all.forEach((plot) => plot.redraw()));
  setUpFrame();
  const introduction = await server.introduction();
  setUpDevices(introduction.device);
  studio = new Studio(introduction);
  bindCommands(studio, introduction);

  const { tabs } = studio;
  await tabs.start(introduction.file);
  // The status line tells when the server is gone.
  const compare = () => document.hidden || tabs.compareWithDisk().catch(() => {});
  window.onfocus = compare;
  setInterval(compare, 1500);
}

void start();
