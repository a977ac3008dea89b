import type { EditorState } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import { byId } from "./dom";
import { wordAt } from "./language";
import type { Inputs } from "./record";
import { server } from "./server";

const DELAY = 250;

/** The definition that the cursor is in. Its `when` and `every` sections have an `end` of their own. */
function enclosingBlock({ doc, selection }: EditorState): string | null {
  const before = doc.sliceString(0, doc.lineAt(selection.main.head).to).replace(/--(\s.*|$)/gm, "");
  const opener = [...before.matchAll(/\bBLOCK\s+([\w$]+)/g)].at(-1);
  if (!opener) return null;
  const earlierLines = before.slice(opener.index, before.lastIndexOf("\n") + 1);
  let depth = 1;
  for (const [, word] of earlierLines.matchAll(/(?:^|\|)[\s\d]*(when|every|end)\b(?!\s*=)/gm)) {
    depth += word === "end" ? -1 : 1;
    if (depth === 0) return null;
  }
  return opener[1];
}

/** The diagram of the block under the cursor. It is shown as an image, in which no script can run. */
export class Diagram {
  private readonly card = byId("diagram");
  private timer = 0;
  private shown: { name: string | null } | null = null;

  constructor(
    private readonly view: EditorView,
    private readonly isInLibrary: (name: string) => boolean,
    private readonly program: () => Inputs,
  ) {}

  /** Call when the cursor has moved, or with `isNew` when the program, or a file that it includes, has changed. */
  follow(isNew = false): void {
    if (isNew) {
      this.shown = null;
      this.card.classList.add("outdated");
    }
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.update(), DELAY);
  }

  /** Call when another tab has come to the front. */
  clear(): void {
    this.card.hidden = true;
    this.follow(true);
  }

  private blockAtCursor(): string | null {
    const { state } = this.view;
    const word = wordAt(state, state.selection.main.head)?.text;
    const own = [...state.doc.toString().matchAll(/\bBLOCK\s+([\w$]+)/g)].map(([, name]) => name);
    return word && (this.isInLibrary(word) || own.includes(word)) ? word : enclosingBlock(state);
  }

  private async update(): Promise<void> {
    const wanted = { name: this.blockAtCursor() };
    if (wanted.name === this.shown?.name) return;
    this.shown = wanted;
    if (wanted.name === null) return void (this.card.hidden = true);
    const drawing = await server.diagram(wanted.name, this.program()).catch((fault: Error) => fault);
    if (this.shown !== wanted) return;
    const isDrawn = typeof drawing === "string";
    const src = isDrawn ? `data:image/svg+xml,${encodeURIComponent(drawing)}` : "data:,";
    Object.assign(this.card.querySelector("img")!, { src, hidden: !isDrawn, alt: `Diagram of ${wanted.name}` });
    this.card.querySelector("figcaption")!.textContent = isDrawn ? "" : drawing.message.split("\n")[0];
    this.card.classList.remove("outdated");
    this.card.hidden = false;
  }
}
