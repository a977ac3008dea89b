import type { ViewUpdate } from "@codemirror/view";
import { type Chip, Chips } from "./chips";
import { Connection } from "./connection";
import { Console } from "./console";
import { NEW_DIAGRAM, withoutLayout } from "./diagram/text";
import { Views } from "./diagram/views";
import { chosenDevice } from "./devices";
import { byId, download, formatNumber, toast } from "./dom";
import { Editor } from "./editor";
import { Language } from "./language";
import { describeChanges, labelsOf, type Pin, pinOf } from "./pins";
import { Plots } from "./plots";
import { ProblemView } from "./problem";
import {
  changedData,
  type Inputs,
  isSteered,
  isUnderWay,
  nameOf,
  type Present,
  repeatOf,
  type Result,
  resultOf,
  staleness,
} from "./record";
import { reportOf, zoomableFigures } from "./report";
import { SampleExport } from "./samples";
import {
  type Action,
  type Curve,
  type HelpEntry,
  type Introduction,
  server,
  type Snapshot,
  type Variable,
} from "./server";
import { Sliders } from "./sliders";
import { Status } from "./status";
import type { Setting, Tab } from "./tab";
import { Tabs } from "./tabs";
import { Tuning } from "./tuning";
import { spansOf, type Values } from "./values";
import { Variables } from "./variables";
import { commandIn, helpOn, listing } from "./words";

/** Joins the parts of the page: decides what the user's actions run, and hands out the results. */
export class Studio {
  readonly tabs: Tabs;
  readonly views: Views;
  readonly plots = new Plots((curve) => this.setCurves([...this.tabs.active.curves, curve]));
  private readonly help: HelpEntry[];
  private readonly editor: Editor;
  private readonly problem: ProblemView;
  private readonly tuning: Tuning;
  private readonly chips = new Chips();
  private readonly status = new Status();
  private readonly samples = new SampleExport(this.status);
  private readonly variables = new Variables((variable) => this.plotVariable(variable));
  private readonly console = new Console((line) => this.enter(line));
  private readonly connection = new Connection({
    snapshot: (snapshot, inputs, elapsed) => this.show(snapshot, inputs, elapsed),
    absent: (reason) => {
      this.isServed = false;
      this.status.showPhase("idle", reason, true);
    },
  });

  /** Of the active tab: its latest run, and the one whose figures are on show. */
  private latest: Result | null = null;
  private plotted: Result | null = null;
  /** Whether the server is still at the latest run. */
  private isServed = false;
  private undrawn: Curve[] = [];
  private speed = Number(byId<HTMLSelectElement>("speed").value) || 0;
  /** Whether a rerun must not write files, as the user has not asked for a run of this text. */
  private isPreview = true;
  /** Slider positions that a run under way has yet to be told. */
  private unsent: Values = {};

  constructor({ help, folder }: Introduction) {
    const language = new Language((this.help = help), (name) => this.variables.valueOf(name));
    const isSystem = (name: string) => language.is(name, "Variable");
    this.editor = new Editor(language.extension(), (update) => this.noteUpdate(update));
    this.problem = new ProblemView(this.editor);
    this.tuning = new Tuning(new Sliders(isSystem, (setting) => this.move(setting)));
    this.views = new Views(
      {
        editor: this.editor,
        inputs: () => this.inputs(),
        plot: (name) => this.toggleCurve(name),
        renameCurves: (rename) => this.renameCurves(rename),
        enter: (line) => this.enter(line),
      },
      help,
    );
    this.tabs = new Tabs(this.editor, folder, {
      switched: (previous) => this.noteSwitch(previous),
      renamed: () => this.noteRename(),
      filesChanged: () => this.noteFiles(),
      watched: () => this.latest?.record ?? { sources: {}, data: {} },
    });
    addEventListener("pagehide", () => this.rescue(this.tabs.active));
  }

  run(): void {
    this.isPreview = false;
    this.send(this.runAction(this.inputs()));
  }

  async createDiagram(): Promise<void> {
    await this.tabs.create("untitled.src", NEW_DIAGRAM);
    this.views.showDiagram();
  }

  send(action: Action): void {
    this.connection.send(action);
    const starts = action.action === "go" || (action.action === "run" && !action.record.isIdle);
    if (starts) this.status.showPhase("running", "Running");
  }

  async stop(): Promise<void> {
    if (this.samples.isBusy) await this.samples.cancel();
    else this.send({ action: "stop" });
  }

  async setSpeed(speed: number): Promise<void> {
    await this.connection.setSpeed((this.speed = speed));
  }

