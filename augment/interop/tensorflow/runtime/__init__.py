"""What generated code calls besides the ops. These functions never run here: it holds copies of them."""
