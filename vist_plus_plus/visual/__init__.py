"""Photos in, visual chains out (paper 2.1.1)."""
