import { isolateHistory } from "@codemirror/commands";
import { toast } from "../dom";
import type { Editor } from "../editor";
import type { Inputs } from "../record";
import { server } from "../server";
import type { Tab } from "../tab";
import type { Checks, Drawing, Fault, Gesture, Outcome, Trail, Wire } from "./protocol";
import { Store } from "./store";
import { changesBetween, partAt, sheetAt } from "./text";

/** What a diagram needs of the rest of the studio. */
export interface Host {
  editor: Editor;
  inputs(): Inputs;
  /** Adds a curve of that variable, or removes it. */
  plot(name: string): void;
  /** Gives each curve its new name, or removes it for an empty one. */
  renameCurves(rename: (name: string) => string): void;
  enter(line: string): void;
}

interface State {
  drawing: Drawing | null;
  /** Why the text as it stands has no drawing. */
  obstacle: string;
  checks: Checks;
  /** The error of the latest run, or of the text, and the part that it is at. */
  problem: { part: string; message: string } | null;
  /** Of the variables that are plotted by a click. */
  values: Record<string, string>;
  /** The parts that the latest gesture has left selected. */
  selection: string[];
}

const NO_CHECKS: Checks = { loops: [], note: "", problem: null };
const TYPING_PAUSE = 80;

/** Keeps the drawing of one sheet true to the text, and turns gestures into edits of that text. */
export class Board extends Store<State> {
  private trail: Trail = [];
  private tab?: Tab;
  private readonly trails = new WeakMap<Tab, Trail>();
  private isShown = false;
  private followsCursor = false;
  /** That the drawing was made from. */
  private text = "";
  private runError: { fault: Fault; text: string } | null = null;
  private queue: Promise<unknown> = Promise.resolve();
  private timer = 0;
  private isChecking = false;

  constructor(readonly host: Host) {
    super({ drawing: null, obstacle: "", checks: NO_CHECKS, problem: null, values: {}, selection: [] });
  }

  /** A hidden diagram costs nothing. */
  setShown(isShown: boolean): void {
    if (isShown === this.isShown) return;
    this.isShown = isShown;
    this.followsCursor = this.host.editor.view.state.selection.main.head > 0;
    this.redraw();
  }

  /** Call when another tab has come to the front. */
  turnTo(tab: Tab): void {
    if (this.tab) this.trails.set(this.tab, this.trail);
    this.trail = this.trails.get((this.tab = tab)) ?? [];
    this.followsCursor = false;
    this.runError = null;
    this.set({ drawing: null, obstacle: "", checks: NO_CHECKS, problem: null, selection: [] });
    this.redraw();
  }

