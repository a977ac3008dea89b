// Every command of the page, with its button and its key.

import { OTHER_KEYS } from "./diagram/keyboard";
import { ask, byId, element } from "./dom";
import { downloadImage } from "./export";
import { keyOf, spelled } from "./keys";
import { Manual } from "./manual";
import { openExample, pickExample, pickFile } from "./picker";
import type { Introduction } from "./server";
import type { Studio } from "./studio";

interface Command {
  /** The id of its button, if it has one. */
  button?: string;
  key?: string;
  label?: string;
  act: () => unknown;
}

const EDITOR_KEYS = [
  ["Complete a word", "Tab"],
  ["Find words about the one at the cursor", "Mod+Space"],
  ["Comment lines out or in", "Mod+/"],
  ["Find and replace", "Mod+F"],
];

function commandsOf(studio: Studio, introduction: Introduction): Command[] {
  const { tabs, plots, views } = studio;
  const { examples } = introduction;
  const manual = new Manual(examples, (name) => openExample(tabs, examples, name));
  return [
    { button: "run", key: "Mod+Enter", label: "Run", act: () => studio.run() },
    { key: "F8", label: "Pause, or go on", act: () => byId(byId("go").hidden ? "pause" : "go").click() },
    { button: "pause", act: () => studio.send({ action: "pause" }) },
    { button: "go", act: () => studio.send({ action: "go" }) },
    { button: "stop", key: "Mod+.", label: "Stop", act: () => studio.stop() },
    { button: "pin", key: "Alt+P", label: "Pin this run", act: () => studio.pin() },
    {
      key: "Mod+J",
      label: "Go to the command line, or back",
      act: () => (document.activeElement === byId("line") ? views : byId("line")).focus(),
    },
    { button: "open", key: "Mod+O", label: "Open", act: () => pickFile(tabs) },
    { button: "examples", key: "Mod+E", label: "Examples", act: () => pickExample(tabs, introduction) },
    { button: "new", key: "Alt+N", label: "New program", act: () => tabs.create() },
    { button: "new-diagram", key: "Alt+Shift+N", label: "New diagram", act: () => studio.createDiagram() },
    { key: "Alt+V", label: "Text, both, or diagram", act: () => views.cycle() },
    { button: "save", key: "Mod+S", label: "Save", act: () => tabs.save() },
    { button: "save-as", key: "Mod+Shift+S", label: "Save as", act: () => tabs.saveAs() },
    { key: "Alt+PageDown", label: "Next tab", act: () => tabs.cycle(1) },
    { key: "Alt+PageUp", label: "Previous tab", act: () => tabs.cycle(-1) },
    { button: "tutorial", act: () => manual.show("tutorial.md") },
    { button: "manual", act: () => manual.show("language.md") },
    { button: "search", key: "Mod+K", label: "Search the manual", act: () => manual.search() },
    { button: "keys", key: "F1", label: "This list", act: () => byId<HTMLDialogElement>("shortcuts").showModal() },
    { button: "adopt", act: () => studio.keep() },
    { button: "revert", act: () => studio.revert() },
    { button: "export-image", act: () => downloadImage(plots.stem, plots.all) },
    { button: "export-csv", act: () => studio.exportSamples() },
    { button: "export-report", act: () => studio.exportReport() },
  ];
}

async function chooseSpeed(menu: HTMLSelectElement): Promise<number> {
  if (menu.value !== "other") return Number(menu.value);
  const speed = Number(await ask("Units of t per second", "5"));
  const isValid = speed > 0 && Number.isFinite(speed);
  if (isValid) menu.add(new Option(`× ${speed}`, `${speed}`), menu.length - 1);
  menu.value = isValid ? `${speed}` : "0";
  return Number(menu.value);
}

function listKeys(list: Element, commands: Command[], others: string[][]): void {
  for (const [label, key] of [...commands.flatMap(({ label, key }) => (label && key ? [[label, key]] : [])), ...others])
    list.append(element("dt", {}, label), element("dd", {}, element("kbd", {}, spelled(key))));
}

export function bindCommands(studio: Studio, introduction: Introduction): void {
  const commands = commandsOf(studio, introduction);
  for (const { button, key, act } of commands) {
    if (button) byId(button).onclick = act;
    if (button && key) byId(button).title += ` (${spelled(key)})`;
  }
  const onKey = (event: KeyboardEvent) => {
    const command = commands.find(({ key }) => key === keyOf(event));
    if (!command || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    event.stopPropagation();
    command.act();
  };
  window.addEventListener("keydown", onKey, { capture: true });

  const [general, ofDiagrams] = byId("shortcuts").querySelectorAll("dl");
  listKeys(general, commands, EDITOR_KEYS);
  listKeys(ofDiagrams, studio.views.actions.list, OTHER_KEYS);

  const speed = byId<HTMLSelectElement>("speed");
  speed.onchange = async () => studio.setSpeed(await chooseSpeed(speed));
  const form = byId<HTMLFormElement>("add-plot");
  form.onsubmit = (event) => {
    event.preventDefault();
    const [x, y] = ["x", "y"].map((field) => `${new FormData(form).get(field)}`.replace(/\s/g, ""));
    studio.addCurve({ x: x || "t", y, apart: true });
    form.reset();
  };
}
