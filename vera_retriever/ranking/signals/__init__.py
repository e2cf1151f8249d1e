"""A file for each kind of signal; `search/pipeline.py` lists them.

A value is relative to the question's best where only the order matters, and absolute where it should
make scores comparable between questions. A signal that cannot be trusted with a question gives no columns.
"""
