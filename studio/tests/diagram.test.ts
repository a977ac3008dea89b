import { execFileSync } from "node:child_process";
import { ladder, test } from "./canvas";
import { expect, ORRERY } from "./fixture";

const LOOP = `BLOCK Lag(u; y)
  e = u - y -- what is left
  y = Integral(2*e, 0)
  end
BLOCK Loop(r; y)
  y = Lag(Lag(4*(r - y)))
  end
TMAX = 20 | drun
DYNAMIC
out = Loop(1)
dispt out
`;

const GAINS =
  "BLOCK M(u; y)\n  a = 2*u\n  y = 3*a\n  -- layout: u 0 10, a 150 0, y 350 0, out:y 500 10\n  end\nNN = 2 | drun\nDYNAMIC\nz = M(1)\n";

test("builds a PID loop round a second-order plant with the mouse alone", async ({ studio, canvas, page, server }) => {
  await server.start();
  await studio.visit();
  await studio.press(/^New diagram/);
  await expect(canvas.parts).toHaveCount(3);
  await canvas.add("Difference", await canvas.beside("r", 120, 0));
  await canvas.add("PIDContinuous", await canvas.beside("r", 290, 60));
  await canvas.add("TransferFunction", await canvas.beside("r", 480, 40));
  await expect(canvas.openPorts).toHaveCount(4);
  await canvas.connect(canvas.output("r"), canvas.input("sum1", 0));
  await canvas.connect(canvas.output("sum1"), canvas.input("pid1"));
  await canvas.connect(canvas.input("transfer1"), canvas.output("pid1"));
  await canvas.connect(canvas.output("transfer1"), canvas.input("out:out"));
  // A branch starts on a wire, or ends on one.
  await canvas.connect(await canvas.pointOn(canvas.wire("out:out"), 50), canvas.input("sum1", 1));
  await canvas.connect(canvas.input("scope:1", 1), await canvas.pointOn(canvas.wire("out:out"), 50));
  await expect(canvas.openPorts).toHaveCount(0);
  await expect(studio.legend).toHaveText(["out.r", "out.transfer1"]);
  await studio.press("Save");
  await studio.press("OK");
  await expect(studio.toast).toContainText("Saved");

  execFileSync(ORRERY, ["run", "untitled-2.src", "--csv", "out.csv", "--record", "out"], { cwd: server.folder });
  const rows = server.read("out.csv").trim().split("\n").slice(1);
  expect(rows).toHaveLength(1001);
  // y'' + y' + y = 2 e + integral of e + 0.5 e' through a lag of rate 100, by the midpoint rule from the step on.
  const rates = ([y, v, sum, lagged]: number[]) => {
    const [e, slope] = [1 - y, 100 * (1 - y - lagged)];
    return [v, 2 * e + sum + 0.5 * slope - v - y, e, slope];
  };
  let state = [0, 0, 0, 0];
  const advanced = (by: number[], h: number) => state.map((x, i) => x + h * by[i]);
  for (const [t, y] of rows.map((row) => row.split(",").map(Number))) {
    for (let i = 0; t > 1.01 && i < 200; i++) state = advanced(rates(advanced(rates(state), 5e-5)), 1e-4);
    expect(Math.abs(y - state[0]), `at t = ${t}`).toBeLessThan(2e-5);
  }
  expect(state[0]).toBeCloseTo(1, 2);
  await page.reload();
  await expect(canvas.parts).toHaveCount(6);
});

test("opening and looking change no byte, and a parameter changes only its own", async ({
  studio,
  canvas,
  page,
  server,
}) => {
  const file = (start: string) =>
    Buffer.from(`\xef\xbb\xbf-- \xe4\r\n${LOOP.replace("e, 0", `e,\t${start}`).replaceAll("\n", "\r\n")}`, "latin1");
  await studio.open(file("0"));
  await canvas.show();
  await canvas.doubleClick(canvas.part("y").getByText("Lag"));
  await expect(canvas.part("e")).toBeVisible();
  await canvas.click(await canvas.pointOn(canvas.wire("y")));
  await expect(studio.legend).toHaveCount(2);
  await expect(page.locator(".unsaved")).toHaveCount(0);
  await canvas.doubleClick(canvas.part("y").getByText("ic = 0"));
  await page.getByLabel("ic", { exact: true }).fill("0.25");
  await page.keyboard.press("Enter");
  await expect(canvas.part("y")).toContainText("ic = 0.25");
  await studio.press("Save");
  await expect(studio.toast).toContainText("Saved");
  expect(server.readBytes("model.src")).toEqual(file("0.25"));
});

