import {
  Background,
  type Connection,
  ConnectionLineType,
  Controls,
  type FinalConnectionState,
  ReactFlow,
} from "@xyflow/react";
import { type ReactElement, useEffect, useMemo } from "react";
import { byId } from "../dom";
import type { Actions } from "./actions";
import { useActions } from "./context";
import { FieldEditor } from "./field";
import { onKeyDown, onKeyUp } from "./keyboard";
import { Menu } from "./menu";
import { PART_TYPES } from "./part";
import { GRID, type Port } from "./protocol";
import type { PartNode, WireEdge } from "./scene";
import { useField } from "./store";
import { WIRE_TYPES } from "./wire";

type Click = Pick<MouseEvent, "clientX" | "clientY" | "shiftKey" | "ctrlKey" | "metaKey" | "preventDefault">;

/** Tab reaches only the parts that are drawn, but many slow a drag. */
const MOST_DRAWN_UNSEEN = 120;
const SNAP: [number, number] = [GRID, GRID];
const PAN_BUTTONS = [1, 2];
const EXTENDING_KEYS = ["Shift", "Control", "Meta"];

const portOf = (part: string, handle?: string | null): Port => ({ part, port: Number(handle) });

/** React Flow wants them to keep their identity. */
function handlersFor(actions: Actions) {
  const { board, scene } = actions;
  const openMenu = (event: Click, item?: PartNode | WireEdge) => {
    event.preventDefault();
    if (!item?.selected) scene.select(({ id }) => id === item?.id);
    scene.set({ menu: { x: event.clientX, y: event.clientY } });
  };
  return {
    onInit: (flow: Actions["flow"]) => {
      actions.flow = flow;
      actions.frame();
    },
    onNodesChange: scene.changeNodes,
    onEdgesChange: scene.changeEdges,
    onNodeDragStop: scene.commitMoves,
    onConnect: ({ source, sourceHandle, target, targetHandle }: Connection) =>
      board.perform({ kind: "connect", from: portOf(source, sourceHandle), to: portOf(target, targetHandle) }),
    // A wire from an input may end on another wire, as a branch of that.
    onConnectEnd: (event: MouseEvent | TouchEvent, { isValid, fromHandle }: FinalConnectionState) => {
      const { clientX: x, clientY: y } = "changedTouches" in event ? event.changedTouches[0] : event;
      const trunk = !isValid && fromHandle?.type === "target" && actions.wireAt({ x, y });
      if (trunk)
        void board.perform({
          kind: "connect",
          from: trunk.data!.wire.from,
          to: portOf(fromHandle.nodeId, fromHandle.id),
        });
    },
    onEdgeClick: ({ shiftKey, ctrlKey, metaKey }: Click, { data }: WireEdge) =>
      shiftKey || ctrlKey || metaKey || board.plot(data!.wire),
    onEdgeDoubleClick: (_: Click, { data }: WireEdge) => actions.rename(data!.wire.from),
    onNodeContextMenu: openMenu,
    onEdgeContextMenu: openMenu,
    onPaneContextMenu: (event: Click) => openMenu(event),
  };
}

export function Canvas(): ReactElement {
  const actions = useActions();
  const { board, scene } = actions;
  const drawing = useField(board, "drawing");
  const [nodes, edges] = [useField(scene, "nodes"), useField(scene, "edges")];
  const [editing, menu] = [useField(scene, "editing"), useField(scene, "menu")];
  const handlers = useMemo(() => handlersFor(actions), [actions]);
  const sheet = drawing?.trail.at(-1)?.sheet;

  useEffect(() => actions.frame(), [actions, sheet]);
  useEffect(() => {
    // The part that had the focus may be gone.
    requestAnimationFrame(() => document.activeElement === document.body && actions.focus());
  }, [actions, drawing]);
  useEffect(() => {
    // What is not editable gets no paste event of its own.
    const paste = ({ clipboardData }: ClipboardEvent) => {
      const focus = document.activeElement!;
      if (byId("canvas").contains(focus) && !focus.matches("input")) void actions.paste(clipboardData!.getData("text"));
    };
    document.addEventListener("paste", paste);
    return () => document.removeEventListener("paste", paste);
  }, [actions]);

  return (
    <div
      id="canvas"
      tabIndex={0}
      role="group"
      aria-label={`Diagram of ${sheet ?? "nothing"}`}
      onKeyDownCapture={(event) => onKeyDown(event, actions)}
      onKeyUp={(event) => onKeyUp(event, actions)}
      onPointerMove={({ clientX, clientY }) => (actions.pointer = { x: clientX, y: clientY })}
      onPointerLeave={() => (actions.pointer = null)}
    >
      <ReactFlow<PartNode, WireEdge>
        {...handlers}
        nodes={nodes}
        edges={edges}
        nodeTypes={PART_TYPES}
        edgeTypes={WIRE_TYPES}
        nodesDraggable={drawing?.isOwn}
        nodesConnectable={drawing?.lock === ""}
        connectionLineType={ConnectionLineType.Step}
        connectionRadius={14}
        onlyRenderVisibleElements={nodes.length > MOST_DRAWN_UNSEEN}
        snapToGrid
        snapGrid={SNAP}
        minZoom={0.05}
        maxZoom={3}
        selectionOnDrag={drawing?.isOwn}
        panOnDrag={drawing?.isOwn ? PAN_BUTTONS : true}
        selectionKeyCode={null}
        multiSelectionKeyCode={EXTENDING_KEYS}
        deleteKeyCode={null}
        zoomOnDoubleClick={false}
        elevateNodesOnSelect={false}
        elevateEdgesOnSelect={false}
      >
        <Background gap={2 * GRID} size={1.5} />
        <Controls showInteractive={false} orientation="horizontal" fitViewOptions={{ maxZoom: 1.25 }} />
        {editing && <FieldEditor key={`${editing.part.id} ${editing.field} ${editing.port}`} editing={editing} />}
      </ReactFlow>
      {menu && <Menu at={menu} />}
    </div>
  );
}
