// Every request leads somewhere.

import { readFileSync } from "node:fs";
import { DECAY, expect, Studio, test } from "./fixture";

const HEAT = readFileSync("../examples/heat-conduction.src", "utf8");

async function request(studio: Studio, y: string): Promise<void> {
  await studio.page.getByLabel("Variable to plot").fill(y);
  await studio.press("Plot");
}

test("says why a curve cannot be drawn", async ({ page, server }) => {
  // The `studio` fixture allows no error on the page.
  const studio = new Studio(page, server);
  await studio.open(HEAT.replace("DYNAMIC", "late = 1\nDYNAMIC"));
  await expect(studio.phase).toContainText("Ended");
  for (const item of ["u[999]", "u", "u[1,2]"]) {
    await request(studio, item);
    await expect(studio.toast).toHaveText(`'${item}' cannot be drawn: choose from u[1] to u[199].`);
  }
  await expect(studio.chips).toHaveCount(0);
  await request(studio, "late");
  await expect(studio.chips).toHaveText(["late against t: not drawn, as no run has it"]);
});

test("obeys help, list, go and run", async ({ studio }) => {
  await studio.open("a = 1\nSTOP\nb = 2*a\n");
  await expect(studio.phase).toContainText("Paused");
  for (const [line, answer] of [
    ["help", "Continues after a pause"],
    ["help LowPass", "y = LowPass(u, k, x0)"],
    ["help filter", "HighPass"],
    ["help random", "gauss"],
    ["list 3", "3  b = 2*a"],
    ["list = 4 | write 10*list + 2", "42"],
  ]) {
    await studio.enter(line);
    await expect(studio.output).toContainText(answer);
  }
  await studio.enter("go");
  await studio.expectValue("b", 2);
  await studio.enter("go");
  await expect(studio.output).toContainText("nothing to continue");
  await studio.enter("run");
  await expect(studio.phase).toContainText("Paused");
});

test("shows a fit's progress", async ({ studio }) => {
  await studio.open(
    "k = 1 | n = 0\nARRAY miss[2]\nfit miss over k\nmiss[1] = k^3 - 2 | n = n + 1\nwhile n > 3 | end while\nend\n",
  );
  await expect(studio.phase).toContainText(/Running fit: .*\d/);
});

test("leads into the tutorial and the manual", async ({ studio, page }) => {
  await studio.open(DECAY);
  await studio.press("Help");
  await studio.press(/^Tutorial/);
  const article = page.getByRole("article");
  await expect(article).toContainText("DYNAMIC");
  await article.locator('a[href^="language.md"]').first().click();
  await expect(page.locator("[aria-current=page]")).toContainText(/language/i);
  await studio.press("Search…");
  await page.getByLabel("Search", { exact: true }).fill("first-order filters");
  await page.keyboard.press("Enter");
  await expect(article.getByRole("heading", { name: "First-order filters" })).toBeInViewport();
});

test("finds examples by what is in them", async ({ studio, page }) => {
  await studio.open(DECAY);
  await studio.press("Examples");
  for (const [word, example] of Object.entries({ filter: /^diode-clipper/, random: /^noisy-servo/ })) {
    await page.getByLabel("Search", { exact: true }).fill(word);
    await expect(page.getByRole("option", { name: example })).toBeVisible();
  }
});

test("completes a word to those that are about it", async ({ studio, page }) => {
  await studio.open("a = 1\n");
  for (const [word, name] of Object.entries({ filter: "HighPass", random: "gauss" })) {
    await studio.editor.press("Control+a");
    await page.keyboard.insertText(`y = ${word}`);
    await page.keyboard.press("Control+Space");
    await page.locator(".cm-completionLabel").getByText(name, { exact: true }).click();
    await expect(studio.editor).toHaveText(`y = ${name}`);
  }
});

test("completes one's own name to itself", async ({ studio, page }) => {
  await studio.open("rate = 3\n");
  await studio.editor.press("Control+End");
  await page.keyboard.insertText("twice = 2*rate");
  await page.keyboard.press("Control+Space");
  await expect(page.getByRole("option", { name: /^RateBound/ }).first()).toBeVisible();
  await expect(page.locator(".cm-tooltip-autocomplete [aria-selected] .cm-completionLabel")).toHaveText("rate");
});

test("keeps every tab in sight", async ({ studio, page, server }) => {
  const names = [1, 2, 3, 4, 5, 6].map((number) => `a-rather-long-name-${number}.src`);
  for (const name of names) server.write(name, "a = 1\n");
  await studio.open(DECAY);
  for (const name of names) await studio.openFile(name);
  for (const tab of await page.getByRole("tab").all()) await expect(tab).toBeInViewport({ ratio: 0.95 });
});

test("gives the progress bar a pale track in the light theme", async ({ studio, page }) => {
  await studio.open("repeat | n = n + 1 | until 0\n");
  await expect(studio.phase).toContainText("Running, t");
  const picture = await page.locator("#progress").screenshot();
  const [red, green, blue] = await page.evaluate(
    async (bytes) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d")!;
      context.drawImage(image, 0, 0);
      return [...context.getImageData(image.width / 2, image.height / 2, 1, 1).data];
    },
    [...picture],
  );
  expect(Math.min(red, green, blue)).toBeGreaterThan(200);
});
