// Talking to the server. A failure is an Error with the server's own message and fields.

import { byId } from "./dom.js";

const UNREACHABLE = "VERA is not answering. Is it still running?";

let tokenGiven = null;

export const getJson = async (path, options) => (await request(path, options)).json();

export const getBlob = async (path, options) => (await request(path, options)).blob();

/** Post, call `on[name]` for each server-sent event, and return the result. */
export async function streamed(path, options, on) {
  const response = await request(path, { ...options, headers: { Accept: "text/event-stream" } });
  for await (const [name, data] of events(response, options.signal)) {
    if (name === "result") return data;
    if (name === "error") throw failure(data);
    on[name]?.(data);
  }
  throw new Error(UNREACHABLE);
}

async function request(path, options = {}) {
  const { json, body = json && JSON.stringify(json), method = body ? "POST" : "GET", signal } = options;
  const headers = { ...options.headers };
  if (json) headers["Content-Type"] = "application/json";
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(path, { method, body, headers, signal }).catch(lost(signal));
  if (response.ok) return response;
  if (response.status !== 401) throw failure(await response.json().catch(() => ({ detail: response.statusText })));
  await askForToken();
  return request(path, options);
}

async function* events(response, signal) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read().catch(lost(signal))).done; ) {
    const blocks = (rest + read.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/);
      yield [name, JSON.parse(data)];
    }
  }
}

const failure = (fields) => Object.assign(new Error(fields.detail), fields);

const lost = (signal) => (error) => {
  throw signal?.aborted ? error : new Error(UNREACHABLE);
};

function askForToken() {
  tokenGiven ??= new Promise((resolve) => {
    const dialog = byId("token-dialog");
    if (sessionStorage.token) dialog.querySelector("label").textContent = "That token is wrong. Try again";
    dialog.onclose = () => {
      if (byId("token").validity.valid) sessionStorage.token = byId("token").value;
      byId("token").value = "";
      tokenGiven = null;
      resolve();
    };
    dialog.showModal();
  });
  return tokenGiven;
}
