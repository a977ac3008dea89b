import { byId, element, formatNumber, iconButton, setText } from "./dom";
import type { Curve, Variable } from "./server";

function valueText({ shape, values }: Variable): string {
  if (values.length === 0) return "…";
  const hasMore = shape.reduce((size, extent) => size * extent, 1) > values.length;
  return values.map((value) => formatNumber(value, shape.length ? 3 : 6)).join(", ") + (hasMore ? ", …" : "");
}

const declaration = ({ name, shape }: Variable): string => (shape.length ? `${name}[${shape}]` : name);

/** The table of variables. */
export class Variables {
  private variables: Variable[] = [];
  private readonly table = byId("variables").querySelector("table")!;

  constructor(private readonly onPlot: (variable: Variable) => void) {}

  valueOf(name: string): string | undefined {
    const variable = this.variables.find((known) => known.name === name);
    return variable && valueText(variable);
  }

  /** Throws unless the name, such as `x` or `u[3]`, is one number of the last run, or one of each replica. */
  checkCurve(item: string): void {
    const [, name = item, list] = /^([\w$.]+)(?:\[(.*)\])?$/.exec(item) ?? [];
    const variable = this.variables.find((known) => known.name === name);
    if (!variable) throw new Error(`The last run had no variable '${name}'.`);
    const shape = variable.shape.slice(variable.isReplicated ? 1 : 0);
    const subscripts = list?.split(",") ?? [];
    const isOutside = (subscript: string, axis: number) => Number(subscript) < 1 || Number(subscript) > shape[axis];
    if (subscripts.length === shape.length && !subscripts.some(isOutside)) return;
    const range = `${name}[${shape.map(() => 1)}] to ${name}[${shape}]`;
    throw new Error(`'${item}' cannot be drawn: ${shape.length ? `choose from ${range}` : `${name} is no array`}.`);
  }

  show(variables: Variable[], curves: Curve[]): void {
    const isSame = `${variables.map(declaration)}` === `${this.variables.map(declaration)}`;
    this.variables = variables;
    if (!isSame) this.rebuild();
    variables.forEach((variable, place) => {
      const [, value, action] = this.table.rows[place].cells;
      if (setText(value, valueText(variable))) value.title = variable.values.join(", ");
      action.firstElementChild!.ariaPressed = `${curves.some(({ y, apart }) => y === variable.name && !apart)}`;
    });
  }

  private rebuild(): void {
    const rowFor = (variable: Variable) => {
      const plot = iconButton("curve", `Plot ${variable.name}`, () => this.onPlot(variable));
      return element(
        "tr",
        {},
        element("th", { scope: "row", title: declaration(variable) }, declaration(variable)),
        element("td"),
        element("td", {}, plot),
      );
    };
    this.table.replaceChildren(...this.variables.map(rowFor));
    const scalars = this.variables.filter(({ shape }) => shape.length === 0);
    byId("names").replaceChildren(...scalars.map(({ name }) => element("option", { value: name })));
  }
}
