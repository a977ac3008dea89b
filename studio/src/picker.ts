// The dialog that opens a file or an example.

import { offerCompanions } from "./companions";
import { byId, element } from "./dom";
import { type Introduction, server } from "./server";
import type { Tabs } from "./tabs";

interface Choice {
  name: string;
  description: string;
  /** More to search in. What matches only here comes last. */
  content?: string;
  take: () => Promise<void>;
}

export function pick(placeholder: string, choices: Choice[]): void {
  const dialog = byId<HTMLDialogElement>("picker");
  const search = Object.assign(dialog.querySelector("input")!, { value: "", placeholder });
  const list = dialog.querySelector("[role=listbox]")!;
  let selected = 0;

  const select = (place: number) => {
    selected = Math.max(Math.min(place, list.children.length - 1), 0);
    [...list.children].forEach((option, i) => (option.ariaSelected = `${i === selected}`));
    list.children[selected]?.scrollIntoView({ block: "nearest" });
  };
  const optionFor = ({ name, description, take }: Choice) => {
    const onclick = () => {
      dialog.close();
      void take();
    };
    return element("button", { role: "option", tabIndex: -1, onclick }, name, element("small", {}, description));
  };
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const fits = (text: string) => words.every((word) => text.toLowerCase().includes(word));
    const found = new Set([
      ...choices.filter(({ name, description }) => fits(`${name} ${description}`)),
      ...choices.filter(({ name, description, content = "" }) => fits(`${name} ${description} ${content}`)),
    ]);
    list.replaceChildren(...[...found].map(optionFor));
    select(0);
  };
  search.oninput = filter;
  search.onkeydown = (event) => {
    if (event.key === "Enter") (list.children[selected] as HTMLElement | undefined)?.click();
    else if (event.key === "ArrowDown" || event.key === "ArrowUp")
      select(selected + (event.key === "ArrowUp" ? -1 : 1));
    else return;
    event.preventDefault();
  };
  dialog.showModal();
  filter();
}

export async function pickFile(tabs: Tabs): Promise<void> {
  const names = await server.programs();
  pick(
    "Open a program of the working folder",
    names.map((name) => ({ name, description: "", take: () => tabs.open(name) })),
  );
}

export async function openExample(tabs: Tabs, examples: Record<string, string>, name: string): Promise<void> {
  await offerCompanions(examples[name], "", async (file) =>
    Object.hasOwn(examples, file) ? new Blob([examples[file]]) : null,
  );
  await tabs.create(name, examples[name]);
}

/** An example is also found by what the manual says of the words that it uses. */
export function pickExample(tabs: Tabs, { examples, help }: Introduction): void {
  const programs = Object.entries(examples).filter(([name]) => name.endsWith(".src"));
  const choices = programs.map(([name, text]) => {
    const calls = new Set(text.match(/\w+(?=\()/g));
    const used = help.filter(({ names }) => names.some((word) => calls.has(word)));
    return {
      name: name.replace(/\.src$/, ""),
      description: /^--\s*(.*)/.exec(text)?.[1] ?? "",
      content: [text, ...used.map((entry) => `${entry.topic} ${entry.text}`)].join(" "),
      take: () => openExample(tabs, examples, name),
    };
  });
  pick("Search the examples", choices);
}
