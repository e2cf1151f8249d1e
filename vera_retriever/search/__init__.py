"""From a question to evidence. Start at `pipeline.py`."""
