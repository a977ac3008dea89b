import { marked } from "marked";
import { byId, element } from "./dom";
import { pick } from "./picker";
import { server } from "./server";

const FIRST_PAGES = ["tutorial.md", "studio.md", "diagrams.md", "language.md", "library.md"];

const titleOf = (text: string): string => /^#+ (.*)/.exec(text)?.[1].replaceAll("`", "") ?? "";

/** As the links between the pages spell it. */
const anchorOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\d _-]/gu, "")
    .replaceAll(" ", "-");

/** The pages of docs/, which are built into the server. No text of a user's becomes markup here. */
export class Manual {
  private readonly dialog = byId<HTMLDialogElement>("reader");
  private readonly article = this.dialog.querySelector("article")!;
  private files: Record<string, string> = {};

  constructor(
    private readonly examples: Record<string, string>,
    private readonly openExample: (name: string) => Promise<void>,
  ) {}

  async show(page: string, anchor = ""): Promise<void> {
    const pages = (await this.pages()).filter((name) => !name.includes("/"));
    const entryFor = (name: string) =>
      element(
        "button",
        { ariaCurrent: name === page ? "page" : null, onclick: () => this.show(name) },
        titleOf(this.files[name]),
      );
    const search = element("button", { onclick: () => this.search() }, "Search…");
    this.dialog.querySelector("nav")!.replaceChildren(search, ...pages.map(entryFor));
    this.article.replaceChildren(this.render(page));
    if (!this.dialog.open) this.dialog.showModal();
    const headings = [...this.article.querySelectorAll("h1, h2, h3, h4")];
    (headings.find(({ textContent }) => anchorOf(textContent) === anchor) ?? headings[0]).scrollIntoView();
  }

  async search(): Promise<void> {
    const choices = (await this.pages()).flatMap((page) =>
      this.files[page].split(/^(?=##+ )/m).map((content) => ({
        name: titleOf(content),
        description: titleOf(this.files[page]),
        content,
        take: () => this.show(page, anchorOf(titleOf(content))),
      })),
    );
    pick("Search the manual", choices);
  }

  private async pages(): Promise<string[]> {
    if (Object.keys(this.files).length === 0) this.files = await server.manual();
    return [...new Set([...FIRST_PAGES, ...Object.keys(this.files).filter((name) => name.endsWith(".md"))])];
  }

  private render(page: string): DocumentFragment {
    // A template loads no images.
    const { content } = element("template", { innerHTML: marked.parse(this.files[page], { async: false }) });
    const resolve = (address: string) => new URL(address, `file:///docs/${page}`);
    for (const image of content.querySelectorAll("img")) {
      const drawing = this.files[resolve(image.getAttribute("src")!).pathname.replace("/docs/", "")];
      if (drawing) image.src = `data:image/svg+xml,${encodeURIComponent(drawing)}`;
      else image.remove();
    }
    for (const link of content.querySelectorAll("a")) this.connect(link, resolve(link.getAttribute("href")!));
    return content;
  }

  private connect(link: HTMLAnchorElement, { protocol, pathname, hash }: URL): void {
    const [page, example] = ["/docs/", "/examples/"].map((folder) => pathname.replace(folder, ""));
    const follow = (go: () => Promise<void>) =>
      (link.onclick = (event) => {
        event.preventDefault();
        void go();
      });
    if (protocol !== "file:") {
      Object.assign(link, { target: "_blank", rel: "noreferrer" });
    } else if (page.endsWith(".md") && page in this.files) {
      follow(() => this.show(page, decodeURIComponent(hash.slice(1))));
    } else if (example.endsWith(".src") && example in this.examples) {
      follow(() => {
        this.dialog.close();
        return this.openExample(example);
      });
    } else {
      link.replaceWith(...link.childNodes);
    }
  }
}
