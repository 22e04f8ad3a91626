"""Work handed to other agents and scripts: tasks, claims, reviews, budgets, workers and undo."""
