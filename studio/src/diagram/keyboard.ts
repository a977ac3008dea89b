// The canvas's keys. They act on the part or wire that has the focus, or else on the selection.

import type { KeyboardEvent } from "react";
import { keyOf } from "../keys";
import type { Actions } from "./actions";
import { GRID, type Point } from "./protocol";

const ARROWS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};
const SYNONYMS: Record<string, string> = {
  Backspace: "Delete",
  "Mod+Y": "Mod+Shift+Z",
  "/": "A",
  "=": "+",
  "Shift++": "+",
  "Shift+F10": "ContextMenu",
};
const PAN = 60;

/** Those that are no actions of the menu. */
export const OTHER_KEYS = [
  ["Go through the wires and parts", "Tab"],
  ["Select one more, or one less", "Space"],
  ["Move the selection, or else the view", "Arrows"],
  ["Zoom in, and out", "= -"],
  ["Paste", "Mod+V"],
  ["The menu", "Shift+F10"],
];

function responseTo(key: string, actions: Actions, item: HTMLElement | null): (() => unknown) | undefined {
  const { scene, flow, board } = actions;
  const arrow = ARROWS[key.replace("Shift+", "")];
  if (arrow && scene.parts.length > 0 && board.state.drawing!.isOwn) {
    const step = key.startsWith("Shift") ? 5 * GRID : GRID;
    return () => scene.nudge({ x: arrow.x * step, y: arrow.y * step });
  }
  const { x, y, zoom } = flow.getViewport();
  if (arrow) return () => flow.setViewport({ x: x - PAN * arrow.x, y: y - PAN * arrow.y, zoom });
  if (key === "+" || key === "-") return key === "+" ? flow.zoomIn : flow.zoomOut;
  if (key === "Escape") return () => (scene.select(() => false), actions.focus());
  if (key === "ContextMenu") {
    const { x, y, width, height } = (item ?? document.activeElement!).getBoundingClientRect();
    return () => scene.set({ menu: { x: x + width / 2, y: y + height / 2 } });
  }
  const offer = (wanted: string) => actions.list.find((action) => action.applies && action.key === wanted)?.act;
  return offer(key) ?? (key === "Enter" ? (offer("O") ?? offer("P")) : undefined);
}

export function onKeyDown(event: KeyboardEvent, actions: Actions): void {
  const target = event.target as HTMLElement;
  const key = SYNONYMS[keyOf(event)] ?? keyOf(event);
  if (target.closest("input, button, a") || !actions.board.state.drawing || /(Tab|Shift|Control|Alt|Meta)$/.test(key))
    return;
  const { scene } = actions;
  const item = target.closest<HTMLElement>(".react-flow__node, .react-flow__edge");
  const isItem = ({ id }: { id: string }) => id === item?.dataset.id;
  // After a click, Space is for panning.
  const toggles = key === " " && item?.matches(":focus-visible");
  if (item && key !== " " && !item.classList.contains("selected")) scene.select(isItem);
  const respond = toggles
    ? () => scene.select((other) => Boolean(other.selected) !== isItem(other))
    : responseTo(key, actions, item);
  if (!respond) return;
  event.preventDefault();
  event.stopPropagation();
  respond();
}

/** A key that is held down makes one move. */
export function onKeyUp({ key }: KeyboardEvent, actions: Actions): void {
  if (key in ARROWS) actions.scene.commitMoves();
}
