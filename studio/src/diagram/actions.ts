import { redo, undo } from "@codemirror/commands";
import type { ReactFlowInstance } from "@xyflow/react";
import { ask, byId, download, toast } from "../dom";
import { pick } from "../picker";
import type { Board } from "./board";
import { type Box, GRID, type Part, type Point, type Port } from "./protocol";
import { describe, type Field, type PartNode, type Scene, type WireEdge } from "./scene";

export interface Action {
  label: string;
  key?: string;
  /** Whether it is on offer for the present selection. */
  applies: boolean;
  act: () => unknown;
}

/** Below this, captions are hard to read, so a large diagram opens with a part of it in view. */
const READABLE_ZOOM = 0.75;

const overlap = (a: Box, b: Box): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** In the order in which Tab goes through them. */
export function fieldsOf(part: Part): Field[] {
  const inputs = part.inputs.flatMap(({ state }, port): Field[] =>
    state === "value" ? [{ part, field: "input", port }] : [],
  );
  const setting: Field[] = part.setting ? [{ part, field: "setting", port: -1 }] : [];
  return part.kind === "function" ? [...inputs, ...setting] : [...setting, ...inputs];
}

/** All that the user can ask of the canvas, by its menu, its keys or its buttons. */
export class Actions {
  flow!: ReactFlowInstance<PartNode, WireEdge>;
  /** Where on the screen the mouse is, if it is over the canvas. */
  pointer: Point | null = null;
  /** The browser may not let a page write to the system's clipboard. */
  private clipboard = { text: "", isShared: false };

  constructor(
    readonly board: Board,
    readonly scene: Scene,
    private readonly showText: () => void,
  ) {}

  get list(): Action[] {
    const { board, scene } = this;
    const { drawing, values } = board.state;
    const { parts, wires } = scene;
    const [isOwn, isFree] = [drawing?.isOwn === true, drawing?.lock === ""];
    const part = parts.length === 1 && wires.length === 0 ? parts[0] : undefined;
    const wire = wires.length === 1 && parts.length === 0 ? wires[0] : undefined;
    const isEmpty = parts.length + wires.length === 0;
    const isPlotted = wire !== undefined && Object.hasOwn(values, board.variableOf(wire.signal));
    const isChain = part?.kind === "sum" || part?.kind === "product";
    const hasName = wire !== undefined || part?.kind === "output" || Boolean(part?.outputs.length);
    const action = (label: string, key: string | undefined, applies: unknown, act: () => unknown): Action => ({
      label,
      key,
      applies: Boolean(applies),
      act,
    });
    const setSigns = (text: string) => board.perform({ kind: "set", at: { part: part!.id, port: -1 }, text });
    return [
      action(isPlotted ? "Remove its curve" : "Plot the signal", "P", wire, () => board.plot(wire!)),
      action("Open the loop here: Bode plot", "B", wire, () => board.openLoop(wire!)),
      action("Open the block", "O", part?.block, () => this.open(part!)),
      action("Edit parameters", "Enter", isOwn && part && fieldsOf(part).length, () => this.edit(fieldsOf(part!)[0])),
      action("Rename the signal", "F2", isFree && hasName, () =>
        this.rename(wire?.from ?? { part: part!.id, port: 0 }),
      ),
      action("Wire an input…", "W", isFree && part?.inputs.length, () => this.pickWire(part!)),
      action("Add an input", undefined, isFree && isChain, () =>
        setSigns(part!.setting + (part!.kind === "sum" ? "+" : "*")),
      ),
      action("Remove the last input", undefined, isFree && isChain && part.inputs.length > 2, () =>
        setSigns(part!.setting.slice(0, -1)),
      ),
      action("Flip", "F", isOwn && parts.length, () => this.flip(parts)),
      action("Group into a block…", "Mod+G", isFree && parts.length, () => this.group(parts)),
      action("Cut", "Mod+X", isFree && parts.length, async () => (await this.copy(parts)) && this.remove()),
      action("Copy", "Mod+C", isFree && parts.length, () => this.copy(parts)),
      action("Duplicate", "Mod+D", isFree && parts.length, () => this.duplicate(parts)),
      action("Delete", "Delete", isFree && !isEmpty, () => this.remove()),
      action("Show in the text", "T", isOwn && part, () => this.reveal(part!)),
      action("Add a part", "A", isFree, () => byId("palette-search").focus()),
      action("Paste", undefined, isFree && isEmpty && this.clipboard.text, () => this.paste("")),
      action("Select all", "Mod+A", true, () => scene.select(({ type }) => type === "part")),
      action("Back to the caller", "U", (drawing?.trail.length ?? 0) > 1, () => board.go(drawing!.trail.slice(0, -1))),
      action("Zoom to fit", "0", true, () => this.flow.fitView({ maxZoom: 1.25 })),
      action("Lay out afresh", "L", isOwn, () => this.tidy()),
      action("Undo", "Mod+Z", true, () => undo(board.host.editor.view)),
      action("Redo", "Mod+Shift+Z", true, () => redo(board.host.editor.view)),
    ];
  }