test("text and picture follow each other, with one history", async ({ studio, canvas, page }) => {
  await studio.open(GAINS);
  await expect(canvas.parts).toHaveCount(4);
  await studio.editor.getByText("y = 3*a").click();
  await page.keyboard.press("End");
  await page.keyboard.type(" + 1");
  await expect(canvas.parts).toHaveCount(5);
  await canvas.choose(canvas.part("a"), "Delete");
  await canvas.expectText("y = 3*? + 1");
  await studio.editor.press("Control+z");
  await expect(canvas.part("a")).toBeVisible();
  await canvas.area.press("Control+z");
  await expect.poll(() => canvas.text()).toBe(GAINS);
  await canvas.area.press("Control+Shift+Z");
  await expect(canvas.parts).toHaveCount(5);
});

test("plots any wire of an instance, shows its value as it runs, and opens a loop there", async ({
  studio,
  canvas,
  page,
}) => {
  await studio.open(LOOP);
  await canvas.show("Diagram");
  // With both lags 2/(s + 2), the loop gain has its size 1 at s = j*sqrt(12), where its phase is -120 degrees.
  await canvas.choose(await canvas.pointOn(canvas.wire("y$1")), "Bode plot");
  await studio.expectValue("PHASEMARGIN", 60);
  await canvas.doubleClick(canvas.part("y$1").getByText("Lag"));
  await expect(page.getByLabel("Callers")).toHaveText("DYNAMICLoopLag");
  await canvas.click(await canvas.pointOn(canvas.wire("e", 0)));
  await expect(studio.legend.filter({ hasText: "out.y$1.u" })).toBeVisible();
  const value = page.getByLabel("Value on u");
  await expect(value).toHaveText("0.8");
  await page.getByLabel("Speed").selectOption("0.01");
  await studio.press("Run");
  await expect(value).toHaveText(/^3\.9\d+$/);
  const early = await value.textContent();
  await expect(value).not.toHaveText(early!);
  // Moving a part leaves the run alone.
  await canvas.changing(async () => canvas.drag(canvas.part("e"), await canvas.beside("e", 0, -60)));
  await expect(value).toHaveText(/^3\.\d+$/);
  await expect(studio.staleness).toBeHidden();
});

test("does not plot a value that a later line overwrites", async ({ studio, canvas }) => {
  await studio.open("TMAX = 1 | drun\nDYNAMIC\na = 2*x\nb = a + 1\na = 10*x\nc = a + 1\nd/dt x = 1\ndispt b\n");
  await canvas.show();
  await canvas.click(await canvas.pointOn(canvas.wire("b")));
  await expect(studio.toast).toContainText("A later line assigns a again");
  await canvas.click(await canvas.pointOn(canvas.wire("c")));
  await expect(studio.legend).toHaveText(["b", "a"]);
  await studio.expectValue("a", 10);
});

test("plots the elements of an array, deep in the library, for each replica too", async ({ studio, canvas, page }) => {
  const block = "BLOCK M(u; y)\n  y = TransferFunction(u, 1, den)\n  end\nARRAY den[3] | data 1, 2, 1 | read den\n";
  await studio.open(`${block}k = 1 | TMAX = 1 | ERMAX = 1e-10\ndrun\nDYNAMIC\nz = M(k)\ndispt z\n`);
  await canvas.show();
  await canvas.doubleClick(canvas.part("y").getByText("TransferFunction"));
  await canvas.click(await canvas.pointOn(canvas.wire("y", 1)));
  await expect(studio.legend).toHaveText(["z", "z.y.y$1[1]", "z.y.y$1[2]"]);
  // The first state is the output, 1 - (1 + t) exp(-t).
  await studio.expectValue("z.y.y$1[1]", 1 - 2 / Math.E);
  await studio.editor.getByText("drun").click();
  await page.keyboard.press("Home");
  await page.keyboard.insertText("REPLICATE 4 | k = replica | end\n");
  await expect(studio.legend.filter({ hasText: "mean(z.y.y$1[2])" })).toBeVisible();
});

