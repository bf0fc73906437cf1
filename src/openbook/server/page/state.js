// Hooks for shared values, for what is loaded from the server, and for what a click starts.

import { get } from "./api.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";

/** A value that outlives components. One that calls `use()` is drawn again whenever it is set. */
export function shared(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener({});
    },
    use() {
      const [, redraw] = useState();
      useLayoutEffect(() => {
        listeners.add(redraw);
        return () => listeners.delete(redraw);
      }, []);
      return value;
    },
  };
}

/** The caller, as /v1/me gives them. */
export const me = shared(null);

/** Counts changes to the documents, so that whatever shows them loads them again. */
export const libraryVersion = shared(0);
export const libraryChanged = () => libraryVersion.set(libraryVersion.get() + 1);

/** Loads again when `inputs` change. The last data stays meanwhile, so a list keeps its place. */
export function useLoad(load, inputs) {
  const [result, setResult] = useState({});
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (data) => isCurrent && setResult({ data }),
      (error) => isCurrent && setResult(({ data }) => ({ error, data: error.status === 404 ? undefined : data })),
    );
    return () => (isCurrent = false);
  }, [...inputs, attempt]);
  return { ...result, reload: () => setAttempt((count) => count + 1) };
}

/** Loads a route's list, whose items are under `name`, a page at a time. `more` is set while there are more. */
export function usePages(address, name, inputs = []) {
  const [pages, setPages] = useState(1);
  const loaded = useLoad(async () => {
    const data = await get(address(0));
    for (let page = 1; page < pages && data.next_offset; page++) {
      const next = await get(address(data.next_offset));
      Object.assign(data, next, { [name]: [...data[name], ...next[name]] });
    }
    return data;
  }, [address(0), pages, ...inputs]);
  return { ...loaded, more: loaded.data?.next_offset ? () => setPages(pages + 1) : null };
}

/** Runs an action unless it is running already, so a double click does it once. */
export function useAction(action) {
  const isRunning = useRef(false);
  const [state, setState] = useState({});
  async function run(...values) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await action(...values);
      setState({});
    } catch (error) {
      setState({ error });
    }
    isRunning.current = false;
  }
  return { ...state, run };
}

/** The value, once it has stopped changing. */
export function useSettled(value, milliseconds = 200) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

export function useEvent(name, listener) {
  useLayoutEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  });
}
