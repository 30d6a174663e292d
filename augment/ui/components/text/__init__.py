"""Text that is shown as it was typed."""
