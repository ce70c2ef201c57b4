// Added by `context-explorer connect pi`, and taken away by `context-explorer connect pi --remove`.
import { execFile } from "node:child_process";

const commands = COMMANDS;

export default function (pi) {
  const [command, ...args] = commands.mcp;
  pi.registerMcpServer?.("context-explorer", { command, args, exposure: "direct" });

  pi.on("session_compact", async (event, context) => {
    const content = await runHook(context.sessionManager.getSessionFile());
    if (!content) return;
    // At work, the agent needs this for its next step. At rest, it must not be woken by it.
    const last = context.sessionManager.getBranch().findLast((entry) => entry.type === "message");
    const atWork = event.willRetry || last?.message.role !== "assistant";
    const message = { customType: "context-explorer", content, display: false };
    pi.sendMessage(message, atWork ? {} : { triggerTurn: false });
  });
}

// Any failure resolves to nothing, so that pi goes on as if we were not here.
function runHook(transcript_path) {
  const [command, ...args] = commands.hook;
  return new Promise((resolve) => {
    const child = execFile(command, args, { timeout: 20000 }, (_error, stdout) => resolve(stdout));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ transcript_path }));
  })
    .then((stdout) => JSON.parse(stdout).hookSpecificOutput.additionalContext)
    .catch(() => "");
}
