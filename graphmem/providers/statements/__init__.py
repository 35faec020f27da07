"""Find the statements in a message. training/recall/statements.py trains the model."""
