// What the browser keeps of the open tabs.
//
// A window stores a tab only when it changes that tab, as a new revision, and removes just the revisions that it has
// seen. So no window can overwrite another's edits: if two edit one file, the next visit finds both texts.

import { withLineFeeds } from "./bytes";
import { byId, toast } from "./dom";
import { LETTERS, type Pin } from "./pins";
import { type Entry, Store } from "./store";
import type { Draft, Tab } from "./tab";

/** Format 2. */
interface Revision extends Entry, Draft {
  stored: number;
}

type StoredPin = Entry & Pin & { name: string };

export interface Recovered {
  draft: Draft;
  /** The keys of all that it supersedes. */
  revisions: string[];
  pins: Pin[];
}

/** Format 1 had one item of localStorage for each name, with the file's own line ends. */
function formerDrafts(folder: string): Revision[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(`draft\n${folder}\n`));
  return keys.sort().map((key, opened) => {
    const { name, text, origin, settings, curves } = JSON.parse(localStorage.getItem(key)!) as Draft;
    const texts = { text: withLineFeeds(text), origin: { ...origin, text: withLineFeeds(origin.text) } };
    return { key: crypto.randomUUID(), folder, stored: Date.now(), name, ...texts, settings, curves, opened };
  });
}

/** Of one name's revisions, each edited text, or else the latest. The latest comes first. */
function survivors(revisions: Revision[]): Recovered[] {
  const found = new Map<string, Recovered>();
  const isEdited = ({ text, origin }: Draft) => text !== origin.text;
  const ranked = revisions.toSorted((a, b) => Number(isEdited(b)) - Number(isEdited(a)) || b.stored - a.stored);
  for (const draft of ranked) {
    const { text } = isEdited(draft) ? draft : ranked[0];
    if (!found.has(text)) found.set(text, { draft, revisions: [], pins: [] });
    found.get(text)!.revisions.push(draft.key);
  }
  return [...found.values()];
}

/** Two windows may have used one letter. */
function withOwnLetters(pins: Pin[]): Pin[] {
  const isRepeat = (pin: Pin) => pins.find(({ letter }) => letter === pin.letter) !== pin;
  const free = LETTERS.filter((letter) => !pins.some((pin) => pin.letter === letter));
  return pins
    .map((pin) => (isRepeat(pin) ? { ...pin, letter: free.shift() ?? pin.letter } : pin))
    .sort((a, b) => a.letter.localeCompare(b.letter));
}

export class Drafts {
  private readonly store = new Store();
  private readonly unstored = new Set<Tab>();
  private timer = 0;
  private isFull = false;

  constructor(public folder: string) {
    window.onpagehide = () => this.flush();
    window.onbeforeunload = () => {
      const wouldLose = this.isFull && [...this.unstored].some((tab) => tab.isEdited);
      this.flush();
      return wouldLose || undefined;
    };
  }

  /** The tabs of earlier visits, in the order in which they were opened. */
  async load(): Promise<Recovered[]> {
    await this.store.open().catch(() => this.noteFull(true));
    const stored = await this.store.list<Revision>("drafts", this.folder);
    const revisions = [...stored, ...(await this.migrate())];
    const pins = await this.store.list<StoredPin>("pins", this.folder);
    const names = new Set(revisions.toSorted((a, b) => a.opened - b.opened).map(({ name }) => name));
    return [...names].flatMap((name) => {
      const [first, ...others] = survivors(revisions.filter((revision) => revision.name === name));
      return [{ ...first, pins: withOwnLetters(pins.filter((pin) => pin.name === name)) }, ...others];
    });
  }

  /** Call after any change to a tab. The work waits a moment, to leave the way clear for a run. */
  remember(tab: Tab): void {
    this.unstored.add(tab);
    this.timer ||= window.setTimeout(() => this.flush(), 150);
  }

  forget(tab: Tab): void {
    this.unstored.delete(tab);
    this.store.change("drafts", [], tab.revisions).catch(() => {});
    this.forgetPins(tab.pins);
  }

  rememberPins({ name }: Tab, pins: Pin[]): void {
    const entries = pins.map((pin): StoredPin => ({ ...pin, folder: this.folder, name }));
    if (entries.length === 0) return;
    this.store.change("pins", entries, []).catch(() => toast("The browser has no room to keep pins over a reload."));
  }

  forgetPins(pins: Pin[]): void {
    const keys = pins.map(({ key }) => key);
    this.store.change("pins", [], keys).catch(() => {});
  }

  private async migrate(): Promise<Revision[]> {
    const former = formerDrafts(this.folder);
    try {
      if (former.length > 0) await this.store.change("drafts", former, []);
      for (const { name } of former) localStorage.removeItem(`draft\n${this.folder}\n${name}`);
    } catch {
      this.noteFull(true);
    }
    return former;
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = 0;
    const tabs = [...this.unstored];
    this.unstored.clear();
    for (const tab of tabs) void this.write(tab);
  }

  /** A tab that fails is tried again with the next change. */
  private async write(tab: Tab): Promise<void> {
    const revision: Revision = { ...tab.draft, key: crypto.randomUUID(), folder: this.folder, stored: Date.now() };
    const superseded = tab.revisions;
    tab.revisions = [...superseded, revision.key];
    try {
      await this.store.change("drafts", [revision], superseded);
      tab.revisions = tab.revisions.filter((key) => !superseded.includes(key));
      if (this.unstored.size === 0) this.noteFull(false);
    } catch {
      this.unstored.add(tab);
      this.noteFull(true);
    }
  }

  private noteFull(isFull: boolean): void {
    this.isFull = isFull;
    byId("unstored").hidden = !isFull;
  }
}
