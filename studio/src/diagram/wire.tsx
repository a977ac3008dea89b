import { EdgeLabelRenderer, type EdgeProps, getSmoothStepPath, Position } from "@xyflow/react";
import { memo, type MouseEvent, type ReactElement } from "react";
import type { Point, Wire } from "./protocol";
import type { WireEdge } from "./scene";

/** In pixels: less is rounding, or a shaky hand. */
const SLACK = 4;

const isNear = (a: Point, b: Point): boolean => Math.hypot(a.x - b.x, a.y - b.y) < SLACK;

/** React Flow gives the outer edge of a handle, which is 12 pixels wide. */
const portAt = (edge: number, side: Position): number => edge + (side === Position.Left ? 6 : -6);

/** A drag from a wire branches it. React Flow starts connections only at handles, so it is passed to the source's. */
function branchOnDrag(press: MouseEvent, { from }: Wire): void {
  if (press.button !== 0) return;
  const watch = new AbortController();
  const { signal } = watch;
  const follow = ({ clientX, clientY }: globalThis.MouseEvent) => {
    if (isNear({ x: clientX, y: clientY }, { x: press.clientX, y: press.clientY })) return;
    watch.abort();
    const handle = document.querySelector(
      `.source[data-nodeid="${CSS.escape(from.part)}"][data-handleid="${from.port}"]`,
    );
    handle?.dispatchEvent(new globalThis.MouseEvent("mousedown", { bubbles: true, clientX, clientY }));
  };
  addEventListener("mousemove", follow, { signal });
  addEventListener("mouseup", () => watch.abort(), { signal });
}

/** The server's route holds while both ends move alike. Otherwise a plain one serves until the drag is over. */
function WireView(props: EdgeProps<WireEdge>): ReactElement {
  const { wire, isInLoop, value } = props.data!;
  const [start, end] = [wire.route[0], wire.route.at(-1)!];
  const [sourceX, targetX] = [portAt(props.sourceX, props.sourcePosition), portAt(props.targetX, props.targetPosition)];
  const shift = { x: sourceX - start.x, y: props.sourceY - start.y };
  const holds = isNear(shift, { x: targetX - end.x, y: props.targetY - end.y });
  const line = holds ? wire.line : getSmoothStepPath({ ...props, sourceX, targetX, borderRadius: 0, offset: 10 })[0];
  const isShifted = holds && !isNear(shift, { x: 0, y: 0 });
  return (
    <g
      className={`wire${isInLoop ? " loop" : ""}${value === undefined ? "" : " plotted"}`}
      transform={isShifted ? `translate(${shift.x} ${shift.y})` : undefined}
      onMouseDown={(event) => branchOnDrag(event, wire)}
    >
      <path className="reach" d={line} />
      <path className="line" d={line} />
      {holds && <path className="tip" d={wire.tips} />}
      {value && (
        <EdgeLabelRenderer>
          <output
            aria-label={`Value on ${wire.signal}`}
            role="note"
            className={props.sourcePosition}
            style={{ left: sourceX, top: props.sourceY }}
          >
            {value}
          </output>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}

export const WIRE_TYPES = { wire: memo(WireView) };
