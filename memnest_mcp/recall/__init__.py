"""What an agent is told without asking."""
