"""What an agent is told: the next step, the brief, searches, answers about code, and why."""
