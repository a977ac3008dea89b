import {
  applyEdgeChanges,
  applyNodeChanges,
  type Edge,
  type EdgeChange,
  type Node,
  type NodeChange,
} from "@xyflow/react";
import type { Board } from "./board";
import { type Caption, type Drawing, keyOf, type Part, type Place, type Point, type Wire } from "./protocol";
import { Store } from "./store";

export type PartNode = Node<{ part: Part; problem: string }, "part">;
/** The value is there if the signal is plotted. */
export type WireEdge = Edge<{ wire: Wire; isInLoop: boolean; value?: string }, "wire">;

/** Something of a part that can be typed in place. */
export interface Field extends Pick<Caption, "field" | "port"> {
  part: Part;
}

interface State {
  nodes: PartNode[];
  edges: WireEdge[];
  editing: Field | null;
  /** Where the menu is open, on the screen. */
  menu: Point | null;
}

export function describe({ kind, title, id }: Part): string {
  return ["input", "output", "frame"].includes(kind) ? `${kind} ${title}` : `${kind === "block" ? title : kind} ${id}`;
}

/** What is unchanged keeps its identity, so that React Flow leaves it alone. */
function reconciled<Item extends PartNode | WireEdge>(old: Item[], fresh: Item[]): Item[] {
  const known = new Map(old.map((item) => [item.id, item]));
  const isSame = (a: unknown, b: unknown) => a === b || JSON.stringify(a) === JSON.stringify(b);
  const items = fresh.map((item) => {
    const before = known.get(item.id);
    if (!before) return item;
    const isKept = Object.entries(item.data!).every(([key, value]) => isSame(value, Reflect.get(before.data!, key)));
    const isInPlace = ["position", "width", "height"].every((key) =>
      isSame(Reflect.get(item, key), Reflect.get(before, key)),
    );
    return (isKept && isInPlace) || Reflect.get(before, "dragging") ? before : { ...item, selected: before.selected };
  });
  return items.length === old.length && items.every((item, i) => item === old[i]) ? old : items;
}

/** The board's drawing as React Flow's nodes and edges, with what the user is in the middle of. */
export class Scene extends Store<State> {
  private seen: Board["state"];

  constructor(private readonly board: Board) {
    super({ nodes: [], edges: [], editing: null, menu: null });
    this.seen = board.state;
    board.subscribe(() => this.follow());
  }

  get parts(): Part[] {
    return this.state.nodes.filter(({ selected }) => selected).map(({ data }) => data.part);
  }

  /** Those that are selected for their own sake, and not along with a part. */
  get wires(): Wire[] {
    const ids = new Set(this.parts.map(({ id }) => id));
    const own = this.state.edges.filter(
      ({ selected, source, target }) => selected && !ids.has(source) && !ids.has(target),
    );
    return own.map(({ data }) => data!.wire);
  }

  select(isChosen: (item: PartNode | WireEdge) => boolean): void {
    const chosen = <Item extends PartNode | WireEdge>(item: Item): Item =>
      Boolean(item.selected) === isChosen(item) ? item : { ...item, selected: isChosen(item) };
    this.set({ nodes: this.state.nodes.map(chosen), edges: this.state.edges.map(chosen) });
  }

  /** A frame that is moved takes its parts along. */
  readonly changeNodes = (changes: NodeChange<PartNode>[]): void => {
    const { nodes } = this.state;
    const touched = new Set(
      changes.flatMap((change) => (change.type === "select" || change.type === "add" ? [] : change.id)),
    );
    const isResized = changes.some(({ type }) => type === "dimensions");
    const followers = changes.flatMap((change): NodeChange<PartNode>[] => {
      if (change.type !== "position" || !change.position || isResized || !change.id.startsWith("frame:")) return [];
      const { position: from } = nodes.find(({ id }) => id === change.id)!;
      const { x, y } = change.position;
      return nodes
        .filter(({ id, data }) => data.part.frame === change.id && !touched.has(id))
        .map(({ id, position }) => ({
          ...change,
          id,
          position: { x: position.x + x - from.x, y: position.y + y - from.y },
        }));
    });
    this.set({ nodes: applyNodeChanges([...changes, ...followers], nodes) });
  };

  readonly changeEdges = (changes: EdgeChange<WireEdge>[]): void => {
    this.set({ edges: applyEdgeChanges(changes, this.state.edges) });
  };

  nudge(by: Point): void {
    const chosen = this.state.nodes.filter(({ selected }) => selected);
    this.changeNodes(
      chosen.map(({ id, position: { x, y } }) => ({ type: "position", id, position: { x: x + by.x, y: y + by.y } })),
    );
  }

  /** Writes down where the parts have been moved to. */
  readonly commitMoves = (): void => {
    const moves = this.state.nodes.flatMap(({ id, position, width, height, data: { part } }): [string, Place][] => {
      const box = { ...position, width: width!, height: height! };
      const isMoved = Object.entries(box).some(([key, value]) => value !== Reflect.get(part.box, key));
      return isMoved ? [[id, { box, isFlipped: part.isFlipped }]] : [];
    });
    if (moves.length > 0) void this.board.perform({ kind: "move", places: Object.fromEntries(moves) });
  };

  private follow(): void {
    const [before, now] = [this.seen, (this.seen = { ...this.board.state })];
    const { drawing } = now;
    if (!drawing) return this.set({ nodes: [], edges: [], editing: null, menu: null });
    const isRedrawn = drawing !== before.drawing;
    const isNewSheet = drawing.trail.at(-1)?.sheet !== before.drawing?.trail.at(-1)?.sheet;
    const old = isNewSheet ? { nodes: [], edges: [] } : this.state;
    const needsNodes = isRedrawn || JSON.stringify(now.problem) !== JSON.stringify(before.problem);
    this.set({
      nodes: needsNodes ? reconciled(old.nodes, this.nodesOf(drawing)) : old.nodes,
      edges: reconciled(old.edges, this.edgesOf(drawing)),
      editing: isNewSheet ? null : this.state.editing,
    });
    if (now.selection !== before.selection) this.select(({ id }) => now.selection.includes(id));
  }

  private nodesOf({ parts }: Drawing): PartNode[] {
    const { problem } = this.board.state;
    return parts.map((part) => ({
      id: part.id,
      type: "part",
      position: { x: part.box.x, y: part.box.y },
      width: part.box.width,
      height: part.box.height,
      zIndex: part.kind === "frame" ? -1 : 1,
      className: part.kind,
      ariaLabel: describe(part),
      data: { part, problem: part.problem || (problem?.part === part.id ? problem.message : "") },
    }));
  }

  private edgesOf({ wires }: Drawing): WireEdge[] {
    const { checks, values } = this.board.state;
    const loops = new Set(checks.loops.map(keyOf));
    return wires.map((wire) => {
      const variable = this.board.variableOf(wire.signal);
      return {
        id: keyOf(wire.to),
        type: "wire",
        source: wire.from.part,
        sourceHandle: `${wire.from.port}`,
        target: wire.to.part,
        targetHandle: `${wire.to.port}`,
        ariaLabel: `wire ${wire.signal} to ${wire.to.part}`,
        data: {
          wire,
          isInLoop: loops.has(keyOf(wire.to)),
          value: !wire.isOverwritten && Object.hasOwn(values, variable) ? values[variable] : undefined,
        },
      };
    });
  }
}
