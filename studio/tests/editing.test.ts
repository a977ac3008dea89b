import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { DECAY, expect, Studio, test } from "./fixture";

test("runs what is typed, marks an error, and saves the mended program", async ({ studio, page, server }) => {
  await studio.open(DECAY);
  await studio.expectValue("x", Math.exp(-2));
  await studio.typeAtTop("a = 3 +* 2\n");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("*");
  await expect(page.locator("#problem")).toContainText("Line 1");
  await expect(studio.plots).toHaveAccessibleName("x against t");

  await page.locator("#problem").click();
  await page.keyboard.press("Delete");
  await studio.expectValue("a", 5);
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await page.keyboard.press("Control+s");
  await expect.poll(() => server.read("model.src")).toBe(`a = 3 + 2\n${DECAY}`);
});

test("highlights, completes and explains", async ({ studio, page }) => {
  await studio.open(DECAY);
  await studio.editor.locator("span", { hasText: "drun" }).hover();
  await expect(page.locator(".help")).toContainText("Runs a segment");
  await studio.typeAtTop("q = sigm");
  await expect(page.getByRole("option", { name: /sigmoid/ }).first()).toBeVisible();
  await expect(async () => {
    await page.getByRole("option", { name: /^sigmoid/ }).click();
    await expect(studio.editor).toContainText("q = sigmoid");
  }).toPass();
  await page.keyboard.type("(0) | ");
  await studio.expectValue("q", 0.5);
});

test("keeps unsaved edits over a reload", async ({ studio, page, server }) => {
  await studio.open(DECAY);
  await studio.typeAtTop("a = 7\n");
  await studio.set("k", 2);
  await page.reload();
  await studio.expectValue("a", 7);
  await studio.expectValue("x", Math.exp(-4));
  expect(server.read("model.src")).toBe(DECAY);
});

test("follows a file on disk, but not over edits", async ({ studio, page, server }) => {
  await studio.open("a = 1\n");
  server.write("model.src", "a = 2\n");
  await studio.expectValue("a", 2);

  await studio.typeAtTop("b = 5\n");
  server.write("model.src", "a = 3\n");
  await page.keyboard.press("Control+s");
  await expect(page.getByText("This file is different on disk.")).toBeVisible();
  expect(server.read("model.src")).toBe("a = 3\n");
  await studio.press("Load it");
  await studio.expectValue("a", 3);
  await studio.editor.press("Control+z");
  await expect(studio.editor).toContainText("b = 5");

  server.write("model.src", "a = 4\n");
  await studio.press("Overwrite it");
  await expect.poll(() => server.read("model.src")).toContain("b = 5");
});

test("opens files and examples in tabs, and saves a new program", async ({ studio, page, server }) => {
  server.write("other.src", "c = 9\n");
  await studio.open(DECAY);
  await studio.press("Open");
  await page.getByRole("option", { name: "other.src" }).click();
  await studio.expectValue("c", 9);
  await studio.press("Examples");
  await page.getByLabel("Search").fill("oscillator");
  await page.getByRole("option", { name: /^oscillator/ }).click();
  await expect(studio.output).toContainText("x ends at");
  await page.getByRole("tab", { name: "model.src" }).click();
  await studio.expectValue("y", 2 * Math.exp(-2));

  await studio.press(/^New program/);
  await expect(page.getByRole("tab", { name: "untitled.src" })).toBeVisible();
  await studio.press("Save");
  await page.getByLabel("Save in the working folder as").fill("mine/spring");
  await studio.press("OK");
  await expect(page.getByRole("tab", { name: "mine/spring.src" })).toBeVisible();
  expect(server.read("mine/spring.src")).toContain("DYNAMIC");
});

test("says why it cannot save, and keeps the file", async ({ server, page }) => {
  // The `studio` fixture allows no error on the page.
  const studio = new Studio(page, server);
  await studio.open(DECAY);
  execFileSync("prlimit", ["--pid", `${server.process!.pid}`, "--fsize=0"]);
  await studio.typeAtTop("-- more\n");
  await studio.press("Save");
  await expect(page.getByText(/cannot write .* File too large/)).toBeVisible();
  expect(server.read("model.src")).toBe(DECAY);
});

test("opens an SBML model as a new program, with sliders", async ({ studio, page, server }) => {
  const xml = readFileSync("../tests/sbml/models/dosing.xml", "utf8");
  await studio.open(xml, "dosing.xml");
  await expect(studio.legend).toHaveText(["gut", "plasma"]);
  await studio.set("ka", 0);
  await studio.expectValue("gut", 200);
  await studio.editor.press("Control+s");
  await expect.poll(() => page.getByText("Saved dosing.src").count()).toBe(1);
  expect(server.read("dosing.xml")).toBe(xml);
});
