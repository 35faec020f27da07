"""Read a short answer out of a few messages. training/recall/reader.py trains the model."""
