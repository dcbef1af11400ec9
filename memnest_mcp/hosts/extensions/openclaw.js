import { hook } from "./hook.js";

// The hook command answers only for sessions on the owner's allow-list.
const fields = (ctx) => ({
  session_id: ctx.sessionId,
  session_key: ctx.sessionKey,
  cwd: ctx.workspaceDir,
});

export default {
  id: "memnest",
  name: "memnest",
  register(api) {
    api.on("before_prompt_build", async (event, ctx) => {
      if (ctx.trigger && ctx.trigger !== "user") return; // A heartbeat or a scheduled job.
      const prompt = event.currentUserMessage ?? event.prompt;
      // The gateway outlives its sessions, so the store knows which of them has been briefed.
      const notes = [
        await hook("SessionStart", { ...fields(ctx), source: "resume" }),
        await hook("UserPromptSubmit", { ...fields(ctx), prompt }),
      ];
      const prependContext = notes.filter(Boolean).join("\n");
      if (prependContext) return { prependContext };
    });

    api.on("after_compaction", async (_, ctx) => {
      await hook("PostCompact", fields(ctx));
    });
  },
};