  pin(): void {
    if (!this.plotted?.figures.length) throw new Error("There are no curves to pin yet.");
    if (!this.addPin(this.tabs.active, this.plotted)) throw new Error("Every letter has a pin. Remove one first.");
    this.refresh();
  }

  addCurve(curve: Curve): void {
    for (const item of [curve.x, curve.y]) this.variables.checkCurve(item);
    const { curves } = this.tabs.active;
    this.setCurves([...curves.filter((other) => nameOf(other) !== nameOf(curve)), curve]);
  }

  /** Writes the sliders' values into the program. A run that has had them already goes on. */
  async keep(): Promise<void> {
    const tab = this.tabs.active;
    const [program, values] = [this.inputs(), this.tuning.changed(tab)];
    const constants = await server.constants(program);
    if (tab !== this.tabs.active || tab.text !== program.text) return;
    const spans = spansOf({ ...program, constants }).filter(({ constant }) => constant.name in values);
    const isWritten = (name: string) => spans.some(({ constant }) => constant.name === name);
    const left = Object.keys(values).filter((name) => !isWritten(name));
    const placeOf = (name: string) => constants.find((constant) => constant.name === name)?.file ?? tab.name;
    const places = [...new Set(left.map(placeOf))].join(", ");
    if (left.length > 0) toast(`Could not write ${left.join(", ")}. Change that by hand in ${places}.`);
    tab.settings = tab.settings.filter(({ name }) => !isWritten(name));
    this.editor.rewrite(spans, values);
  }

  /** Goes back to the program's values. */
  revert(): void {
    const tab = this.tabs.active;
    const written = Object.fromEntries(tab.settings.map(({ name, written }) => [name, written]));
    tab.settings = [];
    if (this.isUnderWay && (this.speed > 0 || isSteered(this.latest!.record))) this.steer(written);
    else this.rerun();
  }

  async exportSamples(): Promise<void> {
    const run = this.plotted?.record ?? this.inputs();
    await this.samples.write(await this.tabs.unusedName(`${this.tabs.active.stem}.csv`), run);
  }

