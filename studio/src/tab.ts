import type { EditorState } from "@codemirror/state";
import type { Pin } from "./pins";
import type { Curve, StoredFile } from "./server";
import type { Values } from "./values";

/** A slider's position. It lapses once the program gives the constant another value than `written`. */
export interface Setting {
  name: string;
  value: number;
  written: number;
}

/** What survives a reload of the page, besides the pins. */
export interface Draft {
  name: string;
  text: string;
  /** What the edits started from. Its version is empty unless it is a file of the working folder. */
  origin: StoredFile;
  settings: Setting[];
  curves: Curve[];
  /** When, which orders the tabs. */
  opened: number;
}

export function draftOf(name: string, { text, version }: StoredFile): Draft {
  return { name, text, origin: { text, version }, settings: [], curves: [], opened: Date.now() };
}

/** An open program, and how the user is experimenting with it. */
export class Tab {
  name: string;
  origin: StoredFile;
  settings: Setting[];
  curves: Curve[];
  /** The file on disk, if it has changed under unsaved edits. */
  conflict: StoredFile | null = null;
  readonly opened: number;

  /** `revisions` are the stored drafts that its next one supersedes. */
  constructor(
    draft: Draft,
    public state: EditorState,
    public revisions: string[] = [],
    readonly pins: Pin[] = [],
  ) {
    ({
      name: this.name,
      origin: this.origin,
      settings: this.settings,
      curves: this.curves,
      opened: this.opened,
    } = draft);
  }

  get text(): string {
    return this.state.doc.toString();
  }

  get isEdited(): boolean {
    return this.text !== this.origin.text;
  }

  get stem(): string {
    return this.name.replace(/\.[^./]*$/, "");
  }

  get parameters(): Values {
    return Object.fromEntries(this.settings.map(({ name, value }) => [name, value]));
  }

  get draft(): Draft {
    const { name, text, origin, settings, curves, opened } = this;
    return { name, text, origin, settings, curves, opened };
  }

  set(setting: Setting): void {
    this.settings = this.settings.filter(({ name }) => name !== setting.name);
    if (setting.value !== setting.written) this.settings.push(setting);
  }
}
