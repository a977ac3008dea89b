import { ask, byId, element, iconButton, storage, toast } from "./dom";
import type { Editor } from "./editor";
import { Refusal, server, type StoredFile } from "./server";
import { type Draft, draftOf, Tab } from "./tab";

const FIRST_PROGRAM = `-- A mass on a spring. Move a slider, or change an equation.
stiffness = 4 | damping = 0.5
x = 1 | TMAX = 15
drun

DYNAMIC
d/dt x = v
d/dt v = -stiffness*x - damping*v
dispt x, v
`;

const SBML_ENDING = /\.(xml|sbml)$/i;

/** The open programs, and their traffic with the disk and with the browser's storage. */
export class Tabs {
  active!: Tab;
  /** Called when another tab has come to the front. */
  onSwitch = (): void => {};
  private tabs: Tab[] = [];
  private readonly unstored = new Set<Tab>();
  private isSaving = false;

  constructor(
    private readonly editor: Editor,
    private readonly folder: string,
  ) {
    window.onpagehide = () => this.store();
    byId("take-theirs").onclick = () => this.adopt(this.active, this.active.conflict!);
    byId("keep-mine").onclick = () => this.write(this.active, this.active.name, this.active.conflict!.version);
  }

  /** Brings back the tabs of the last visit, and opens `file` unless this is only a reload. */
  async start(file: string): Promise<void> {
    // Each draft has a key of its own, so that two windows overwrite only what both edit.
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.keyOf("")));
    this.tabs = keys.sort().map((key) => this.tabFor(storage.get<Draft>(key)!));
    const front = this.named(sessionStorage.getItem("front") ?? file);
    if (front || (!file && this.tabs.length > 0)) this.show(front ?? this.tabs[0]);
    else await (file ? this.open(file) : this.create());
    await this.compareWithDisk();
  }

  async open(name: string): Promise<void> {
    const open = this.named(name);
    if (open) this.show(open);
    else if (SBML_ENDING.test(name)) await this.import(name);
    else this.add(draftOf(name, (await server.read(name)) ?? { text: "", version: "" }));
  }

  /** An SBML model becomes a new program, so saving never touches its file. A refusal takes the program's place. */
  private async import(name: string): Promise<void> {
    const text = await server.import(name).catch((fault: Error) => fault.message.replace(/^/gm, "-- "));
    await this.create(name.replace(SBML_ENDING, ".src"), text);
  }

  /** A program that has no file yet. */
  async create(name = "untitled.src", text = FIRST_PROGRAM): Promise<void> {
    const untouched = this.tabs.find((tab) => tab.name === name && tab.text === text);
    if (untouched) this.show(untouched);
    else this.add(draftOf(await this.unusedName(name), { text, version: "" }));
  }

  async unusedName(wanted: string): Promise<string> {
    for (let number = 1; ; number++) {
      const name = number === 1 ? wanted : wanted.replace(/\.[^.]*$/, `-${number}$&`);
      if (!this.named(name) && !(await server.exists(name))) return name;
    }
  }

  async save(): Promise<void> {
    const tab = this.active;
    if (tab.origin.version || !tab.name.startsWith("untitled")) await this.write(tab, tab.name, tab.origin.version);
    else await this.saveAs();
  }

  async saveAs(): Promise<void> {
    const tab = this.active;
    const reply = await ask("Save in the working folder as", tab.name);
    if (!reply) return;
    const name = /\.\w+$/.test(reply) ? reply : `${reply}.src`;
    if (name === tab.name) return this.write(tab, name, tab.origin.version);
    if (this.named(name)) throw new Error(`${name} is open in another tab.`);
    const present = (await server.exists(name)) ? await server.read(name) : null;
    if (present && (await ask(`${name} exists. Replace it?`)) === null) return;
    await this.write(tab, name, present?.version ?? "");
  }

  /** Follows changes on disk, unless that would lose edits. */
  async compareWithDisk(): Promise<void> {
    const tab = this.active;
    const known = tab.origin;
    const file = await server.read(tab.name);
    if (this.isSaving || tab !== this.active || tab.origin !== known) return;
    if ((file?.version ?? "") === known.version) {
      if (tab.conflict === null) return;
      tab.conflict = null;
    } else if (file === null) {
      // The tab is now the only copy.
      tab.origin = { text: "", version: "" };
      tab.conflict = null;
    } else if (!tab.isEdited || tab.matches(file)) {
      this.adopt(tab, file);
    } else {
      if (tab.conflict?.version === file.version) return;
      tab.conflict = file;
    }
    this.render();
    this.remember();
  }

  /** Call after any change to the active tab. The work waits a moment, to leave the way clear for a run. */
  remember(): void {
    if (this.unstored.size === 0) setTimeout(() => this.store(), 150);
    this.unstored.add(this.active);
  }

  /** Brings the tab `steps` to the right to the front. */
  cycle(steps: number): void {
    this.show(this.tabs.at((this.tabs.indexOf(this.active) + steps) % this.tabs.length)!);
  }

  private store(): void {
    this.render();
    try {
      for (const tab of this.unstored) if (this.tabs.includes(tab)) storage.set(this.keyOf(tab.name), tab.draft);
      window.onbeforeunload = null;
    } catch {
      // The browser has no room, so it must warn instead.
      window.onbeforeunload = () => this.tabs.some((tab) => tab.isEdited) || undefined;
    }
    this.unstored.clear();
  }

  private async write(tab: Tab, name: string, version: string): Promise<void> {
    const { text } = tab;
    this.isSaving = true;
    try {
      tab.origin = { text, version: await server.write(name, { text, version }) };
      localStorage.removeItem(this.keyOf(tab.name));
      Object.assign(tab, { name, conflict: null });
      toast(`Saved ${name}`);
    } catch (fault) {
      if (!(fault instanceof Refusal && fault.status === 409 && name === tab.name)) throw fault;
      tab.conflict = await server.read(name);
    } finally {
      this.isSaving = false;
    }
    this.unstored.add(tab);
    this.store();
  }

  /** As one edit, so that Undo brings the user's text back. */
  private adopt(tab: Tab, file: StoredFile): void {
    Object.assign(tab, { origin: file, conflict: null });
    if (!tab.matches(file))
      this.editor.view.dispatch({ changes: { from: 0, to: tab.state.doc.length, insert: file.text } });
    // At once, or the banner's buttons would outlive the conflict that they act on.
    this.render();
    this.remember();
  }

  private async close(tab: Tab): Promise<void> {
    if (tab.isEdited && (await ask(`Close ${tab.name}, and discard its unsaved edits?`)) === null) return;
    const place = this.tabs.indexOf(tab);
    this.tabs.splice(place, 1);
    localStorage.removeItem(this.keyOf(tab.name));
    if (this.tabs.length === 0) await this.create();
    else if (tab === this.active) this.show(this.tabs[Math.max(place - 1, 0)]);
    else this.render();
  }

  private add(draft: Draft): void {
    this.tabs.push(this.tabFor(draft));
    this.show(this.tabs.at(-1)!);
  }

  private show(tab: Tab): void {
    if (tab === this.active) return;
    this.active = tab;
    this.editor.view.setState(tab.state);
    this.editor.view.focus();
    this.render();
    this.remember();
    this.onSwitch();
  }

  private render(): void {
    const { active } = this;
    sessionStorage.setItem("front", active.name);
    document.title = `${active.name} – Orrery`;
    byId("conflict").hidden = active.conflict === null;
    byId("tabs").replaceChildren(
      ...this.tabs.map((tab) =>
        element(
          "div",
          { className: tab.isEdited ? "tab unsaved" : "tab" },
          element(
            "button",
            { role: "tab", ariaSelected: `${tab === active}`, onclick: () => this.show(tab) },
            tab.name,
          ),
          iconButton("close", `Close ${tab.name}`, () => this.close(tab)),
        ),
      ),
    );
  }

  private tabFor(draft: Draft): Tab {
    return new Tab(draft, this.editor.stateFor(draft.text));
  }

  private named(name: string): Tab | undefined {
    return this.tabs.find((tab) => tab.name === name);
  }

  private keyOf(name: string): string {
    return `draft\n${this.folder}\n${name}`;
  }
}