  focus(): void {
    byId("canvas").focus({ preventScroll: true });
  }

  open({ block, id }: Part): void {
    this.board.go([...this.board.state.drawing!.trail, { sheet: block, part: id }]);
    this.focus();
  }

  edit(editing: Field | null): void {
    const { drawing } = this.board.state;
    if (!editing || (editing.field === "name" ? drawing!.lock === "" : drawing!.isOwn)) this.scene.set({ editing });
    else toast(drawing!.lock);
  }

  rename({ part: id, port }: Port): void {
    this.edit({ part: this.board.state.drawing!.parts.find((part) => part.id === id)!, field: "name", port });
  }

  /** At a point of the screen, and into the wire that is there; or else somewhere free. */
  async add(entry: string, screen?: Point): Promise<void> {
    const at = screen ? this.pointAt(screen) : this.freePoint();
    await this.board.perform({ kind: "add", entry, at, into: screen && this.wireAt(screen)?.data!.wire.to });
    this.focus();
  }

  wireAt({ x, y }: Point): WireEdge | undefined {
    const id = document
      .elementsFromPoint(x, y)
      .map((found) => found.closest<SVGElement>(".react-flow__edge"))
      .find(Boolean)?.dataset.id;
    return this.scene.state.edges.find((edge) => edge.id === id);
  }

  async paste(shared: string): Promise<void> {
    const { text, isShared } = this.clipboard;
    const at = this.pointer ? this.pointAt(this.pointer) : this.freePoint();
    await this.board.perform({ kind: "paste", text: shared && (isShared || !text) ? shared : text, at });
  }

  /** Shows all of it if that can be read, and else its beginning. */
  frame(): void {
    const boxes = this.board.state.drawing?.parts.map(({ box }) => box) ?? [];
    if (boxes.length === 0 || !this.flow) return;
    const { clientWidth, clientHeight } = byId("canvas");
    const [left, top] = [Math.min(...boxes.map(({ x }) => x)) - 30, Math.min(...boxes.map(({ y }) => y)) - 30];
    const width = Math.max(...boxes.map((box) => box.x + box.width)) + 40 - left;
    const height = Math.max(...boxes.map((box) => box.y + box.height)) + 30 - top;
    const zoom = Math.max(READABLE_ZOOM, Math.min(1, clientWidth / width, clientHeight / height));
    const start = (room: number, length: number, edge: number) =>
      Math.round(Math.max(0, (room - length * zoom) / 2) - edge * zoom);
    void this.flow.setViewport({ x: start(clientWidth, width, left), y: start(clientHeight, height, top), zoom });
  }

  async tidy(): Promise<void> {
    if (await this.board.perform({ kind: "tidy" })) this.frame();
  }

  async exportPicture(): Promise<void> {
    download(`${this.board.sheet}.svg`, new Blob([await this.board.picture()], { type: "image/svg+xml" }));
  }

