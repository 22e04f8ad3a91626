"""The agent hosts: what each is given, and how each speaks."""
