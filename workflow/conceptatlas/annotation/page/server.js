// Asking the server, which may be slow or down.
import { currentState } from "../../explorer/site/elements.js";

const PATIENCE_MS = 5000;
export const RETRY_MS = 1000;
// Behind an SSH tunnel, the server's port is not the one in the address.
let serverPort = location.port;

/** A refusal has `isFinal`: sending the same again cannot help. */
export async function ask(name, parameters = {}, { body, patience = PATIENCE_MS } = {}) {
  const options = {
    method: body ? "POST" : "GET",
    headers: { "X-Key": currentState().key ?? "" },
    signal: AbortSignal.timeout(patience),
    body,
  };
  let reply, content;
  try {
    reply = await fetch(`api/${name}?${new URLSearchParams(parameters)}`, options);
    content = await reply.json();
    serverPort = reply.headers.get("X-Port") ?? serverPort;
  } catch {
    throw new Error(
      "The server does not answer. If it has stopped, start it in the project's folder. Waiting " +
        `answers reach it only on the same port: conceptatlas annotate --port ${serverPort}`,
    );
  }
  if (reply.ok) return content;
  throw Object.assign(new Error(content.error), { isFinal: [400, 413].includes(reply.status) });
}

/** Ask until there is a reply or a refusal, each time with more patience. */
export async function insist(name, parameters, { onproblem, isWanted = () => true } = {}) {
  for (let tries = 1; isWanted(); tries++) {
    try {
      return await ask(name, parameters, { patience: tries * PATIENCE_MS });
    } catch (error) {
      if (error.isFinal) throw error;
      if (isWanted()) onproblem?.(error);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  return null;
}
