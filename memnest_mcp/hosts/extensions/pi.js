import { hook } from "./hook.js";

const fields = (ctx) => ({
  session_id: ctx.sessionManager.getSessionId?.(),
  transcript_path: ctx.sessionManager.getSessionFile(),
  cwd: ctx.cwd,
});

export default function memnest(pi) {
  // pi takes a message only along with a prompt, so the start waits for the next one.
  let source = "startup";

  pi.on("session_start", (event) => {
    source = event.reason === "new" ? "startup" : "resume"; // `pi --continue` says "startup".
  });

  pi.on("session_compact", () => {
    source = "compact";
  });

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

  pi.on("session_shutdown", async (_, ctx) => {
    await hook("SessionEnd", fields(ctx));
  });
}
