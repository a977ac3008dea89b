import { encode } from "./bytes";
import { bringCompanions, folderOf } from "./companions";
import { ask, byId, element, iconButton, setText, toast } from "./dom";
import { Drafts } from "./drafts";
import type { Editor } from "./editor";
import type { Inputs, Source } from "./record";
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

const NO_FILE: StoredFile = { text: "", version: "" };

type Files = Pick<Inputs, "sources" | "data">;

export interface TabListener {
  /** Another tab has come to the front. `previous` is still open, if there is one. */
  switched(previous?: Tab): void;
  /** The active tab is in another folder, or under another name. */
  renamed(): void;
  /** Some other text than the active tab's has changed, or may have. */
  filesChanged(): void;
  /** The files to watch, besides the tabs' own. */
  watched(): Files;
}

/** The open programs, and their traffic with the disk. */
export class Tabs {
  active!: Tab;
  readonly drafts: Drafts;
  private tabs: Tab[] = [];
  private versions: Record<string, string> = {};
  private stamps: Record<string, string> = {};
  /** Counts the beginnings and ends of saves, each of which outdates what was read before. */
  private saves = 0;
  private rendered = "";

  constructor(
    private readonly editor: Editor,
    folder: string,
    private readonly listener: TabListener,
  ) {
    this.drafts = new Drafts(folder);
    setText(byId("folder"), folder);
    byId("take-theirs").onclick = () => this.adopt(this.active, this.active.conflict!);
    byId("keep-mine").onclick = () => this.write(this.active, this.active.name, this.active.conflict!.version);
  }

  /** Brings back the tabs of the last visit, and opens `file` unless this is only a reload. */
  async start(file: string): Promise<void> {
    for (const { draft, revisions, pins } of await this.drafts.load()) {
      const tab = new Tab(draft, this.editor.stateFor(draft.text), revisions, pins);
      if (this.named(tab.name)) {
        Object.assign(tab, { name: await this.unusedName(tab.name), origin: NO_FILE });
        toast(`Two windows have edited ${draft.name}. The earlier text is in ${tab.name}.`);
        this.drafts.remember(tab);
      }
      this.tabs.push(tab);
      await this.follow(tab).catch(() => {});
    }
    // Each start of the studio has an address of its own.
    const front = this.named(sessionStorage.getItem(location.pathname) ?? "");
    if (front) return this.show(front);
    if (file) await this.open(file).catch((fault: Error) => toast(fault.message));
    if (!this.active) await (this.tabs.length > 0 ? this.show(this.tabs[0]) : this.create());
  }

  async open(name: string): Promise<void> {
    const open = this.named(name);
    if (open) this.show(open);
    else if (SBML_ENDING.test(name)) await this.import(name);
    else this.add(draftOf(name, (await server.read(name)) ?? NO_FILE));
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
    const former = tab.name;
    const reply = await ask("Save in the working folder as", former);
    if (!reply) return;
    const name = reply === former ? former : await server.nameFor(reply);
    if (name === former) return this.write(tab, name, tab.origin.version);
    if (this.named(name)) throw new Error(`${name} is open in another tab.`);
    const present = (await server.exists(name)) ? await server.readBytes(name) : null;
    if (present && (await ask(`${name} exists. Replace it?`)) === null) return;
    await this.write(tab, name, present?.version ?? "");
    this.drafts.rememberPins(tab, tab.pins);
    if (folderOf(name) !== folderOf(former)) await bringCompanions(tab.text, former, name);
    this.listener.renamed();
  }

  /** The texts that stand in for files when the active tab's program includes them. */
  get sources(): Record<string, Source> {
    const unsaved = this.tabs.filter((tab) => tab !== this.active && (tab.isEdited || !tab.origin.version));
    return Object.fromEntries(unsaved.map(({ name, text }) => [name, { text, version: null }]));
  }

  /** Whether a run would now include this text, as far as is known. */
  wouldInclude(name: string, { text, version }: Source): boolean {
    const tab = this.named(name);
    if (tab && (version === null || name in this.sources)) return tab.text === text;
    return version !== null && version === (this.versions[name] ?? version);
  }

  wouldRead(name: string, stamp: string): boolean {
    return stamp === (this.stamps[name] ?? stamp);
  }

  /** A run has read these from the disk. What is not `known` of it is the latest news of them. */
  noteRead({ sources, data }: Files, known?: Files): void {
    for (const [name, { version }] of Object.entries(known ? {} : sources))
      if (version !== null) this.versions[name] = version;
    for (const [name, stamp] of Object.entries(data)) if (!known || !(name in known.data)) this.stamps[name] = stamp;
  }

