"""The parts that pages are made of. Each folder has one, with its Python, JavaScript and CSS."""
