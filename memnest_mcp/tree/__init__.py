"""A map of everything remembered: calendar nodes, sessions, topics and the briefing."""
