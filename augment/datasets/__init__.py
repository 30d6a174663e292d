"""Opening data of any layout, working out what it holds, and checking it."""
