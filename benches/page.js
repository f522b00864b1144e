// Times a page in Chromium, and prints milliseconds as JSON. `measure/page.rs` starts this.

import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(new URL("../tests/browser/", import.meta.url))("playwright-core");
const [executablePath, file] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });

// Runs in the page. Gives the time at which the view is complete, and a frame of it has been drawn.
await page.addInitScript(() => {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  globalThis.drawn = async () => {
    while (!document.querySelector("main:not([aria-busy]) > *")) await new Promise((resolve) => setTimeout(resolve));
    await frame();
    return performance.now();
  };
  globalThis.firstView = drawn();
});

const timeOf = async (route) => {
  await page.waitForTimeout(400);
  return page.evaluate(
    async (hash) => {
      const began = performance.now();
      history.pushState(null, "", hash);
      dispatchEvent(new Event("popstate"));
      return (await drawn()) - began;
    },
    `#${new URLSearchParams({ view: "source", ...route })}`,
  );
};

await page.goto(pathToFileURL(file).href);
const times = { first: [await page.evaluate(() => firstView)], test: [], line: [], elements: [] };
await timeOf({});
await page.locator(".test-tree .list").press("Enter");
await page.waitForSelector(".details h3:has-text('Statements')");
const name = new URLSearchParams(new URL(page.url()).hash.slice(1)).get("test");
for (let table = 100; table < 3000; table += 300) {
  times.test.push(await timeOf({ test: `${name} TestTable${String(table).padStart(5, "0")}/case_1` }));
}
// Nearly every test runs this file.
await timeOf({ file: "pkg0000/file0.go", line: 1 });
for (let line = 4; line < 160; line += 16) times.line.push(await timeOf({ file: "pkg0000/file0.go", line }));
times.elements.push(await page.locator("main *").count());
console.log(JSON.stringify(times));
await browser.close();
