import { hook } from "../setup/hook.js";

const TOOLS = ["bash", "powershell", "edit", "write", "read"];

const fields = (ctx) => ({
  session_id: ctx.sessionManager.getSessionId?.(),
  transcript_path: ctx.sessionManager.getSessionFile(),
  cwd: ctx.cwd,
});

export default function memnest(pi) {
  // pi takes a message only along with a prompt, so a start waits for the next one. "resume"
  // briefs a session unless it has been briefed before.
  let source = "resume";
  pi.on("session_start", () => void (source = "resume"));
  pi.on("session_compact", () => void (source = "compact"));

  pi.on("before_agent_start", async (event, ctx) => {
    const start = source;
    source = null;
    const notes = [
      start && (await hook("SessionStart", { ...fields(ctx), source: start })),
      event.prompt && (await hook("UserPromptSubmit", { ...fields(ctx), prompt: event.prompt })),
    ];
    const content = notes.filter(Boolean).join("\n");
    if (content) return { message: { customType: "memnest", content, display: false } };
  });

  pi.on("tool_result", async ({ toolName, input, content, structuredContent }, ctx) => {
    if (!TOOLS.includes(toolName)) return;
    const output = toolName === "read" ? [] : content.map((block) => block.text);
    const call = { tool_name: toolName, tool_input: input, tool_response: output };
    const text = await hook("PostToolUse", { ...fields(ctx), ...call });
    if (text) return { content: [...content, { type: "text", text }], structuredContent };
  });

  pi.on("session_shutdown", async (_, ctx) => {
    await hook("SessionEnd", fields(ctx));
  });
}