  private pointAt(screen: Point): Point {
    const { x, y } = this.flow.screenToFlowPosition(screen);
    return { x: Math.round(x), y: Math.round(y) };
  }

  /** The nearest to the middle of the view, or to the right of the selected part. */
  private freePoint(): Point {
    const view = byId("canvas").getBoundingClientRect();
    const last = this.scene.parts.at(-1)?.box;
    const wish = last
      ? { x: last.x + last.width + 120, y: last.y + last.height / 2 }
      : this.pointAt({ x: view.x + view.width / 3, y: view.y + view.height / 2 });
    const taken = this.board.state.drawing!.parts.map(({ box }) => box);
    for (let step = 0; ; step++) {
      const y = wish.y + 2 * GRID * Math.ceil(step / 2) * (step % 2 === 0 ? -1 : 1);
      if (!taken.some((box) => overlap(box, { x: wish.x - 80, y: y - 50, width: 160, height: 100 })))
        return { x: wish.x, y };
    }
  }

  private remove(): Promise<unknown> {
    const { parts, wires } = this.scene;
    this.focus();
    return this.board.perform({ kind: "delete", parts: parts.map(({ id }) => id), wires: wires.map(({ to }) => to) });
  }

  private flip(parts: Part[]): Promise<unknown> {
    const places = parts.map(({ id, box, isFlipped }) => [id, { box, isFlipped: !isFlipped }]);
    return this.board.perform({ kind: "move", places: Object.fromEntries(places) });
  }

  private async copied(parts: Part[]): Promise<string> {
    return (await this.board.perform({ kind: "copy", parts: parts.map(({ id }) => id) }))?.clipboard ?? "";
  }

  private async copy(parts: Part[]): Promise<boolean> {
    const text = await this.copied(parts);
    if (!text) return false;
    const clipboard = (this.clipboard = { text, isShared: false as boolean });
    navigator.clipboard.writeText(text).then(
      () => (clipboard.isShared = true),
      () => {},
    );
    return true;
  }

  private async duplicate(parts: Part[]): Promise<void> {
    const text = await this.copied(parts);
    const at = {
      x: Math.min(...parts.map(({ box }) => box.x)),
      y: Math.max(...parts.map(({ box }) => box.y + box.height)) + 3 * GRID,
    };
    if (text) await this.board.perform({ kind: "paste", text, at });
  }

  private async group(parts: Part[]): Promise<void> {
    const { sheets } = this.board.state.drawing!;
    let number = 1;
    while (sheets.some(({ name }) => name === `Subsystem${number}`)) number++;
    const name = await ask("Name of the new block", `Subsystem${number}`);
    if (name) await this.board.perform({ kind: "group", parts: parts.map(({ id }) => id), name });
    this.focus();
  }

  private reveal({ id }: Part): void {
    const [line, column] = this.board.state.drawing!.spans[id].from;
    this.showText();
    this.board.host.editor.goTo({ file: "", line, column });
  }

  /** Wiring from the keyboard: first an input, if there are several, and then its source. */
  private pickWire(reader: Part): void {
    const pickSource = async (port: number) => {
      const choices = this.board.state.drawing!.parts.flatMap((part) =>
        part.outputs.map(({ signal }, output) => ({
          name: signal,
          description: describe(part),
          take: async () => {
            await this.board.perform({
              kind: "connect",
              from: { part: part.id, port: output },
              to: { part: reader.id, port },
            });
          },
        })),
      );
      pick(`The signal to wire to ${reader.id}`, choices);
    };
    if (reader.inputs.length === 1) return void pickSource(0);
    const inputs = reader.inputs.map(({ label, text, state }, port) => ({
      name: `${port + 1}  ${label}`,
      description: state === "open" || state === "spare" ? "open" : text,
      take: () => pickSource(port),
    }));
    pick(`The input of ${reader.id} to wire`, inputs);
  }
}
