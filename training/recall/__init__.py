"""Train the models behind `context` and `ask`. See README.md here."""