test("marks open ports, errors and algebraic loops, and saves a half-wired diagram", async ({
  studio,
  canvas,
  page,
  server,
}) => {
  await studio.open(GAINS);
  await canvas.add("Delay", await canvas.beside("a", 0, 110));
  await canvas.add("Integral", await canvas.beside("y", 0, 110));
  await expect(canvas.openPorts).toHaveCount(2);
  await studio.press("Save");
  await expect.poll(() => server.read("model.src")).toContain("delay1 = Delay(?, 0)");
  await canvas.add("Gain", await canvas.pointOn(canvas.wire("y")));
  await canvas.expectText("y = 3*gain1");
  await canvas.connect(canvas.output("x1"), canvas.input("delay1"));
  await expect(canvas.part("delay1")).toContainText("cannot be in the continuous part");
  await canvas.add("Every", await canvas.beside("delay1", 0, 20));
  await canvas.expectText("  every 0.1\n    delay1 = Delay(x1, 0)\n    end");
  await expect(page.locator(".faulty")).toHaveCount(0);
  await canvas.connect(canvas.output("y"), canvas.input("a"));
  await expect(page.locator(".wire.loop")).toHaveCount(3);
  await studio.editor.getByText("y = 3*gain1").click();
  await page.keyboard.press("End");
  await page.keyboard.type(" +");
  await expect(canvas.part("y")).toContainText("expected a number");
});

test("a frame takes its parts along, and holds those that lie in it", async ({ studio, canvas }) => {
  await studio.open(GAINS);
  await canvas.show("Diagram");
  await canvas.add("Every", await canvas.beside("a", 0, 0));
  await canvas.show();
  await canvas.expectText("  y = 3*a\n  every 0.1\n    a = 2*u\n    end\n");
  const title = canvas.part("frame:1").getByText("every");
  const { x, y } = await canvas.centreOf(title);
  await canvas.changing(() => canvas.drag(title, { x, y: y + 45 }));
  await canvas.expectText("    a = 2*u\n");
  expect(await canvas.text()).toMatch(/ a 150 [45]0/);
  const corner = canvas.part("frame:1").locator(".handle.top.right");
  await canvas.changing(async () => canvas.drag(corner, await canvas.beside("y", 50, -60)));
  await canvas.expectText("    a = 2*u\n    y = 3*a\n    end\n");
  await canvas.changing(async () => canvas.drag(canvas.part("a"), await canvas.beside("u", 0, -70)));
  await canvas.expectText("    y = 3*a\n    end\n  a = 2*u\n");
});

test("selects, copies, groups and renames", async ({ studio, canvas, page }) => {
  await studio.open(GAINS);
  await canvas.drag(await canvas.beside("a", -45, -45), await canvas.beside("y", 45, 45));
  await canvas.changing(() => page.keyboard.press("Control+c"));
  const { x, y } = await canvas.beside("a", 0, 80);
  await page.mouse.move(x, y);
  await page.keyboard.press("Control+v");
  await canvas.expectText("  a1 = 2*?\n  y1 = 3*a1\n");
  await page.keyboard.press("Delete");
  await expect(canvas.parts).toHaveCount(4);
  await canvas.click(await canvas.pointOn(canvas.wire("y")));
  await page.keyboard.press("F2");
  await page.keyboard.type("twice\n");
  await expect(studio.chips).toHaveText(["z.twice"]);
  await canvas.click(canvas.part("twice"));
  await canvas.part("y").click({ modifiers: ["Shift"] });
  await canvas.choose(canvas.part("y"), "Group");
  await studio.press("OK");
  await canvas.expectText("BLOCK Subsystem1(u; y)\n  twice = 2*u\n  y = 3*twice\n");
  await expect(canvas.parts).toHaveCount(3);
  await studio.expectValue("z", 6);
});

