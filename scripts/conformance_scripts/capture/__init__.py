"""Turns a user's script into a program, by running it eagerly with torch.compile replaced."""
