"""Sentences in, textual chains out (paper 2.1.2)."""
