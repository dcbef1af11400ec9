"""The tokens that prompts and tool calls together may add to a session, until it is compacted.

Earlier work and notes on files stop early, to leave room for memories, rules and failures.
"""

SESSION_BUDGET = 4000
FILES_BUDGET = 3000
HISTORY_BUDGET = 2000
