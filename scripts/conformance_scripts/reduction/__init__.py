"""Makes smaller scripts of a user's script. The coordinator tests them, and leads the search.

`survey` runs the script once, to learn its layers and its own modules. From there on a `draft` is
data, which the `edits` change and `printing` turns into a script that stands alone.
"""