test("works from the keyboard", async ({ studio, canvas, page }) => {
  const keys = async (...all: string[]) => {
    for (const key of all) await (key.startsWith("'") ? page.keyboard.type(key.slice(1)) : page.keyboard.press(key));
  };
  await studio.open(GAINS);
  await expect(canvas.parts).toHaveCount(4);
  await keys("Alt+v");
  await expect(canvas.area).toBeFocused();
  await canvas.changing(() => keys("a", "'satur", "Enter"));
  await canvas.changing(() => keys("w", "Enter", "'gain y", "Enter"));
  await canvas.changing(() => keys("Enter", "'0", "Tab", "'4", "Enter"));
  await canvas.expectText("saturation1 = clamp(y, 0, 4)");
  await canvas.part("saturation1").focus();
  await keys("Tab");
  await expect(canvas.part("out:y")).toBeFocused();
  await canvas.changing(() => keys("Shift+ArrowRight"));
  await canvas.expectText("out:y 550 10");
  await canvas.changing(() => keys("Shift+F10", "ArrowDown", "Enter", "'satur", "Enter"));
  await studio.expectValue("z", 4);
});

test("exports its layout as SVG and in a report, with the user's text as text", async ({ studio, canvas, page }) => {
  await studio.open(GAINS.replace("2*u", "u<b").replace("NN", "b = 1 | NN"));
  await expect(canvas.part("a")).toHaveText("u<ba");
  await canvas.changing(async () => canvas.drag(canvas.part("y"), await canvas.beside("y", 0, 100)));
  const [, place] = /, y (\d+ [1-9]\d+)/.exec(await canvas.text())!;
  const svg = `${await studio.download(() => studio.press("SVG"))}`;
  expect(svg).toContain(`translate(${place})`);
  expect(svg).toContain(">u&lt;b<");
  const report = `${await studio.download(() => studio.export("Report"))}`;
  expect(report).toContain(`translate(${place})`);
  await page.goto("about:blank");
  await page.setContent(report);
  expect(
    await page.getByAltText("Block diagram").evaluate((image: HTMLImageElement) => image.naturalWidth),
  ).toBeGreaterThan(500);
});

test("follows the cursor and the tab, with Live off too", async ({ studio, canvas, page, server }) => {
  server.write("other.src", GAINS);
  await studio.open(LOOP);
  await page.getByLabel("Live").uncheck();
  await canvas.show();
  await studio.editor.getByText("what is left").click();
  await expect(canvas.area).toHaveAccessibleName("Diagram of Lag");
  await studio.editor.getByText("dispt").click();
  await expect(canvas.area).toHaveAccessibleName("Diagram of DYNAMIC");
  await studio.openFile("other.src");
  await expect(canvas.area).toHaveAccessibleName("Diagram of M");
  await studio.switchTo("model.src");
  await expect(canvas.area).toHaveAccessibleName("Diagram of DYNAMIC");
});

test("among 300 parts, a drag redraws only the part and its wires", async ({ studio, canvas, page }) => {
  await studio.open(ladder(100));
  await canvas.show("Diagram");
  const { x, y } = await canvas.centreOf(canvas.part("x1"));
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x, y + 20);
  const touched = await page.evaluateHandle(() => {
    const ids = new Set<string | undefined>();
    const note = ({ target }: MutationRecord) =>
      ids.add((target as Element).closest<HTMLElement>("[data-id]")?.dataset.id);
    const viewport = document.querySelector(".react-flow__viewport")!;
    new MutationObserver((records) => records.forEach(note)).observe(viewport, {
      subtree: true,
      attributes: true,
      childList: true,
    });
    return ids;
  });
  await page.mouse.move(x + 40, y + 80, { steps: 10 });
  expect(await touched.evaluate((ids) => [...ids].sort())).toEqual(["out:x1 0", "x1", "x1 0", "x1$2 1", "x2$2 0"]);
  await canvas.changing(() => page.mouse.up());
  await canvas.area.press("0");
  await expect(canvas.parts).toHaveCount(302);
});
