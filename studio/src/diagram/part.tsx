import { Handle, type NodeProps, NodeResizer, Position } from "@xyflow/react";
import { memo, type MouseEvent, type ReactElement } from "react";
import { fieldsOf } from "./actions";
import { useActions } from "./context";
import type { Caption } from "./protocol";
import type { PartNode } from "./scene";

const OPPOSITE: Record<string, string> = { "+": "-", "-": "+", "*": "/", "/": "*" };

/** The symbol that the server has drawn, with handles at its ports. */
function PartView({
  data: { part, problem },
  selected,
  isConnectable,
  width,
  height,
}: NodeProps<PartNode>): ReactElement {
  const actions = useActions();
  const { board, scene } = actions;
  const isFrame = part.kind === "frame";
  const [entry, exit] = part.isFlipped ? [Position.Right, Position.Left] : [Position.Left, Position.Right];

  const open = () => (part.block ? actions.open(part) : actions.edit(fieldsOf(part)[0] ?? null));
  const editCaption = (event: MouseEvent, { field, port, style }: Caption) => {
    const isWired = field === "input" && part.inputs[port].state === "wired";
    if (field === "" || isWired || (part.block && !board.state.drawing!.isOwn)) return;
    event.stopPropagation();
    if (style !== "sign") return actions.edit({ part, field, port: field === "setting" ? -1 : port });
    const text = [...part.setting].map((sign, i) => (i === port ? OPPOSITE[sign] : sign)).join("");
    void board.perform({ kind: "set", at: { part: part.id, port: -1 }, text });
  };

  return (
    <div onDoubleClick={open}>
      {isFrame && (
        <NodeResizer
          isVisible={selected && isConnectable}
          minWidth={80}
          minHeight={60}
          onResizeEnd={scene.commitMoves}
        />
      )}
      <svg className={`symbol ${part.kind}${problem && " faulty"}`} style={{ width, height }}>
        {isFrame ? (
          <>
            <rect className="body" width={width} height={height} rx={8} />
            <rect className="grip" width={width} height={24} />
          </>
        ) : (
          part.strokes.map(({ path, style }) => <path key={path} className={style} d={path} />)
        )}
        {part.captions.map((caption, i) => (
          <text
            key={i}
            className={caption.style}
            x={caption.at.x}
            y={caption.at.y + 4}
            textAnchor={caption.anchor}
            onDoubleClick={(event) => editCaption(event, caption)}
          >
            {caption.text}
          </text>
        ))}
        {part.inputs.map(
          ({ at, state }, port) =>
            (state === "open" || state === "spare") && (
              <circle key={port} className={state} cx={at.x} cy={at.y} r={4} />
            ),
        )}
        {part.outputs.map(({ at }, port) => (
          <circle key={port} className="outlet" cx={at.x} cy={at.y} r={2.5} />
        ))}
      </svg>
      {part.inputs.map(({ at, state, label }, port) => (
        <Handle
          key={port}
          id={`${port}`}
          type="target"
          position={entry}
          isConnectable={isConnectable}
          style={{ left: at.x, top: at.y }}
          title={state === "open" ? `${label} is open`.trim() : undefined}
        />
      ))}
      {part.outputs.map(({ at }, port) => (
        <Handle
          key={port}
          id={`${port}`}
          type="source"
          position={exit}
          isConnectable={isConnectable}
          style={{ left: at.x, top: at.y }}
        />
      ))}
      {problem && <p className="complaint">{problem}</p>}
    </div>
  );
}

export const PART_TYPES = { part: memo(PartView) };
