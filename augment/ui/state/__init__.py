"""What a tab is working on, and the results that it has asked for."""
