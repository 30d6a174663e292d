"""The list of steps, with their sliders."""