  /** Follows changes on disk, unless that would lose edits. */
  async compareWithDisk(): Promise<void> {
    const { saves } = this;
    const { sources, data } = this.listener.watched();
    const { folder, versions, stamps } = await server.versions(
      [...this.tabs.map(({ name }) => name), ...Object.keys(sources)],
      [...new Set([...Object.keys(data), ...this.active.pins.flatMap(({ record }) => Object.keys(record.data))])],
    );
    if (saves !== this.saves || saves % 2 === 1) return;
    if (setText(byId("folder"), folder)) this.moveTo(folder);
    for (const tab of this.tabs) {
      if (versions[tab.name] !== (tab.conflict ?? tab.origin).version) await this.follow(tab).catch(() => {});
    }
    const differ = (now: Record<string, string>, before: Record<string, string>) =>
      Object.keys(now).some((name) => now[name] !== before[name]);
    const hasChanged = differ(versions, this.versions) || differ(stamps, this.stamps);
    Object.assign(this.versions, versions);
    Object.assign(this.stamps, stamps);
    if (hasChanged) this.listener.filesChanged();
  }

  /** Call after any change to a tab. */
  remember(tab = this.active): void {
    this.drafts.remember(tab);
    this.render();
  }

  /** Brings the tab `steps` to the right to the front. */
  cycle(steps: number): void {
    this.show(this.tabs.at((this.tabs.indexOf(this.active) + steps) % this.tabs.length)!);
  }

  /** The working folder has been renamed. */
  private moveTo(folder: string): void {
    this.drafts.folder = folder;
    for (const tab of this.tabs) {
      this.drafts.remember(tab);
      this.drafts.rememberPins(tab, tab.pins);
    }
  }

  private async follow(tab: Tab): Promise<void> {
    const { saves } = this;
    const file = (await server.exists(tab.name)) ? await server.read(tab.name) : null;
    if (saves !== this.saves || !this.tabs.includes(tab)) return;
    if (file && (!tab.isEdited || tab.text === file.text)) return this.adopt(tab, file);
    tab.conflict = file && file.version !== tab.origin.version ? file : null;
    if (file || !tab.origin.version) return this.render();
    // The tab is now the only copy.
    tab.origin = NO_FILE;
    this.remember(tab);
  }

  private async write(tab: Tab, name: string, version: string): Promise<void> {
    const { text } = tab;
    this.saves++;
    try {
      const original = (await server.exists(tab.name)) ? await server.read(tab.name) : null;
      tab.origin = { text, version: await server.write(name, encode(text, original?.bytes), version) };
      Object.assign(tab, { name, conflict: null });
      toast(`Saved ${name}`);
    } catch (fault) {
      if (!(fault instanceof Refusal && fault.status === 409 && name === tab.name)) throw fault;
      tab.conflict = await server.read(name);
    } finally {
      this.saves++;
    }
    this.remember(tab);
  }

  /** As one edit, so that Undo brings the user's text back. */
  private adopt(tab: Tab, { text, version }: StoredFile): void {
    const isKnown = tab.origin.version === version && tab.origin.text === text;
    Object.assign(tab, { origin: { text, version }, conflict: null });
    if (tab.text !== text) {
      const edit = { changes: { from: 0, to: tab.state.doc.length, insert: text } };
      if (tab === this.active) this.editor.view.dispatch(edit);
      else tab.state = tab.state.update(edit).state;
    }
    if (isKnown) this.render();
    else this.remember(tab);
  }

  private async close(tab: Tab): Promise<void> {
    const losses = [
      tab.isEdited && "unsaved edits",
      tab.settings.length > 0 && "tuned values",
      tab.pins.length > 0 && "pins",
    ].filter((loss) => loss !== false);
    const question = `Close ${tab.name}, and discard its ${new Intl.ListFormat("en").format(losses)}?`;
    if (losses.length > 0 && (await ask(question)) === null) return;
    const place = this.tabs.indexOf(tab);
    this.tabs.splice(place, 1);
    this.drafts.forget(tab);
    if (this.tabs.length === 0) return this.create();
    if (tab === this.active) return this.show(this.tabs[Math.max(place - 1, 0)]);
    this.render();
    this.listener.filesChanged();
  }

  private add(draft: Draft): void {
    const tab = new Tab(draft, this.editor.stateFor(draft.text));
    this.tabs.push(tab);
    this.drafts.remember(tab);
    this.show(tab);
  }

  private show(tab: Tab): void {
    const previous = this.active;
    if (tab === previous) return;
    this.active = tab;
    this.editor.view.setState(tab.state);
    this.editor.view.focus();
    this.render();
    this.listener.switched(this.tabs.includes(previous) ? previous : undefined);
  }

  private render(): void {
    const { active } = this;
    if (!active) return;
    byId("conflict").hidden = active.conflict === null;
    const key = JSON.stringify(this.tabs.map((tab) => [tab.name, tab.isEdited, tab === active, tab.opened]));
    if (key === this.rendered) return;
    this.rendered = key;
    sessionStorage.setItem(location.pathname, active.name);
    document.title = `${active.name} – Orrery`;
    const labels = this.tabs.map((tab) =>
      element(
        "div",
        { className: tab.isEdited ? "tab unsaved" : "tab" },
        element("button", { role: "tab", ariaSelected: `${tab === active}`, onclick: () => this.show(tab) }, tab.name),
        iconButton("close", `Close ${tab.name}`, () => this.close(tab)),
      ),
    );
    byId("tabs").replaceChildren(...labels);
    labels[this.tabs.indexOf(active)]?.scrollIntoView({ block: "nearest" });
  }

  private named(name: string): Tab | undefined {
    return this.tabs.find((tab) => tab.name === name);
  }
}
