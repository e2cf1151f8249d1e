"""What is known about each unit in, scores out. No model is run here."""
