"""Keeps corpus/bugs/, and what is made from it: the pages in docs/ and the known bugs."""
