"""What the ops' TensorFlow forms share. These functions never run here: generated code holds copies of them."""
