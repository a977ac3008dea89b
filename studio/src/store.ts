export interface Entry {
  key: string;
  /** The working folder that it belongs to. */
  folder: string;
}

type Shelf = "drafts" | "pins";

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** The browser's IndexedDB, which all windows on one port share. */
export class Store {
  private database: IDBDatabase | null = null;

  async open(): Promise<void> {
    const request = indexedDB.open("orrery", 2);
    request.onupgradeneeded = () => {
      for (const shelf of ["drafts", "pins"])
        request.result.createObjectStore(shelf, { keyPath: "key" }).createIndex("folder", "folder");
    };
    this.database = await resultOf(request);
  }

  async list<T extends Entry>(shelf: Shelf, folder: string): Promise<T[]> {
    return this.database
      ? resultOf(this.database.transaction(shelf).objectStore(shelf).index("folder").getAll(folder))
      : [];
  }

  /** Does all of it or nothing. It is handed over at once, so it may be the page's last deed. */
  change(shelf: Shelf, added: Entry[], removed: string[]): Promise<void> {
    return new Promise((resolve, reject) => {
      const transaction = this.database!.transaction(shelf, "readwrite");
      transaction.oncomplete = () => resolve();
      transaction.onabort = () => reject(transaction.error);
      for (const entry of added) transaction.objectStore(shelf).put(entry);
      for (const key of removed) transaction.objectStore(shelf).delete(key);
      transaction.commit();
    });
  }
}
