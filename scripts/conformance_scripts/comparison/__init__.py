"""Runs a user's script on torch.compile, and compares each of its steps with eager's.

A step is a call of a compiled function, or a backward pass. `eager_run` finds out how the script
ends in eager. `compiled_run` writes down what each step was given and what it gave. `judging_run`
then runs the script again in another process, in eager. It judges each step, and goes on from the
compiler's values instead of its own. So the two runs start every step alike, and rounding errors
cannot grow from one step to the next. After a mismatch, `locating_run` finds where values part.

To judge a step, `taping` notes its operators, `replay` runs them again with the errors of
`rounding`, and `settling` holds each result to the `bounds` that come of that.
"""