  async exportReport(): Promise<void> {
    const result = this.plotted ?? this.latest;
    if (!result || ["idle", "unread"].includes(result.record.phase)) throw new Error("There is no run to report yet.");
    const { stem, pins } = this.plots;
    // Parts may have been moved since the run.
    const { text } =
      withoutLayout(this.tabs.active.text) === withoutLayout(result.record.text) ? this.tabs.active : result.record;
    const record = { ...result.record, text };
    const figures = this.plots.withPins(await zoomableFigures(result), true);
    const parts = reportOf({ ...result, record }, figures, pins, await server.pictures(record));
    const page = await server.report(result.record.name.replace(/.*\//, ""), parts);
    download(`${stem}.html`, new Blob([page], { type: "text/html" }));
  }

  private get isLive(): boolean {
    return byId<HTMLInputElement>("live").checked;
  }

  private get isUnderWay(): boolean {
    return (
      this.isServed && this.latest !== null && isUnderWay(this.latest.record) && this.latest.record.phase !== "asking"
    );
  }

  private get present(): Present {
    const { text, parameters } = this.tabs.active;
    return {
      text,
      written: this.tuning.written,
      parameters,
      wouldInclude: (name, source) => this.tabs.wouldInclude(name, source),
      wouldRead: (name, stamp) => this.tabs.wouldRead(name, stamp),
    };
  }

  /** Whether the latest run has something of the user's doing, and is still true to the program. */
  private get isWorthRepeating(): boolean {
    const record = this.latest?.record;
    return record !== undefined && record.acts.length > 0 && !record.isIdle && !staleness(record, this.present);
  }

  private inputs(): Inputs {
    const { name, text, parameters, curves } = this.tabs.active;
    const { sources } = this.tabs;
    return {
      name,
      text,
      sources,
      data: {},
      parameters,
      curves,
      acts: [],
      device: chosenDevice(),
      isPreview: this.isPreview,
      isIdle: false,
    };
  }

  private runAction(record: Inputs): Action {
    this.unsent = {};
    this.console.clearAsides();
    return { action: "run", record, speed: this.speed };
  }

  /** Runs again with the active tab's choices. */
  private rerun(): void {
    this.rescue(this.tabs.active);
    this.connection.offer(() => this.runAction(this.inputs()));
    this.noteChoice();
  }

  /** A run that was steered by hand cannot be had again from the sliders, so it is pinned before it is replaced. */
  private rescue(tab: Tab): void {
    const { latest } = this;
    if (!latest?.figures.length || !isSteered(latest.record)) return;
    const { run, acts } = latest.record;
    if (tab.pins.some(({ record }) => record.run === run && record.acts.length === acts.length)) return;
    const pin = this.addPin(tab, latest);
    if (pin) toast(`The run that you steered is pinned as ${pin.letter}.`);
  }

  private steer(values: Values): void {
    Object.assign(this.unsent, values);
    this.connection.offer(() => {
      const assignments = Object.entries(this.unsent).map(([name, value]) => `${name} = ${value}`);
      this.unsent = {};
      return { action: "steer", line: assignments.join(" | ") };
    });
    this.noteChoice();
  }

  private move(setting: Setting): void {
    this.tabs.active.set(setting);
    if (this.speed > 0 && this.isUnderWay) this.steer({ [setting.name]: setting.value });
    else this.rerun();
  }

  private enter(line: string): void {
    const phase = this.latest?.record.phase;
    const command = phase === "asking" || this.variables.valueOf(line.trim()) !== undefined ? null : commandIn(line);
    const reply = (text: string) => this.console.print(`> ${line}\n${text}`);
    if (command?.word === "help") reply(helpOn(command.argument, this.help));
    else if (command?.word === "list") reply(listing(command.argument, this.tabs.active.text));
    else if (command?.word === "run") this.run();
    else if (phase === "unread") reply("The program has an error. Mend that first.\n");
    else if (!command) this.send({ action: "enter", line });
    else if (phase === "paused" || phase === "failed") this.send({ action: "go" });
    else reply("There is nothing to continue. 'run' starts the program, and 'drun' one more run.\n");
  }

  private plotVariable({ name, shape, isReplicated }: Variable): void {
    if (shape.length > Number(isReplicated))
      return this.send({ action: "enter", line: `figure | ${shape.length > 1 ? "SHOW" : "plot"} ${name}` });
    this.toggleCurve(name);
  }

  private toggleCurve(name: string): void {
    const { curves } = this.tabs.active;
    const others = curves.filter(({ y, apart }) => apart || y !== name);
    this.setCurves(others.length < curves.length ? others : [...curves, { x: "t", y: name, apart: false }]);
  }

  /** The edit that follows makes the run. */
  private renameCurves(rename: (name: string) => string): void {
    const tab = this.tabs.active;
    tab.curves = tab.curves
      .map((curve) => ({ ...curve, x: rename(curve.x), y: rename(curve.y) }))
      .filter(({ x, y }) => x && y);
  }

  private setCurves(curves: Curve[]): void {
    this.tabs.active.curves = curves;
    const isHeldBack = !this.isLive && this.latest !== null && !["idle", "unread"].includes(this.latest.record.phase);
    if (!this.isWorthRepeating && !isHeldBack) return this.rerun();
    this.send(this.runAction({ ...repeatOf(this.latest!.record), curves }));
    this.noteChoice();
  }

  private addPin(tab: Tab, result: Result): Pin | null {
    const pin = pinOf(result, tab.pins);
    if (!pin) return null;
    tab.pins.push(pin);
    this.tabs.drafts.rememberPins(tab, [pin]);
    this.plots.show();
    if (pin.figures.some(({ moreDetail }) => moreDetail)) void this.addDetail(tab, pin);
    return pin;
  }

  private async addDetail(tab: Tab, pin: Pin): Promise<void> {
    // The status line tells when the server is gone.
    pin.zoomable = await zoomableFigures(pin).catch(() => undefined);
    if (!tab.pins.includes(pin)) return;
    this.tabs.drafts.rememberPins(tab, [pin]);
    this.plots.show();
  }

  private removePin(pin: Pin): void {
    const { pins } = this.tabs.active;
    this.tabs.drafts.forgetPins(pins.splice(pins.indexOf(pin), 1));
    this.plots.show();
    this.refresh();
  }

  private noteChoice(): void {
    this.tabs.remember();
    this.refresh();
  }

  private noteUpdate(update: ViewUpdate): void {
    const tab = this.tabs.active;
    tab.state = update.state;
    if (update.selectionSet && !update.docChanged) this.views.board.noteCursor();
    if (!update.docChanged) return;
    this.views.board.noteEdit();
    // Moving a part leaves a run alone, unless it has an error, whose line may have changed.
    const isSound = this.latest !== null && !["unread", "failed"].includes(this.latest.record.phase);
    if (isSound && withoutLayout(tab.text) === withoutLayout(update.startState.doc.toString()))
      return this.noteChoice();
    this.problem.noteEdit();
    this.isPreview = true;
    if (this.latest) this.tuning.followText(tab, this.latest.record);
    const isKept = update.transactions.some((change) => change.isUserEvent("keep")) && this.isWorthRepeating;
    if (this.isLive && !isKept) this.rerun();
    else this.noteChoice();
  }

  private noteFiles(): void {
    const { latest, present } = this;
    const isOutdated =
      latest !== null &&
      (Object.entries(latest.record.sources).some(([name, source]) => !present.wouldInclude(name, source)) ||
        changedData(latest.record, present).length > 0);
    if (!isOutdated) return this.refresh();
    this.views.board.noteEdit();
    this.isPreview = true;
    if (this.isLive && this.isServed) this.rerun();
    else this.refresh();
  }

  private noteRename(): void {
    this.plots.stem = this.tabs.active.stem.replace(/.*\//, "");
    this.isPreview = true;
    if (this.isLive && !this.isWorthRepeating) this.rerun();
  }

  private noteSwitch(previous?: Tab): void {
    const { name, pins, stem } = this.tabs.active;
    if (previous) this.rescue(previous);
    this.latest = this.plotted = null;
    this.isPreview = true;
    Object.assign(this.plots, { pins, stem: stem.replace(/.*\//, "") }).show([]);
    this.views.noteSwitch(this.tabs.active);
    this.tuning.clear();
    this.variables.show([], []);
    this.problem.show({ error: null, isWithheld: false }, name);
    this.send(this.runAction({ ...this.inputs(), isIdle: !this.isLive }));
    this.console.show({ transcript: "", phase: "idle", prompt: "" });
    this.refresh();
  }

  private show(snapshot: Snapshot, inputs: Inputs, elapsed: number): void {
    const tab = this.tabs.active;
    const result = resultOf(inputs, snapshot);
    const { record } = result;
    this.tabs.noteRead(record, record.run === this.latest?.record.run ? this.latest.record : undefined);
    this.latest = result;
    this.isServed = true;
    this.undrawn = record.phase === "done" ? snapshot.undrawnCurves : [];
    // The old plots stay until there are new ones, so that nothing flickers.
    if (result.figures.length > 0 || record.phase === "done") {
      this.plots.show((this.plotted = result).figures, record.run);
      Object.assign(byId("omitted"), {
        hidden: snapshot.omittedFigures === 0,
        textContent: `${snapshot.omittedFigures} plots in between are left out.`,
      });
    }
    if (record.phase !== "unread") {
      // What has a slider is on show already, so it comes last.
      const isSet = ({ name }: Variable) => Number(name === "PI" || record.constants.some((c) => c.name === name));
      this.variables.show(
        snapshot.variables.toSorted((a, b) => isSet(a) - isSet(b)),
        tab.curves,
      );
    }
    this.console.show(snapshot, !record.isPreview);
    this.problem.show(snapshot, record.name);
    this.status.show(record, snapshot, elapsed);
    const valueOf = (name: string) => {
      const [value, ...more] = snapshot.variables.find((variable) => variable.name === name)?.values ?? [];
      return value === undefined || more.length > 0 ? "" : formatNumber(value, 4);
    };
    const values = tab.curves.filter(({ apart }) => !apart).map(({ y }) => [y, valueOf(y)]);
    this.views.board.noteRun(snapshot.isWithheld ? null : snapshot.error, record.text, Object.fromEntries(values));

    const hasLapsed = this.tuning.followText(tab, record);
    const hasTyped = this.tuning.followTyping(tab, record, inputs);
    if (hasLapsed && !record.isIdle) this.rerun();
    else if (hasLapsed || hasTyped) this.noteChoice();
    else this.refresh();
  }

  /** Says what follows from the records and the program as it stands. */
  private refresh(): void {
    const { latest, plotted, present } = this;
    const tab = this.tabs.active;
    const isReplaced = plotted?.record.run !== latest?.record.run;
    this.plots.markStale(
      plotted ? staleness(plotted.record, present) || (isReplaced ? "From an earlier run" : "") : "",
    );
    this.tuning.show(tab, latest && !staleness(latest.record, present) ? latest.record.fitted : {});

    const pins = labelsOf(tab.pins, present).map((label, place): Chip => ({
      icon: "pin",
      label,
      remove: () => this.removePin(tab.pins[place]),
    }));
    const curves = tab.curves.map((curve): Chip => {
      const isUndrawn = this.undrawn.some((other) => nameOf(other) === nameOf(curve));
      const remove = () => this.setCurves(tab.curves.filter((other) => other !== curve));
      return { icon: "curve", label: nameOf(curve) + (isUndrawn ? ": not drawn, as no run has it" : ""), remove };
    });
    const steering = (latest && !isReplaced && isSteered(latest.record) ? [latest.record] : []).map((record): Chip => ({
      icon: "run",
      label: `This run: ${describeChanges(record).join(", ")}`,
      remove: () => this.rerun(),
    }));
    this.chips.show([...steering, ...pins, ...curves]);
  }
}
