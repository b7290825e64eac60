"""What changed between two APIs, and what that breaks."""
