import { hook } from "../setup/hook.js";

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
    // OpenClaw keeps none of our text, so each turn gets its session's briefing again. It stays
    // the same until the session is reset or compacted, for the sake of the provider's cache.
    const briefings = new Map();
    const start = (ctx, source) => {
      const text = hook("SessionStart", { ...fields(ctx), source });
      briefings.set(ctx.sessionKey, { sessionId: ctx.sessionId, text });
    };

    api.on("before_prompt_build", async (event, ctx) => {
      const known = briefings.get(ctx.sessionKey);
      if (!known || known.sessionId !== ctx.sessionId) start(ctx, "startup");
      const briefing = await briefings.get(ctx.sessionKey).text;
      const typed = (ctx.trigger ?? "user") === "user"; // Not a heartbeat or a scheduled job.
      const prompt = event.currentUserMessage ?? event.prompt;
      const recalled = typed && (await hook("UserPromptSubmit", { ...fields(ctx), prompt }));
      if (!briefing && !recalled) return;
      return { appendSystemContext: briefing || undefined, prependContext: recalled || undefined };
    });

    api.on("after_compaction", (_, ctx) => start(ctx, "compact"));
  },
};