  /** Call when the program, or a file that it includes, has changed. */
  noteEdit(): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.redraw(), TYPING_PAUSE);
  }

  /** Turns to the sheet that the cursor is in. */
  noteCursor(): void {
    const { drawing } = this.state;
    const { doc, selection } = this.host.editor.view.state;
    if (!drawing || !this.isShown) return;
    const sheet = sheetAt(drawing, doc.lineAt(selection.main.head).number);
    if (sheet && sheet !== this.sheet && doc.toString() === this.text) this.go([{ sheet, part: "" }]);
  }

  noteRun(fault: Fault | null, text: string, values: Record<string, string>): void {
    this.runError = fault && { fault, text };
    if (!this.isShown) return void (this.state.values = values);
    this.set({ values, problem: this.state.obstacle ? this.state.problem : this.problemWith(this.state.checks) });
  }

  get sheet(): string {
    return this.trail.at(-1)?.sheet ?? "";
  }

  go(trail: Trail): void {
    this.trail = trail;
    this.redraw();
  }

  /** The variable that holds a signal of this instance. Empty if no segment calls the block. */
  variableOf(signal: string): string {
    const { trail, isSegment } = this.state.drawing!;
    return trail.length > 1 || isSegment ? [...trail.slice(1).map(({ part }) => part), signal].join(".") : "";
  }

  plot(wire: Wire): void {
    if (this.hasVariable(wire)) this.host.plot(this.variableOf(wire.signal));
  }

  openLoop(wire: Wire): void {
    const label = this.trail[0].sheet.replace(/^DYNAMIC$|^label/, "");
    if (this.hasVariable(wire)) this.host.enter(`bode${label} at ${this.variableOf(wire.signal)}`);
  }

  /** Null if it is refused, and then the user has been told why. */
  perform(gesture: Gesture): Promise<Outcome | null> {
    const { trail } = this;
    return this.inTurn(async () => {
      const inputs = this.host.inputs();
      const isStale = () => this.host.inputs().name !== inputs.name || this.host.inputs().text !== inputs.text;
      // Its parts are those of the drawing, which an edit of the text may have outdated.
      if (inputs.text !== this.text) return this.refuse(this.state.obstacle || "the text has changed; try again");
      const reply = await server.diagram<Outcome>(inputs, { trail, gesture });
      if ("error" in reply) return this.refuse(reply.error.message);
      if (isStale()) return this.refuse("the text has changed; try again");
      this.followSignals(reply.signals);
      this.host.editor.view.dispatch({
        changes: changesBetween(inputs.text, reply.text),
        userEvent: "diagram",
        annotations: isolateHistory.of("full"),
      });
      clearTimeout(this.timer);
      this.text = reply.text;
      if (this.trail.at(-1)?.sheet === trail.at(-1)?.sheet) this.show(reply.drawing, reply.selection);
      return reply;
    });
  }

  async picture(): Promise<string> {
    return server.picture(this.sheet, this.host.inputs());
  }

  private hasVariable({ signal, isOverwritten }: Wire): boolean {
    if (isOverwritten) toast(`A later line assigns ${signal} again. Give this value a name of its own.`);
    else if (this.variableOf(signal) === "") toast(`No segment calls ${this.sheet}, so it has no signals yet.`);
    else return true;
    return false;
  }

  private refuse(reason: string): null {
    toast(reason.replace(/^[a-z]/, (letter) => letter.toUpperCase()).replace(/\.?$/, "."));
    // Parts that were dragged go back.
    this.set({ drawing: this.state.drawing && { ...this.state.drawing } });
    return null;
  }

  private inTurn<T>(task: () => Promise<T>): Promise<T> {
    const done = this.queue.then(task);
    this.queue = done.catch(() => {});
    return done;
  }

  private followSignals(signals: Record<string, string>): void {
    if (this.variableOf("y") === "") return;
    const prefix = this.variableOf("y").slice(0, -1);
    this.host.renameCurves((name) => {
      const [signal, ...within] = name.slice(prefix.length).split(".");
      if (!name.startsWith(prefix) || !Object.hasOwn(signals, signal)) return name;
      return signals[signal] && prefix + [signals[signal], ...within].join(".");
    });
  }

  private redraw(): void {
    clearTimeout(this.timer);
    if (!this.isShown) return;
    const draw = async () => {
      const [inputs, { trail }] = [this.host.inputs(), this];
      const reply = await server.diagram<Drawing>(inputs, { trail });
      if (trail !== this.trail || inputs.name !== this.host.inputs().name) return;
      if ("error" in reply) return this.obstruct(reply.error, inputs);
      this.text = inputs.text;
      this.show(reply);
      if (this.followsCursor) this.noteCursor();
      this.followsCursor = false;
    };
    // The status line tells when the server is gone.
    this.inTurn(draw).catch(() => {});
  }

  /** The last drawing stays, unless it is of another sheet. Its lines serve while the text has as many. */
  private obstruct(fault: Fault, { name, text }: Inputs): void {
    const { drawing } = this.state;
    const isInStep = drawing && fault.file === name && text.split("\n").length === this.text.split("\n").length;
    const part = isInStep ? partAt(drawing, fault) : undefined;
    const obstacle = (fault.line > 0 ? `Line ${fault.line}: ` : "") + fault.message;
    if (drawing && text === this.text) {
      this.trail = drawing.trail;
      return void this.refuse(obstacle);
    }
    this.set({ obstacle, problem: part ? { part, message: fault.message } : null });
  }

  private show(drawing: Drawing, selection?: string[]): void {
    const isSameSheet = drawing.trail.at(-1)?.sheet === this.state.drawing?.trail.at(-1)?.sheet;
    const checks = isSameSheet ? { ...this.state.checks, problem: null } : NO_CHECKS;
    this.trail = drawing.trail;
    this.state.drawing = drawing;
    selection ??= isSameSheet ? this.state.selection : [];
    this.set({ obstacle: "", checks, selection, problem: this.problemWith(checks) });
    this.check().catch(() => {});
  }

  /** It runs the start of the script, which may take a while, so nothing waits for it. */
  private async check(): Promise<void> {
    if (this.isChecking || this.trail.length === 0) return;
    this.isChecking = true;
    const [{ drawing }, { trail, text }] = [this.state, this];
    const reply = await server
      .diagram<Checks>({ ...this.host.inputs(), text }, { trail, checks: true })
      .finally(() => (this.isChecking = false));
    if (drawing !== this.state.drawing) return this.check();
    if (!("error" in reply) && !this.state.obstacle) this.set({ checks: reply, problem: this.problemWith(reply) });
  }

  private problemWith(checks: Checks): State["problem"] {
    const { drawing } = this.state;
    const fault = this.runError?.text === this.text ? this.runError.fault : checks.problem;
    const part = drawing && fault?.file === this.host.inputs().name ? partAt(drawing, fault) : undefined;
    return part && fault ? { part, message: fault.message } : null;
  }
}
